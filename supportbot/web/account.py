"""Each person's own language, alerts and password."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from supportbot import accounts, translation
from supportbot.errors import UserError
from supportbot.tables import Staff
from supportbot.translation import LANGUAGE_NAMES, _
from supportbot.web.forms import field, save
from supportbot.web.services import WRONG_PASSWORDS, limiter, services
from supportbot.web.sign_in import me, require_staff, start_session

pages = Blueprint("account", __name__, url_prefix="/account")
pages.before_request(require_staff)


@pages.get("")
def show() -> str:
    return render_template("account.html", can_mail=bool(services().settings.smtp))


@pages.post("")
def change() -> ResponseReturnValue:
    language = field("language") if field("language") in LANGUAGE_NAMES else me().language
    translation.language.set(language or "en")

    def change(session: Session) -> None:
        staff = session.get_one(Staff, me().id)
        staff.language = language
        accounts.set_email(session, staff, field("email"), staff.username)

    return save(change, show, "account.show")


@pages.post("/password")
@limiter.limit(WRONG_PASSWORDS, deduct_when=lambda response: response.status_code == 400)
def change_password() -> ResponseReturnValue:
    def change(session: Session) -> None:
        if not (staff := accounts.authenticate(session, me().username, request.form.get("current", ""))):
            raise UserError(_("That is not your current password."))
        accounts.set_password(session, staff, request.form.get("password", ""), staff.username)
        start_session(staff)

    return save(
        change, show, "account.show", done=_("Your password is changed, and your other devices are signed out.")
    )
