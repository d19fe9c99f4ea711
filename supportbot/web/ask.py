"""Staff put their own question to the shop's files."""

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from supportbot.knowledge import library
from supportbot.knowledge.model import Record
from supportbot.pipeline.queue import wake
from supportbot.tables import Suggestion
from supportbot.tickets.search import terms_in, wanted_terms
from supportbot.translation import _
from supportbot.web.forms import field, found, refused
from supportbot.web.services import services
from supportbot.web.sign_in import require_staff

LONGEST_QUESTION = 1_000
MOST_ORDERS = 10

pages = Blueprint("ask", __name__, url_prefix="/ask")
pages.before_request(require_staff)


@pages.get("")
def form() -> str:
    return render_template("inbox/ask.html")


@pages.post("")
def submit() -> ResponseReturnValue:
    if not 0 < len(field("question")) <= LONGEST_QUESTION:
        return refused(_("Write between 1 and {most} characters.", most=f"{LONGEST_QUESTION:,}"), form)
    with services().database.writing() as session:
        session.add(suggestion := Suggestion(question=field("question")))
    wake(services().celery, "suggest")
    return redirect(url_for("ask.answer", suggestion_id=suggestion.id), 303)


def _orders_named(orders: list[Record], question: str) -> list[Record]:
    """Staff may see any order, which a customer may not."""
    numbers = {term for term in wanted_terms(question) if len(term) > 2 and any(map(str.isdigit, term))}
    if not numbers:
        return []
    return [o for o in orders if numbers & set(terms_in(", ".join([o.number, o.tracking, *o.phones])))][-MOST_ORDERS:]


@pages.get("/<id:suggestion_id>")
def answer(suggestion_id: int) -> str:
    with services().database.reading() as session:
        if (suggestion := found(session, Suggestion, suggestion_id)).ticket_id:
            abort(404)
        return render_template(
            "inbox/ask.html",
            suggestion=suggestion,
            orders=_orders_named(services().knowledge.current(session).records, suggestion.question),
            imported=library.import_times(session),
        )
