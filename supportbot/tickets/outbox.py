"""Replies wait here as rows until they are sent."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from channels import whatsapp
from channels.messages import WHATSAPP, Enclosure
from channels.whatsapp.errors import WINDOW_CLOSED
from channels.whatsapp.splitting import split_text
from kvtransfer.files import fingerprint
from supportbot import audit, clock
from supportbot.errors import UserError, WrongState
from supportbot.preferences import Template
from supportbot.tables import Attachment, Message, Staff, Ticket, row_by_id
from supportbot.tickets import states, suggestions
from supportbot.translation import N_, _

LONGEST_REPLY = 10_000
HELD_FOR = timedelta(days=3)  # after this, "the driver comes tomorrow" would mislead
TEMPLATE_TEXT = "(The approved template, which asks the customer to write again.)"


def queue(
    session: Session,
    ticket: Ticket,
    text: str,
    staff: Staff | None = None,
    files: Sequence[Enclosure] = (),
    *,
    is_essential: bool = False,
) -> Message:
    """Returns the first part."""
    contents = [(text, files)]
    if ticket.channel == WHATSAPP:  # it takes one file a message, and may drop the text beside it
        contents = [(part, ()) for part in split_text(text, whatsapp.LONGEST_BODY) if part]
        contents += [("", [file]) for file in files]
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
            attachments=[
                Attachment(type=f.type, name=f.name, content=f.content, size=len(f.content or b"")) for f in enclosed
            ],
        )
        for number, (part, enclosed) in enumerate(contents)
    ]
    states.note_activity(ticket)
    session.add_all(parts)
    session.flush()
    return parts[0]


def checked_text(text: str, *, may_be_empty: bool = False) -> str:
    text = text.replace("\r\n", "\n").encode(errors="replace").decode()
    if len(text) > LONGEST_REPLY or not (text.strip() or may_be_empty):
        raise UserError(_("Write between 1 and {most} characters.", most=f"{LONGEST_REPLY:,}"))
    return text if text.strip() else ""


def already_sent(session: Session, ticket: Ticket, request_key: str | None) -> Message | None:
    sent = select(Message).where(Message.ticket_id == ticket.id, Message.request_key == request_key)
    return session.scalar(sent) if request_key else None


def staff_reply(
    session: Session,
    ticket: Ticket,
    staff: Staff,
    text: str,
    request_key: str | None = None,
    files: Sequence[Enclosure] = (),
    suggestion_id: int = 0,
) -> Message:
    """Any staff reply is a takeover."""
    text = checked_text(text, may_be_empty=bool(files))
    if earlier := already_sent(session, ticket, request_key):
        return earlier
    states.take_over(session, ticket, staff)
    suggestions.note_reply(session, ticket, text, suggestion_id)
    message = queue(session, ticket, text, staff, files)
    message.request_key = request_key or None
    states.note_answered(session, ticket)
    audit.record(session, "staff_replied", staff.username, ticket.id, message.id)
    return message


def window_closes_at(ticket: Ticket) -> datetime | None:
    return ticket.last_inbound_at + whatsapp.WINDOW if ticket.channel == WHATSAPP else None


def is_window_closed(ticket: Ticket) -> bool:
    closes_at = window_closes_at(ticket)
    return closes_at is not None and clock.now() >= closes_at


def send_template(
    session: Session,
    ticket: Ticket,
    staff: Staff,
    template: Template,
    text: str = "",
    request_key: str | None = None,
    suggestion_id: int = 0,
) -> None:
    """What staff wrote after the window closed is held, and goes out when the customer answers."""
    if not is_window_closed(ticket):
        raise WrongState(_("An ordinary reply will arrive, so no template is needed."))
    if ticket.contact.opted_out_at:
        raise WrongState(_("This customer has asked for no more messages."))
    if text.strip():
        key = request_key or f"held-{ticket.last_inbound_at.timestamp()}-{fingerprint(text)}"
        staff_reply(session, ticket, staff, text, key, suggestion_id=suggestion_id)
    theirs = (Message.ticket_id == ticket.id, Message.author == "staff", Message.created_at >= ticket.last_inbound_at)
    written = session.scalars(select(Message).where(*theirs)).all()
    repeated = {message.request_key for message in written}
    for message in (message for message in written if not message.template):
        is_refused = message.status == "failed" and WINDOW_CLOSED in message.error
        # New words take the place of those that failed.
        if message.status == "queued" or (is_refused and not text.strip() and f"again-{message.id}" not in repeated):
            message.status, message.error, message.next_attempt_at = "held", "", None
        elif message.status == "held" and message.text.split() == text.split():
            message.created_at = clock.now()  # it is still meant
    # One a day is enough, and each is billed.
    if not any(m.template and m.status != "failed" and clock.now() < m.created_at + whatsapp.WINDOW for m in written):
        staff_reply(session, ticket, staff, template.text or TEMPLATE_TEXT).template = template.sid


def release_held(session: Session, ticket: Ticket) -> None:
    """Into this ticket, whose window is the open one. Like any staff reply, it is a takeover."""
    held = select(Message).join(Ticket).where(Ticket.contact_id == ticket.contact_id, Ticket.channel == ticket.channel)
    for message in session.scalars(held.where(Message.status == "held")).all():
        if clock.now() - message.created_at > HELD_FOR:
            message.status, message.error = "dropped", N_("The customer did not answer the template in time")
        elif message.staff:
            message.ticket_id, message.status, message.provider_id = ticket.id, "queued", None
            message.episode, message.next_attempt_at = ticket.episode, clock.now()
            if message.staff.is_active:
                states.take_over(session, ticket, message.staff)


def _reply_in(session: Session, ticket: Ticket, message_id: int, *statuses: str) -> Message | None:
    message = row_by_id(session, Message, message_id)
    return message if message and message.ticket_id == ticket.id and message.status in statuses else None


def withdraw(session: Session, ticket: Ticket, staff: Staff, message_id: int) -> None:
    if not (message := _reply_in(session, ticket, message_id, "held")):
        raise WrongState(_("Only a reply that is being held can be withdrawn."))
    message.status, message.error, message.request_key = "dropped", N_("Withdrawn by staff"), None
    audit.record(session, "reply_dropped", staff.username, ticket.id, message.id)


def send_again(session: Session, ticket: Ticket, staff: Staff, message_id: int) -> None:
    """As a new message, so that the failure stays on record. Asking twice sends it once."""
    if not (message := _reply_in(session, ticket, message_id, "failed", "unknown")):
        raise WrongState(_("Only a reply that failed, or may have, can be sent again."))
    if message.next_attempt_at:
        raise WrongState(_("We are still finding out whether this reply arrived."))
    files = [Enclosure(file.type, file.name, content=file.content) for file in message.attachments]
    again = staff_reply(session, states.lock_latest(session, ticket), staff, message.text, f"again-{message.id}", files)
    again.template = message.template
