"""Replies wait here as rows until they are sent."""

import secrets
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from channels import whatsapp
from channels.messages import WHATSAPP
from channels.whatsapp.errors import WINDOW_CLOSED
from channels.whatsapp.splitting import split_text
from kvtransfer.files import fingerprint
from supportbot import audit, clock
from supportbot.errors import UserError
from supportbot.tables import Message, Staff, Ticket
from supportbot.tickets import states

LONGEST_REPLY = 10_000
HELD_FOR = timedelta(days=3)  # after this, "the driver comes tomorrow" would mislead
TEMPLATE_TEXT = "(The approved template, which asks the customer to write again.)"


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
            reference=secrets.token_hex(16),
            status="queued",
            is_continuation=number > 0,
            is_essential=is_essential,
            next_attempt_at=clock.now(),
        )
        for number, part in enumerate(split_text(text, whatsapp.LONGEST_BODY) if ticket.channel == WHATSAPP else [text])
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
    message.request_key, ticket.has_failed_reply = request_key or None, False
    audit.record(session, "staff_replied", staff.username, ticket.id, message.id)
    return message


def is_window_closed(ticket: Ticket) -> bool:
    return ticket.channel == WHATSAPP and clock.now() >= ticket.last_inbound_at + whatsapp.WINDOW


def send_template(session: Session, ticket: Ticket, staff: Staff, template: str, text: str = "") -> None:
    """What staff wrote after the window closed is held, and goes out when the customer answers."""
    if not template or ticket.channel != WHATSAPP:
        raise UserError("This needs an approved WhatsApp template. The owner can add one: see Set-up.")
    if not is_window_closed(ticket):
        raise states.WrongState("The customer has written in the last 24 hours, so an ordinary reply will arrive.")
    if ticket.contact.opted_out_at:
        raise states.WrongState("This customer has asked for no more messages.")
    if text.strip():
        staff_reply(session, ticket, staff, text, f"held-{ticket.last_inbound_at.timestamp()}-{fingerprint(text)}")
    theirs = (Message.ticket_id == ticket.id, Message.author == "staff", Message.created_at >= ticket.last_inbound_at)
    written = session.scalars(select(Message).where(*theirs)).all()
    repeated = {message.request_key for message in written}
    for message in (message for message in written if not message.template):
        is_refused = message.status == "failed" and WINDOW_CLOSED in message.error
        # New words take the place of those that failed.
        if message.status == "queued" or (is_refused and not text.strip() and f"again-{message.id}" not in repeated):
            message.status, message.error, message.next_attempt_at = "held", "", None
    # One a day is enough, and each is billed.
    if not any(m.template and m.status != "failed" and clock.now() < m.created_at + whatsapp.WINDOW for m in written):
        staff_reply(session, ticket, staff, TEMPLATE_TEXT).template = template


def release_held(session: Session, ticket: Ticket) -> None:
    """Into this ticket, whose window is the open one. Like any staff reply, it is a takeover."""
    held = select(Message).join(Ticket).where(Ticket.contact_id == ticket.contact_id, Ticket.channel == ticket.channel)
    for message in session.scalars(held.where(Message.status == "held")).all():
        if clock.now() - message.created_at > HELD_FOR:
            message.status, message.error = "dropped", "The customer did not answer the template in time"
        elif message.staff:
            message.ticket_id, message.status, message.provider_id = ticket.id, "queued", None
            message.episode, message.next_attempt_at = ticket.episode, clock.now()
            states.take_over(session, ticket, message.staff)


def send_again(session: Session, ticket: Ticket, staff: Staff, message_id: int) -> None:
    """As a new message, so that the failure stays on record. Asking twice sends it once."""
    message = session.get(Message, message_id) if 0 < message_id < 2**31 else None
    if message is None or message.ticket_id != ticket.id or message.status not in ("failed", "unknown"):
        raise states.WrongState("Only a reply that failed, or may have, can be sent again.")
    if message.next_attempt_at:
        raise states.WrongState("We are still finding out whether this reply arrived.")
    staff_reply(
        session, states.lock_latest(session, ticket), staff, message.text, f"again-{message.id}"
    ).template = message.template
