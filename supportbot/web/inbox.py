"""The queue of tickets, and one ticket's conversation."""

import secrets
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from supportbot import audit
from supportbot.connections import progress
from supportbot.errors import UserError
from supportbot.tables import Ticket
from supportbot.tickets import outbox, states, views
from supportbot.web.actions import ACTIONS, act
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_staff

FILTERS = {
    "open": "Open",
    "waiting_for_staff": "Waiting",
    "with_staff": "With staff",
    "bot": "With the bot",
    "resolved": "Resolved",
}

pages = Blueprint("inbox", __name__)
pages.before_request(require_staff)
pages.app_context_processor(lambda: {"filters": FILTERS})


def conversation(session: Session, ticket: Ticket) -> dict[str, Any]:
    events = audit.trail(session, ticket.id)
    decisions = {event.message_id: event.data for event in events if event.kind == "decided"}
    return {"ticket": ticket, "messages": views.messages_of(session, ticket), "decisions": decisions, "events": events}


@pages.get("/")
def queue() -> ResponseReturnValue:
    state, page = request.args.get("state", "open"), request.args.get("page", 1, type=int)
    with services().database.reading() as session:
        tickets = views.list_tickets(session, state if state in FILTERS else "open", page)
        latest = views.latest_texts(session, tickets)
        return render_template(
            "queue.html",
            tickets=tickets,
            latest=latest,
            state=state,
            page=page,
            page_size=views.PAGE,
            set_aside=views.recently_set_aside(session),
            problems=progress.problems(session, services().settings),
        )


@pages.get("/tickets/<int:ticket_id>")
def ticket(ticket_id: int, error: str = "") -> str:
    with services().database.reading() as session:
        found = views.get_ticket(session, ticket_id)
        return render_template(
            "ticket.html",
            **conversation(session, found),
            facts=states.facts_of(found),
            is_window_closed=outbox.is_window_closed(found),
            has_template=bool(services().settings.whatsapp_template),
            originals=views.original_mails(session, found),
            request_key=secrets.token_hex(12),
            error=error,
        )


@pages.post(f"/tickets/<int:ticket_id>/<{ACTIONS}:action>")
def change(ticket_id: int, action: str) -> ResponseReturnValue:
    message_id = request.form.get("message", 0, type=int)
    try:
        act(action, ticket_id, me(), request.form.get("text", ""), request.form.get("request_key"), message_id)
    except UserError as error:
        return ticket(ticket_id, str(error)), 400  # with what they typed still in the box
    return redirect(url_for("inbox.ticket", ticket_id=ticket_id), 303)
