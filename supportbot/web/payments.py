"""Staff say whether a payment has arrived, on its errand's page."""

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from supportbot.conversation.errands.dues import amount_of
from supportbot.errands import payments, reminders
from supportbot.errands.views import known
from supportbot.tables import Errand, Message
from supportbot.web import errands
from supportbot.web.forms import field, save
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_staff

pages = Blueprint("payments", __name__, url_prefix="/errands")
pages.before_request(require_staff)
pages.add_app_template_global(reminders.is_coming)
pages.add_app_template_global(lambda errand: amount_of(known(errand)), "amount_to_pay")


@pages.app_template_global()
def claim_of(errand: Errand) -> list[Message]:
    with services().database.reading() as session:
        return list(session.scalars(select(Message).where(Message.id.in_(payments.claiming_messages(session, errand)))))


@pages.post("/<id:errand_id>/payment/<any(confirm, deny):action>")
def change(errand_id: int, action: str) -> ResponseReturnValue:
    def change(session: Session) -> None:
        if action == "confirm":
            payments.confirm(session, errand_id, me(), field("amount"))
        else:
            payments.deny(session, errand_id, me())

    return save(change, lambda: errands.show(errand_id), url_for("errands.show", errand_id=errand_id))
