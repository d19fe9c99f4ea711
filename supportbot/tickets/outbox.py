"""Replies wait here as rows until they are sent. A reply whose fate is unknown is never sent again."""

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from channels import whatsapp
from channels.messages import DeliveryError, Sender, split_text
from supportbot import audit, clock
from supportbot.database import Database
from supportbot.errors import UserError
from supportbot.tables import Message, Staff, State, Ticket
from supportbot.tickets import states

LONGEST_REPLY = 10_000
MOST_ATTEMPTS = 8
SENDING_TIME = timedelta(minutes=2)  # after this, the worker that was sending it has died


def queue(
    session: Session, ticket: Ticket, text: str, staff: Staff | None = None, *, is_essential: bool = False
) -> Message:
    """Returns the first part."""
    parts = [
        Message(
            ticket_id=ticket.id,
            episode=ticket.episode,
            channel=ticket.channel,
            author="staff" if staff else "bot",
            staff_id=staff and staff.id,
            text=part,
            status="queued",
            is_essential=is_essential,
            next_attempt_at=clock.now(),
        )
        for part in split_text(text, whatsapp.LONGEST_BODY)
    ]
    session.add_all(parts)
    session.flush()
    return parts[0]


def staff_reply(session: Session, ticket: Ticket, staff: Staff, text: str, request_key: str | None = None) -> Message:
    """Any staff reply is a takeover."""
    if not text.strip() or len(text) > LONGEST_REPLY or len(request_key or "") > 200:
        raise UserError(f"A reply needs between 1 and {LONGEST_REPLY:,} characters.")
    sent = select(Message).where(Message.ticket_id == ticket.id, Message.request_key == request_key)
    if request_key and (earlier := session.scalar(sent)):
        return earlier
    states.take_over(session, ticket, staff)
    message = queue(session, ticket, text.replace("\r\n", "\n").encode(errors="replace").decode(), staff)
    message.request_key = request_key or None
    audit.record(session, "staff_replied", staff.username, ticket.id, message.id)
    return message


def is_window_closed(ticket: Ticket) -> bool:
    return ticket.channel == whatsapp.CHANNEL and clock.now() >= ticket.last_inbound_at + whatsapp.WINDOW


def send_queued(database: Database, senders: Mapping[str, Sender], ticket_id: int) -> None:
    """Send the ticket's replies in order, stopping at one that must wait."""
    while claimed := _claim_next(database, senders, ticket_id):
        message, address = claimed
        try:
            provider_id, error = senders[message.channel].send(address, message.text), None
        except DeliveryError as failure:
            provider_id, error = None, failure
        with database.writing() as session:
            ticket, message = states.lock(session, ticket_id), session.get_one(Message, message.id)
            message.provider_id = provider_id
            if error is None:
                _settle(session, ticket, message, "sent")
            elif error.outcome == "retry" and message.attempts < MOST_ATTEMPTS:
                message.status, message.error = "queued", str(error)
                message.next_attempt_at = clock.now() + timedelta(seconds=3**message.attempts)
            else:
                _settle(session, ticket, message, "unknown" if error.outcome == "unknown" else "failed", str(error))


def _claim_next(database: Database, senders: Mapping[str, Sender], ticket_id: int) -> tuple[Message, str] | None:
    with database.writing() as session:
        ticket = states.lock(session, ticket_id)
        unsent = select(Message).where(Message.ticket_id == ticket_id, Message.status.in_(("queued", "sending")))
        for message in session.scalars(unsent.order_by(Message.id)).all():
            is_overtaken = ticket.state == State.WITH_STAFF or message.episode != ticket.episode
            if message.status == "queued" and message.author == "bot" and is_overtaken and not message.is_essential:
                _settle(session, ticket, message, "dropped", "Staff took over first")
            elif message.next_attempt_at and message.next_attempt_at > clock.now():
                return None
            elif message.status == "sending":
                _settle(session, ticket, message, "unknown", "The program stopped while sending")
            elif is_window_closed(ticket):
                _settle(
                    session,
                    ticket,
                    message,
                    "failed",
                    "WhatsApp allows no reply over 24 hours after the customer last wrote",
                )
            elif message.channel not in senders:
                _settle(session, ticket, message, "failed", "Twilio is not set up")
            else:
                message.status, message.next_attempt_at = "sending", clock.now() + SENDING_TIME
                message.attempts += 1
                return message, ticket.address
    return None


def _settle(session: Session, ticket: Ticket, message: Message, status: str, error: str = "") -> None:
    message.status, message.error, message.next_attempt_at = status, error, None
    audit.record(session, f"reply_{status}", audit.BOT, ticket.id, message.id)
    if status in ("failed", "unknown"):
        states.wait_for_staff(session, ticket, "a reply may not have arrived")
