"""The page of one booking, order, quotation or approval, and what staff do on it."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from supportbot.conversation.errands.model import OPEN, Kind
from supportbot.conversation.errands.order_details import EXTRA
from supportbot.errands import finding, staff_entries, staff_work
from supportbot.errands.views import errands_of, terms_of
from supportbot.tables import Errand
from supportbot.translation import N_, _
from supportbot.web.forms import field, found, save
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_staff

MOST_BESIDE_A_TICKET = 10
NOT_FOR_READING = ("offers", EXTRA)  # details that hold keys
ADVICE = {
    "start": N_("Give the day and the time, like 2027-01-04T09:30."),
    "name": N_("A name needs between 1 and 60 characters."),
    "minutes": N_("A booking lasts from 5 to 1,440 minutes."),
    "language": N_("Choose English, Malay or Chinese."),
} | dict.fromkeys(("phone", "service", "address", "note", "resource"), N_("A box holds at most 300 characters."))

pages = Blueprint("errands", __name__, url_prefix="/errands")
pages.before_request(require_staff)
pages.add_app_template_global(staff_work.next_states)
pages.add_app_template_filter(finding.address_of, "errand_address")


@pages.app_template_global()
def errands_waiting(kind: Kind) -> int:
    with services().database.reading() as session:
        return finding.count(session, finding.Filter(kind, finding.WAITING[kind]))


@pages.app_template_global()
def errands_of_contact(contact_id: int) -> list[Errand]:
    with services().database.reading() as session:
        return errands_of(session, contact_id, MOST_BESIDE_A_TICKET)[::-1]


@pages.get("/<id:errand_id>")
def show(errand_id: int) -> str:
    with services().database.reading() as session:
        errand = found(session, Errand, errand_id)
        return render_template(
            "errands/errand.html",
            errand=errand,
            terms=terms_of(errand),
            details={name: value for name, value in errand.details.items() if not name.startswith(NOT_FOR_READING)},
            may_move=errand.kind == Kind.BOOKING and errand.state in OPEN,
            relatives=finding.relatives_of(session, errand),
            history=finding.history_of(session, errand),
        )


@pages.post("/<id:errand_id>/state")
def change(errand_id: int) -> ResponseReturnValue:
    def change(session: Session) -> None:
        staff_work.change_state(session, errand_id, field("state"), me().username, field("seen"))

    then = url_for("calendar.show") if field("back") == "calendar" else url_for("errands.show", errand_id=errand_id)
    return save(change, lambda: show(errand_id), then)


@pages.post("/<id:errand_id>/move")
def move(errand_id: int) -> ResponseReturnValue:
    prices = services().price_list()

    def change(session: Session) -> None:
        is_meant = "outside_hours" in request.form
        to = staff_entries.Move(start=field("start"), resource=field("resource"), outside_hours=is_meant)
        staff_entries.move_booking(session, prices, errand_id, to, me().username, field("seen"))

    then = url_for("errands.show", errand_id=errand_id)
    return save(change, lambda: show(errand_id), then, done=_("The booking is moved."), advice=ADVICE)
