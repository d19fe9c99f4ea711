"""Tickets and messages as plain data, for the API, the pages and the export."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session, joinedload

from supportbot import clock
from supportbot.tables import Contact, Message, State, StoredMail, Ticket
from supportbot.tickets.states import NoSuchTicket

PAGE = 100


def contact_of(ticket: Ticket) -> str:
    return ticket.address.removeprefix("whatsapp:")


def list_tickets(session: Session, state: str | None, page: int = 1) -> list[Ticket]:
    """Urgent ones first, then those that have waited longest for staff, then the rest by their latest message."""
    needs_staff = (Ticket.state == State.WAITING) | Ticket.has_failed_reply
    waiting_since = case((needs_staff, Ticket.state_since))
    query = (
        select(Ticket)
        .options(joinedload(Ticket.contact), joinedload(Ticket.holder))
        .order_by(Ticket.is_urgent.desc(), waiting_since.nulls_last(), Ticket.last_inbound_at.desc(), Ticket.id.desc())
    )
    if state == State.WAITING:
        query = query.where(needs_staff)
    elif state:
        query = query.where(Ticket.state != State.RESOLVED if state == "open" else Ticket.state == state)
    return list(session.scalars(query.limit(PAGE).offset((min(max(page, 1), 10**6) - 1) * PAGE)))


def get_ticket(session: Session, ticket_id: int) -> Ticket:
    ticket = session.get(Ticket, ticket_id) if 0 < ticket_id < 2**31 else None
    if ticket is None:
        raise NoSuchTicket(f"There is no ticket {ticket_id}.")
    return ticket


def latest_texts(session: Session, tickets: list[Ticket]) -> dict[int, str]:
    """The start of each customer's last message."""
    theirs = Message.ticket_id.in_([ticket.id for ticket in tickets]) & (Message.author == "customer")
    latest = select(func.max(Message.id)).where(theirs).group_by(Message.ticket_id)
    return {
        message.ticket_id: message.text[:200]
        for message in session.scalars(select(Message).where(Message.id.in_(latest)))
    }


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
    contact: Contact = ticket.contact
    return {
        "id": ticket.id,
        "state": ticket.state,
        "channel": ticket.channel,
        "contact": contact_of(ticket),
        "name": contact.name,
        "subject": ticket.subject,
        "holder": ticket.holder and ticket.holder.username,
        "language": ticket.facts.get("language"),
        "intent": ticket.intent,
        "handover_reason": ticket.handover_reason,
        "has_failed_reply": ticket.has_failed_reply,
        "urgent": ticket.is_urgent,
        "last_inbound_at": ticket.last_inbound_at.isoformat(),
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
