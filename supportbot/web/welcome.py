"""The first run: whoever has the address that `serve` printed makes the owner's account."""

import hmac

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from supportbot import accounts, translation
from supportbot.knowledge import library
from supportbot.knowledge.shop import Shop
from supportbot.translation import _
from supportbot.web.forms import field, save
from supportbot.web.services import services
from supportbot.web.setup.shop import shop_name
from supportbot.web.sign_in import start_session

pages = Blueprint("welcome", __name__)


def welcome_path(session: Session) -> str | None:
    """None once there is an account."""
    key = hmac.new(library.shop_record(session).secret_key.encode(), b"welcome", "sha256").hexdigest()[:32]
    return None if accounts.has_staff(session) else f"/welcome/{key}"


def _require_key(session: Session) -> None:
    if not hmac.compare_digest(request.path.encode(errors="replace"), (welcome_path(session) or "").encode()):
        abort(404)


@pages.get("/welcome/<key>")
def form(key: str) -> str:
    with services().database.reading() as session:
        _require_key(session)
    return render_template("welcome.html")


@pages.post("/welcome/<key>")
def create(key: str) -> ResponseReturnValue:
    def change(session: Session) -> None:
        library.shop_record(session, for_change=True)  # so that two visitors cannot both be first
        _require_key(session)
        username = field("username").casefold()
        owner = accounts.add(session, username, request.form.get("password", ""), username, is_owner=True)
        accounts.set_email(session, owner, field("email"), username)
        library.save_shop(session, Shop(name=shop_name()), username)
        owner.language = translation.language.get()
        start_session(session, owner)

    return save(change, lambda: form(key), "setup.overview", done=_("Welcome. These steps get the bot answering."))
