"""The only module that changes a ticket's state. Callers hold the ticket's lock."""

from pydantic import TypeAdapter
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from supportbot import audit, clock
from supportbot.answering.facts import Facts
from supportbot.errors import UserError
from supportbot.tables import Message, Staff, State, Ticket

FACTS = TypeAdapter(Facts)


class NoSuchTicket(UserError):
    pass


class WrongState(UserError):
    pass


def lock(session: Session, ticket_id: int) -> Ticket:
    query = select(Ticket).where(Ticket.id == ticket_id).with_for_update(key_share=True)
    ticket = session.scalar(query.execution_options(populate_existing=True)) if 0 < ticket_id < 2**31 else None
    if ticket is None:
        raise NoSuchTicket(f"There is no ticket {ticket_id}.")
    return ticket


def lock_latest(session: Session, ticket: Ticket) -> Ticket:
    """The ticket in which that conversation now goes on: the open one, or else the last."""
    same = (Ticket.contact_id == ticket.contact_id, Ticket.channel == ticket.channel, Ticket.thread == ticket.thread)
    in_order = select(Ticket.id).where(*same).order_by(Ticket.state == State.RESOLVED, Ticket.id.desc())
    return lock(session, session.scalars(in_order.limit(1)).one())


def facts_of(ticket: Ticket) -> Facts:
    return FACTS.validate_python(ticket.facts)


def keep_facts(ticket: Ticket, facts: Facts) -> None:
    ticket.facts = FACTS.dump_python(facts, mode="json")


def revoke_work(ticket: Ticket) -> None:
    """Whatever a worker is drafting for this ticket will now be dropped."""
    ticket.lease = ticket.lease_until = ticket.plan = ticket.woken_at = None
    ticket.attempts = 0


def finish_work(session: Session, ticket: Ticket) -> None:
    revoke_work(ticket)
    ticket.due_at = None
    session.execute(update(Message).where(Message.ticket_id == ticket.id, Message.is_pending).values(is_pending=False))


def _change(session: Session, ticket: Ticket, state: State, actor: str, reason: str = "") -> None:
    audit.record(session, "state_changed", actor, ticket.id, before=ticket.state, after=state, reason=reason)
    ticket.state, ticket.state_since = state, clock.now()


def _require_open(ticket: Ticket) -> None:
    if ticket.state == State.RESOLVED:
        raise WrongState("This ticket is resolved. It continues as a new one when the customer writes again.")


def wait_for_staff(session: Session, ticket: Ticket, reason: str, *, is_urgent: bool = False) -> None:
    if is_urgent or ticket.state == State.BOT:
        ticket.handover_reason, ticket.is_urgent = reason, is_urgent
    if ticket.state == State.BOT:
        ticket.is_acknowledged = False
        _change(session, ticket, State.WAITING, audit.BOT, reason)


def report_failure(session: Session, ticket: Ticket, reason: str) -> None:
    """Staff must hear of a reply that did not arrive, even one that was the last before the ticket was resolved."""
    if ticket.state == State.RESOLVED:
        ticket = lock_latest(session, ticket)
    ticket.has_failed_reply = True
    if ticket.state in (State.BOT, State.RESOLVED):
        ticket.is_acknowledged, ticket.holder_id, ticket.handover_reason = False, None, reason
        _change(session, ticket, State.WAITING, audit.BOT, reason)


def take_over(session: Session, ticket: Ticket, staff: Staff) -> None:
    _require_open(ticket)
    # Pending messages stay due, so that a safety report among them still gets its advice.
    revoke_work(ticket)
    if ticket.state != State.WITH_STAFF or ticket.holder_id != staff.id:
        ticket.holder_id = staff.id
        _change(session, ticket, State.WITH_STAFF, staff.username)


def hand_back(session: Session, ticket: Ticket, staff: Staff) -> None:
    _require_open(ticket)
    if ticket.state == State.BOT:
        return
    revoke_work(ticket)
    ticket.episode, ticket.has_failed_reply = ticket.episode + 1, False
    ticket.contact.capped_at, ticket.contact.counted_from = None, clock.now()
    ticket.holder_id, ticket.handover_reason, ticket.is_urgent = None, "", False
    keep_facts(ticket, facts_of(ticket).for_new_episode())
    _change(session, ticket, State.BOT, staff.username)


def resolve(session: Session, ticket: Ticket, staff: Staff) -> None:
    if ticket.state == State.RESOLVED:
        return
    if ticket.due_at:
        raise WrongState("The customer has just written. Read their message before resolving the ticket.")
    ticket.is_urgent = ticket.has_failed_reply = False
    _change(session, ticket, State.RESOLVED, staff.username)
