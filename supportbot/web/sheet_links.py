"""Sheets that are fetched from a link."""

from flask import Blueprint, flash, redirect, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from supportbot import audit
from supportbot.errors import UserError
from supportbot.knowledge import links
from supportbot.tables import SheetLink
from supportbot.translation import _
from supportbot.web.forms import field, found, refused, save
from supportbot.web.knowledge import overview
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

pages = Blueprint("sheet_links", __name__, url_prefix="/knowledge/links")
pages.before_request(require_owner)


@pages.post("")
def add() -> ResponseReturnValue:
    try:
        file_id = links.add(services().database, field("url"), links.checked_move(field("limit")), me().username)
    except UserError as error:
        return refused(error, overview)
    return redirect(url_for("files.preview", file_id=file_id), 303)


@pages.post("/<id:link_id>")
def change(link_id: int) -> ResponseReturnValue:
    def apply(session: Session) -> None:
        link = found(session, SheetLink, link_id)
        if field("remove"):
            links.remove(session, link, me().username)
        else:
            link.largest_move = links.checked_move(field("limit"))
            audit.record(session, "settings_changed", me().username, link=link_id, largest_move=link.largest_move)

    return save(apply, overview, "knowledge.overview")


@pages.post("/<id:link_id>/fetch")
def fetch(link_id: int) -> ResponseReturnValue:
    with services().database.reading() as session:
        link = found(session, SheetLink, link_id)
    links.refresh(services().database, link)
    flash(_("The link was checked."))
    return redirect(url_for("knowledge.overview"), 303)
