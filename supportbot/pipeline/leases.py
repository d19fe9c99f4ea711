"""One worker at a time for each conversation. A draft counts only while its lease is still the ticket's."""

import secrets
import time
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from supportbot import clock
from supportbot.pipeline.workers import THIS_PROCESS
from supportbot.tables import Message, Ticket
from supportbot.tickets import states

MOST_ATTEMPTS = 3
MOST_TURNS = 60


@dataclass(frozen=True)
class Lease:
    ticket_id: int
    token: str
    started: float  # on the performance counter


def claim(ticket: Ticket, seconds: float) -> Lease | None:
    """The attempt is counted before the work starts, so that one which kills its worker is not repeated for ever."""
    now = clock.now()
    if (
        ticket.due_at is None
        or ticket.due_at > now
        or (ticket.lease_until and ticket.lease_until > now)
        or ticket.attempts >= MOST_ATTEMPTS
    ):
        return None
    ticket.lease, ticket.lease_until = f"{THIS_PROCESS} {secrets.token_hex(8)}", now + timedelta(seconds=seconds)
    ticket.attempts += 1
    return Lease(ticket.id, ticket.lease, time.perf_counter())


def holder(ticket: Ticket) -> str:
    return (ticket.lease or "").partition(" ")[0]


def ticket_under(session: Session, lease: Lease) -> Ticket | None:
    """None once newer input, a takeover or another worker has made the draft stale."""
    ticket = states.lock(session, lease.ticket_id)
    return ticket if ticket.lease == lease.token else None


def episode_messages(session: Session, ticket: Ticket) -> list[Message]:
    """The latest turns, and then whatever is pending."""
    mine = select(Message).where(Message.ticket_id == ticket.id, Message.status != "dropped")
    recent = session.scalars(
        mine.where(Message.episode == ticket.episode, ~Message.is_pending).order_by(Message.id.desc()).limit(MOST_TURNS)
    )
    return [*reversed(recent.all()), *session.scalars(mine.where(Message.is_pending).order_by(Message.id))]
