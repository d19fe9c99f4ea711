"""Ends the tickets that have gone quiet. One whose customer is still waiting is never ended."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from supportbot import clock
from supportbot.database import Database
from supportbot.preferences import preferences_of
from supportbot.tables import DecisionRecord, Ending, Message, State, Ticket
from supportbot.tickets import states, statuses
from supportbot.translation import N_

LEFT_UNANSWERED = N_("its holder did not answer")


def close_idle_tickets(database: Database) -> None:
    with database.reading() as session:
        since = clock.now() - timedelta(days=preferences_of(session).idle_days)
        is_idle = (Ticket.state.in_((State.BOT, State.WITH_STAFF)), Ticket.active_at <= since, Ticket.due_at.is_(None))
        ticket_ids = session.scalars(select(Ticket.id).where(*is_idle)).all()
    for ticket_id in ticket_ids:
        with database.writing() as session:
            ticket = states.lock(session, ticket_id)
            if ticket.active_at > since or _is_sending(session, ticket):
                continue
            if ticket.awaiting_since:
                states.put_before_staff(session, ticket, LEFT_UNANSWERED)
            else:
                states.close(session, ticket, Ending.RESOLVED if _said_thanks(session, ticket) else Ending.SILENT)


def _is_sending(session: Session, ticket: Ticket) -> bool:
    unsent = (Message.status.in_(statuses.UNSETTLED), Message.next_attempt_at.is_not(None))
    return session.scalar(select(Message.id).where(Message.ticket_id == ticket.id, *unsent).limit(1)) is not None


def _said_thanks(session: Session, ticket: Ticket) -> bool:
    topics = select(DecisionRecord.topic).where(DecisionRecord.ticket_id == ticket.id)
    return session.scalar(topics.order_by(DecisionRecord.id.desc()).limit(1)) == "thanks"
