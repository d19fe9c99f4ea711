"""Mail as it came: what was set aside, and the whole of any mail in a ticket."""

from contextlib import suppress

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from channels.mail.reading import read_mail
from channels.messages import Unreadable
from supportbot import audit
from supportbot.connections.sorting import UNREADABLE
from supportbot.pipeline.queue import wake
from supportbot.tables import StoredMail
from supportbot.tickets.views import PAGE
from supportbot.web.attachments import as_download
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_staff

LONGEST_SHOWN = 50_000
_ONE = "/<int(max=2147483647):mail_id>"

pages = Blueprint("mails", __name__, url_prefix="/mails")
pages.before_request(require_staff)


def _readable(session: Session, mail_id: int) -> StoredMail:
    """What is set aside includes the owner's one-time codes and bills, so only she sees it."""
    mail = session.get(StoredMail, mail_id)
    if mail is None or not (mail.message_id or me().is_owner):
        abort(404, "That mail is not here.")
    return mail


@pages.get("")
def set_aside() -> ResponseReturnValue:
    if not me().is_owner:
        abort(403, "Only the owner can see the mail that was set aside.")
    page = min(max(request.args.get("page", 1, type=int), 1), 10**6)
    newest = select(StoredMail).where(StoredMail.status == "set_aside").order_by(StoredMail.id.desc())
    with services().database.reading() as session:
        mails = session.scalars(newest.limit(PAGE).offset((page - 1) * PAGE)).all()
        return render_template("set_aside.html", mails=mails, page=page, page_size=PAGE)


@pages.get(_ONE)
def show(mail_id: int) -> ResponseReturnValue:
    with services().database.reading() as session:
        mail, body = _readable(session, mail_id), ""
        if not mail.reason.startswith(UNREADABLE):
            with suppress(Unreadable):
                body = read_mail(mail.raw).body[:LONGEST_SHOWN]
        return render_template("mail.html", mail=mail, body=body)


@pages.get(f"{_ONE}.eml")
def download(mail_id: int) -> ResponseReturnValue:
    with services().database.reading() as session:
        return as_download(_readable(session, mail_id).raw, f"mail-{mail_id}.eml")


@pages.post(f"{_ONE}/release")
def release(mail_id: int) -> ResponseReturnValue:
    with services().database.writing() as session:
        if (mail := _readable(session, mail_id)).status == "set_aside":
            mail.status, mail.attempts = "released", 0
            audit.record(session, "mail_released", me().username, mail=mail.id)
    wake(services().celery, "poll_mail")
    flash("It will be in the inbox in a moment, waiting for your reply.")
    return redirect(url_for("inbox.queue"), 303)
