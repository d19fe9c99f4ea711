"""One ticket's page, and what staff do on it."""

import secrets
from heapq import merge
from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from kvtransfer.files import fingerprint
from supportbot import accounts, audit
from supportbot.errors import UserError
from supportbot.knowledge import library
from supportbot.privacy.holdings import orders_of
from supportbot.tables import SavedReply, Ticket
from supportbot.tickets import actions, notes, outbox, presence, queue, suggestions, templates, views
from supportbot.tickets.briefing import brief
from supportbot.translation import _
from supportbot.web.forms import field, refused
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_staff

ACTIONS = f"any({', '.join(actions.NAMES)})"

pages = Blueprint("ticket", __name__, url_prefix="/tickets")
pages.before_request(require_staff)


def conversation(session: Session, ticket: Ticket) -> dict[str, Any]:
    events, messages = audit.trail(session, ticket.id), views.messages_of(session, ticket)
    return {
        "ticket": ticket,
        "messages": messages,
        "entries": messages,
        "events": events,
        "decisions": {event.message_id: event.data for event in events if event.kind == "decided" and event.message_id},
        "imported": library.import_times(session),
    }


@pages.get("/<id:ticket_id>")
def show(ticket_id: int) -> str:
    with services().database.reading() as session:
        ticket, knowledge = views.get_ticket(session, ticket_id), services().knowledge.current(session)
        shown = conversation(session, ticket)
        answers = {number for number, d in shown["decisions"].items() if d["outcome"] != "human" or d["sources"]}
        # A held reply is older than the message that released it, so messages keep their own order.
        shown["entries"] = list(merge(shown["messages"], notes.notes_of(session, ticket), key=lambda e: e.created_at))
        return render_template(
            "inbox/ticket.html",
            **shown,
            briefing=brief(ticket, shown["messages"], answers, knowledge),
            suggestion=suggestions.current(session, ticket),
            orders=orders_of(knowledge, ticket.contact),
            others=queue.others_of_contact(session, ticket),
            viewers=presence.others_viewing(session, me(), ticket.id),
            staff=accounts.active_staff(session),
            saved_replies=session.scalars(select(SavedReply).order_by(SavedReply.title)).all(),
            window_closes_at=outbox.window_closes_at(ticket),
            is_window_closed=outbox.is_window_closed(ticket),
            templates=templates.available(session, services().settings, ticket.facts.get("language")),
            originals=views.original_mails(session, ticket),
            request_key=secrets.token_hex(12),
            waits_only_for_approval=actions.waits_only_for_approval(ticket),
            used_keys=[e.request_key.rpartition("-")[0] for e in shown["entries"] if e.request_key],
        )


@pages.post(f"/<id:ticket_id>/<{ACTIONS}:action>")
def change(ticket_id: int, action: str) -> ResponseReturnValue:
    text = request.form.get("text", "")
    files = [(file.filename, file.read()) for file in request.files.getlist("files") if file.filename]
    # With the content, so that someone who goes back and writes something else is not taken for a double submit.
    key = (
        field("request_key")[:64]
        and f"{field('request_key')[:64]}-{fingerprint(text, [(n, len(c)) for n, c in files])}"
    )
    message_id, suggestion_id = (request.form.get(name, 0, type=int) for name in ("message", "suggestion"))
    given = actions.Details(text, key, message_id, suggestion_id, field("username"), field("template"), files)
    try:
        services().act(action, ticket_id, me(), given)
    except UserError as error:
        return refused(error, lambda: show(ticket_id))
    if action == "resolve":
        flash(_("Ticket {number} is resolved.", number=ticket_id))
        return redirect(url_for("inbox.show"), 303)
    return redirect(url_for("ticket.show", ticket_id=ticket_id, note=1 if action == "note" else None), 303)
