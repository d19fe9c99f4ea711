"""Private notes. They have a table of their own, so no sender can ever pick one up."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from supportbot import audit
from supportbot.errors import WrongState
from supportbot.tables import Note, Staff, Ticket
from supportbot.tickets.outbox import checked_text
from supportbot.translation import _


def add_note(session: Session, ticket: Ticket, staff: Staff, text: str, request_key: str | None = None) -> None:
    if ticket.erased_at:
        raise WrongState(_("This customer's data was erased."))
    same = select(Note.id).where(Note.ticket_id == ticket.id, Note.request_key == request_key)
    if not (request_key and session.scalar(same)):
        session.add(Note(ticket_id=ticket.id, staff_id=staff.id, text=checked_text(text), request_key=request_key))
        ticket.is_indexed = False
        audit.record(session, "note_added", staff.username, ticket.id)


def notes_of(session: Session, ticket: Ticket) -> list[Note]:
    return list(session.scalars(select(Note).where(Note.ticket_id == ticket.id).order_by(Note.id)))
