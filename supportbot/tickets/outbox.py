"""Replies wait here as rows until they are sent."""

import secrets

from sqlalchemy import select, update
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
    message.request_key = request_key or None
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
    if text.strip():
        key = f"held-{ticket.last_inbound_at.timestamp()}-{fingerprint(text)}"
        staff_reply(session, ticket, staff, text, key)
    theirs = (Message.ticket_id == ticket.id, Message.author == "staff", Message.created_at >= ticket.last_inbound_at)
    written = session.scalars(select(Message).where(*theirs)).all()
    for message in written:
        is_stopped = message.status == "queued" or (message.status == "failed" and WINDOW_CLOSED in message.error)
        if is_stopped and not message.template:
            message.status, message.error, message.next_attempt_at = "held", "", None
    # One a day is enough, and each is billed.
    if not any(m.template and m.status != "failed" and clock.now() < m.created_at + whatsapp.WINDOW for m in written):
        staff_reply(session, ticket, staff, TEMPLATE_TEXT).template = template


def release_held(session: Session, ticket: Ticket) -> None:
    theirs = select(Ticket.id).where(Ticket.contact_id == ticket.contact_id, Ticket.channel == ticket.channel)
    held = update(Message).where(Message.ticket_id.in_(theirs), Message.status == "held")
    # Into this ticket, whose window is the open one.
    moved = held.values(ticket_id=ticket.id, status="queued", provider_id=None, next_attempt_at=clock.now())
    session.execute(moved, execution_options={"synchronize_session": False})


def send_again(session: Session, ticket: Ticket, staff: Staff, message_id: int) -> None:
    """As a new message, so that the failure stays on record. Asking twice sends it once."""
    message = session.get(Message, message_id) if 0 < message_id < 2**31 else None
    if message is None or message.ticket_id != ticket.id or message.status not in ("failed", "unknown"):
        raise states.WrongState("Only a reply that failed, or may have, can be sent again.")
    if message.next_attempt_at:
        raise states.WrongState("We are still finding out whether this reply arrived.")
    staff_reply(session, ticket, staff, message.text, f"again-{message.id}").template = message.template
