"""Stores an inbound message. Constraints, not look-ups, keep out duplicates."""

from datetime import timedelta

from sqlalchemy import delete, select, tuple_
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from channels.messages import Inbound
from routing.guards import is_safety_report
from supportbot import audit, clock
from supportbot.database import Database
from supportbot.tables import Contact, Identity, Message, State, Ticket
from supportbot.tickets import states

ATTEMPTS = 4
LONGEST_GATHERING = 5  # burst waits; someone who keeps typing still gets an answer


def accept(database: Database, inbound: Inbound, burst_seconds: float) -> Ticket | None:
    """Commit the message and return its ticket, or None if it was already stored."""
    wait = timedelta(seconds=0 if is_safety_report(inbound.text) else burst_seconds)
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with database.writing() as session:
                return _store(session, inbound, wait)
        except IntegrityError:
            with database.reading() as session:
                same = (Message.channel == inbound.channel) & (Message.provider_id == inbound.provider_id)
                if session.scalar(select(Message.id).where(same)):
                    return None
            # A parallel webhook created the contact or ticket first; the next attempt finds it.
            if attempt == ATTEMPTS:
                raise
    return None


def release_identity(session: Session, kind: str, value: str) -> None:
    """The next message from this identity starts a new contact."""
    session.execute(delete(Identity).where(Identity.kind == kind, Identity.value == value))


def _store(session: Session, inbound: Inbound, wait: timedelta) -> Ticket:
    ticket = _open_ticket(session, _contact(session, inbound), inbound)
    message = Message(
        ticket_id=ticket.id,
        episode=ticket.episode,
        channel=inbound.channel,
        author="customer",
        text=inbound.text,
        attachments=list(inbound.attachments),
        provider_id=inbound.provider_id,
        status="received",
        is_pending=inbound.needs_reply,
    )
    session.add(message)
    session.flush()
    audit.record(session, "received", "customer", ticket.id, message.id)
    ticket.address, ticket.last_inbound_at = inbound.address, clock.now()
    if inbound.needs_reply:
        pending = select(Message).where(Message.ticket_id == ticket.id, Message.is_pending).order_by(Message.id)
        first = session.scalars(pending.limit(1)).one()
        is_hurried = ticket.due_at is not None and ticket.due_at <= clock.now() and ticket.plan is None
        states.revoke_work(ticket)
        ticket.due_at = (
            clock.now()
            if is_hurried
            else max(min(clock.now() + wait, first.created_at + LONGEST_GATHERING * wait), clock.now())
        )
    return ticket


def _contact(session: Session, inbound: Inbound) -> Contact:
    matches = select(Identity).where(tuple_(Identity.kind, Identity.value).in_(inbound.identities))
    known = list(session.scalars(matches.order_by(Identity.kind)))
    contact = session.get_one(Contact, known[0].contact_id) if known else Contact()
    contact.name = inbound.name[:200] or contact.name or ""
    new = set(inbound.identities) - {(identity.kind, identity.value) for identity in known}
    contact.identities += [Identity(kind=kind, value=value) for kind, value in sorted(new)]
    session.add(contact)
    session.flush()
    return contact


def _open_ticket(session: Session, contact: Contact, inbound: Inbound) -> Ticket:
    theirs = select(Ticket.id).where(Ticket.contact_id == contact.id, Ticket.channel == inbound.channel)
    latest_id = session.scalar(theirs.order_by(Ticket.id.desc()).limit(1))
    latest = states.lock(session, latest_id) if latest_id else None
    if latest and latest.state != State.RESOLVED:
        return latest
    ticket = Ticket(contact_id=contact.id, channel=inbound.channel, address=inbound.address)
    if latest:
        facts = states.facts_of(latest).for_new_episode()
        facts.details = {}
        states.keep_facts(ticket, facts)
    session.add(ticket)
    session.flush()
    return ticket
