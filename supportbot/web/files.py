"""Uploading a file: preview it, correct its columns, accept it, undo it."""

from pathlib import PureWindowsPath

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from supportbot.errors import UserError
from supportbot.knowledge import library
from supportbot.knowledge.changes import changes
from supportbot.knowledge.columns import ROLES, header_key
from supportbot.translation import _
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

ROWS_SHOWN = 200

pages = Blueprint("files", __name__, url_prefix="/knowledge/files")
pages.before_request(require_owner)


@pages.post("")
def upload() -> ResponseReturnValue:
    file = request.files.get("file")
    try:
        if not file or not file.filename:
            raise UserError(_("Choose a file first."))
        file_id = library.stage(services().database, PureWindowsPath(file.filename).name[-200:], file.read())
    except UserError as error:
        flash(str(error), "error")
        return redirect(url_for("knowledge.overview"), 303)
    return redirect(url_for("files.preview", file_id=file_id), 303)


@pages.get("/<id:file_id>")
def preview(file_id: int) -> ResponseReturnValue:
    with services().database.reading() as session:
        file = library.get_file(session, file_id)
        reading = library.reading_of(file)
        replaced = library.superseded(session, file, keep_others=False) if file.status == "preview" else []
        return render_template(
            "knowledge/file.html",
            file=file,
            reading=reading,
            columns=list({header_key(column.header): column for column in reading.columns}.values()),
            roles=ROLES.get(file.kind) or sorted({role for roles in ROLES.values() for role in roles}),  # type: ignore[call-overload]
            replaced=replaced,
            is_other=len(replaced) > len(library.superseded(session, file, keep_others=True)),
            changes=changes([library.reading_of(old) for old in replaced], reading) if replaced else [],
            shown=ROWS_SHOWN,
        )


def _with_typed_columns(file_id: int) -> int:
    """A new preview if she has changed what any column holds, or else the same one."""
    with services().database.reading() as session:
        file = library.get_file(session, file_id)
        name, content = file.name, file.content
        proposed = {header_key(column.header): column.role for column in library.reading_of(file).columns}
    typed = zip(map(header_key, request.form.getlist("header")), request.form.getlist("role"), strict=False)
    changed = {header: role for header, role in typed if proposed.get(header) != role}
    return library.stage(services().database, name, content, file.columns | changed) if changed else file_id


@pages.post("/<id:file_id>/columns")
def correct(file_id: int) -> ResponseReturnValue:
    return redirect(url_for("files.preview", file_id=_with_typed_columns(file_id)), 303)


@pages.post("/<id:file_id>/accept")
def accept(file_id: int) -> ResponseReturnValue:
    if (corrected := _with_typed_columns(file_id)) != file_id:
        flash(_("You changed a column. Check this new preview before you use the file."), "warning")
        return redirect(url_for("files.preview", file_id=corrected), 303)
    with services().database.writing() as session:
        library.accept(session, file_id, me().username, keep_others="keep_others" in request.form)
    flash(_("The bot now answers from this file."))
    return redirect(url_for("knowledge.overview"), 303)


@pages.post("/<id:file_id>/undo")
def undo(file_id: int) -> ResponseReturnValue:
    with services().database.writing() as session:
        restored = library.undo(session, file_id, me().username)
    names = ", ".join(file.name for file in restored)
    flash(_("Undone. Back in use: {names}.", names=names) if names else _("The bot no longer uses that file."))
    return redirect(url_for("knowledge.overview"), 303)
