"""Tickets and messages as plain data, for the API, the pages and the export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from channels.messages import TRIAL_CHANNEL
from supportbot import clock
from supportbot.errors import NotFound
from supportbot.tables import Message, StoredMail, Ticket, row_by_id
from supportbot.translation import _


def contact_of(ticket: Ticket) -> str:
    return ticket.address.removeprefix("whatsapp:")


def name_of(ticket: Ticket) -> str:
    name = _(ticket.contact.name) if ticket.channel == TRIAL_CHANNEL and ticket.contact.name else ticket.contact.name
    return name or contact_of(ticket) or _("Erased customer")


def get_ticket(session: Session, ticket_id: int) -> Ticket:
    ticket = row_by_id(session, Ticket, ticket_id)
    if ticket is None:
        raise NotFound(_("There is no ticket {number}.", number=ticket_id))
    return ticket


@dataclass(frozen=True)
class Latest:
    """The start of a ticket's last message."""

    text: str
    author: str
    status: str
    at: datetime


def latest_messages(session: Session, tickets: Sequence[Ticket], *, author: str = "") -> dict[int, Latest]:
    """While a customer waits for a person, their words say more than the bot's notice that one will come."""
    theirs = [Message.ticket_id.in_([ticket.id for ticket in tickets]), Message.status != "dropped"]
    theirs += [(Message.author != "bot") | Message.ticket_id.not_in([t.id for t in tickets if t.awaiting_since])]
    theirs += [Message.author == author] if author else []
    last_ids = select(func.max(Message.id)).where(*theirs).group_by(Message.ticket_id)
    shown = (func.substr(Message.text, 1, 200), Message.author, Message.status, Message.created_at)
    rows = session.execute(select(Message.ticket_id, *shown).where(Message.id.in_(last_ids)))
    return {ticket_id: Latest(text, who, status, at) for ticket_id, text, who, status, at in rows}


def messages_of(session: Session, ticket: Ticket) -> list[Message]:
    return list(session.scalars(select(Message).where(Message.ticket_id == ticket.id).order_by(Message.id)))


def original_mails(session: Session, ticket: Ticket) -> dict[int | None, int]:
    """For each message that came as a mail, where the whole of it is kept."""
    kept = select(StoredMail.message_id, StoredMail.id).join(Message).where(Message.ticket_id == ticket.id)
    return {row.message_id: row.id for row in session.execute(kept)}


def recently_set_aside(session: Session) -> int:
    recent = (StoredMail.status == "set_aside", StoredMail.arrived_at >= clock.now() - timedelta(days=7))
    return session.scalar(select(func.count(StoredMail.id)).where(*recent)) or 0


def ticket_json(ticket: Ticket) -> dict[str, Any]:
    return {
        "id": ticket.id,
        "state": ticket.state,
        "channel": ticket.channel,
        "contact": contact_of(ticket),
        "name": ticket.contact.name,
        "subject": ticket.subject,
        "holder": ticket.holder and ticket.holder.username,
        "language": ticket.facts.get("language"),
        "intent": ticket.intent,
        "handover_reason": ticket.handover_reason,
        "has_failed_reply": ticket.has_failed_reply,
        "urgent": ticket.is_urgent,
        "last_inbound_at": ticket.last_inbound_at.isoformat(),
        "awaiting_since": ticket.awaiting_since and ticket.awaiting_since.isoformat(),
        "snoozed_until": ticket.snoozed_until and ticket.snoozed_until.isoformat(),
        "labels": [label.name for label in ticket.labels],
        "rating": ticket.rating or None,
    }


def message_json(message: Message) -> dict[str, Any]:
    return {
        "id": message.id,
        "channel": message.channel,
        "direction": message.direction,
        "author": message.author,
        "contact": contact_of(message.ticket),
        "ticket": message.ticket_id,
        "subject": message.ticket.subject,
        "text": message.text,
        "attachments": [
            {"id": file.id, "type": file.type, "name": file.name, "size": file.size, "error": file.error}
            | ({} if file.is_read else {"text": file.text})
            for file in message.attachments
        ],
        "status": message.status,
        "error": message.error,
        "at": message.created_at.isoformat(),
        "sent_at": message.sent_at and message.sent_at.isoformat(),
    }


def all_messages(session: Session) -> Iterator[dict[str, Any]]:
    query = select(Message).options(joinedload(Message.ticket)).order_by(Message.id)
    return map(message_json, session.scalars(query.execution_options(yield_per=1000)))
