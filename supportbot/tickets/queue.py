"""The inbox's lists."""

import re
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, func, select, true
from sqlalchemy.orm import Session, selectinload

from channels.messages import TRIAL_CHANNEL
from supportbot.tables import Staff, State, Ticket
from supportbot.tickets import search

PAGE, OTHERS_SHOWN, MOST_ALERTS = 50, 10, 20
OPEN = (State.BOT, State.WAITING, State.WITH_STAFF)
_IS_REAL = Ticket.channel != TRIAL_CHANNEL


@dataclass(frozen=True)
class Filter:
    state: str = ""  # also "open", or "needs_reply" for every ticket whose customer waits for a person
    holder_id: int | None = None
    channel: str = ""
    topic: str = ""
    language: str = ""
    query: str = ""


def _in_state(state: str) -> ColumnElement[bool]:
    if state == "needs_reply":
        return Ticket.awaiting_since.is_not(None)
    return Ticket.state.in_(OPEN if state == "open" else [state]) if state else true()


def page_of(session: Session, query: Select[Ticket], page: int, size: int = PAGE) -> list[Ticket]:
    query = query.options(selectinload(Ticket.contact), selectinload(Ticket.holder))
    return list(session.scalars(query.limit(size).offset((min(max(page, 1), 10**6) - 1) * size)))


def list_tickets(session: Session, wanted: Filter, page: int = 1, size: int = PAGE) -> list[Ticket]:
    """Urgent ones first, then those that have waited longest for a person, then the rest by their latest activity."""
    query = select(Ticket).where(_in_state(wanted.state))
    chosen = (
        (Ticket.holder_id, wanted.holder_id),
        (Ticket.channel, wanted.channel),
        (Ticket.intent, wanted.topic),
        (Ticket.facts["language"].as_string(), wanted.language),
    )
    query = query.where(*(column == value for column, value in chosen if value))
    if wanted.query:
        query = query.where(_found(session, wanted.query)).order_by(Ticket.id.desc())
    elif wanted.state == State.RESOLVED:
        query = query.order_by(Ticket.active_at.desc(), Ticket.id.desc())
    else:
        by_need = (Ticket.channel == TRIAL_CHANNEL, Ticket.is_urgent.desc(), Ticket.awaiting_since.nulls_last())
        query = query.order_by(*by_need, Ticket.active_at.desc(), Ticket.id.desc())
    return page_of(session, query, page, size)


def _found(session: Session, query: str) -> ColumnElement[bool]:
    number = re.fullmatch(r"#([0-9]{1,9})", query.strip())  # "#501" may be a ticket or an order
    return Ticket.id.in_([*search.matching(session, query), *([int(number[1])] if number else [])])


def count_needing_reply(session: Session) -> int:
    return session.scalar(select(func.count(Ticket.id)).where(_in_state("needs_reply"), _IS_REAL)) or 0


def others_of_contact(session: Session, ticket: Ticket) -> list[Ticket]:
    theirs = select(Ticket).where(Ticket.contact_id == ticket.contact_id, Ticket.id != ticket.id)
    return page_of(session, theirs.order_by(Ticket.id.desc()), 1, OTHERS_SHOWN)


def latest_needing(session: Session, staff: Staff) -> list[Ticket]:
    """Those that this person should hear of: unclaimed, urgent, or their own."""
    is_theirs = (Ticket.state == State.WAITING) | Ticket.is_urgent | (Ticket.holder_id == staff.id)
    needing = select(Ticket).where(_in_state("needs_reply"), _IS_REAL, is_theirs)
    return page_of(session, needing.order_by(Ticket.is_urgent.desc(), Ticket.awaiting_since.desc()), 1, MOST_ALERTS)
