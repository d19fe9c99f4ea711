"""Stores an inbound message. Constraints, not look-ups, keep out duplicates."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from channels.messages import EMAIL, FORM, Inbound
from routing.dangers import is_safety_report
from routing.guards import is_opt_out
from supportbot import audit, clock
from supportbot.database import Database
from supportbot.tables import Attachment, Contact, Message, State, Ticket
from supportbot.tickets import held, outbox, states
from supportbot.tickets.contacts import contact_for

ATTEMPTS = 4
LONGEST_GATHERING = 5  # burst waits; someone who keeps typing still gets an answer
SCANNED_FOR_SAFETY = 20_000  # characters


def accept(database: Database, inbound: Inbound, burst_seconds: float) -> Ticket | None:
    """Commit the message and return its ticket, or None if it was already stored."""
    wait = timedelta(seconds=0 if is_safety_report(inbound.text[:SCANNED_FOR_SAFETY]) else burst_seconds)
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with database.writing() as session:
                return _store(session, inbound, wait)
        except IntegrityError:
            with database.reading() as session:
                if stored(session, inbound):
                    return None
            # A parallel webhook created the contact or ticket first; the next attempt finds it.
            if attempt == ATTEMPTS:
                raise
    return None


def stored(session: Session, inbound: Inbound) -> Message | None:
    same = (Message.channel == inbound.channel) & (Message.provider_id == inbound.provider_id)
    return session.scalar(select(Message).where(same))


def is_among(mail_ids: Sequence[str]) -> ColumnElement[bool]:
    """Whether a message is one of those mails. Ours have their token before the @."""
    tokens = [mail_id[1:].partition("@")[0] for mail_id in mail_ids]
    return Message.reference.in_([*mail_ids, *tokens]) & (Message.channel == EMAIL)


def _store(session: Session, inbound: Inbound, wait: timedelta) -> Ticket:
    ticket = _ticket_for(session, contact_for(session, inbound), inbound)
    message = Message(
        ticket_id=ticket.id,
        episode=ticket.episode,
        channel=inbound.channel,
        author="customer",
        text=inbound.text,
        context=_quoted_text(session, ticket, inbound) or inbound.context,
        signature=inbound.signature,
        is_verified=inbound.is_verified,
        sent_at=(sent_at := min(inbound.sent_at or clock.now(), clock.now())),
        provider_id=inbound.provider_id,
        reference=inbound.reference or None,
        references=list(inbound.references),
        status="received",
        is_pending=inbound.needs_reply,
        attachments=[
            Attachment(
                **vars(file),
                size=None if file.content is None else len(file.content),
                fetch_at=clock.now() if file.url else None,
            )
            for file in inbound.attachments
        ],
    )
    session.add(message)
    session.flush()
    audit.record(session, "received", "customer", ticket.id, message.id)
    states.note_activity(ticket)
    if sent_at >= ticket.last_inbound_at:  # a late message never moves the window back
        ticket.address, ticket.last_inbound_at = inbound.address, sent_at
    if inbound.needs_reply and not outbox.is_window_closed(ticket) and not is_opt_out(inbound.text[:200]):
        held.release(session, ticket)
    if inbound.needs_reply:
        ticket.unread, ticket.snoozed_until = ticket.unread + 1, None
        _set_due(session, ticket, wait)
    return ticket


def _set_due(session: Session, ticket: Ticket, wait: timedelta) -> None:
    pending = select(Message.created_at).where(Message.ticket_id == ticket.id, Message.is_pending)
    now, first = clock.now(), session.scalars(pending.order_by(Message.id).limit(1)).one()
    is_hurried = ticket.due_at is not None and ticket.due_at <= now and ticket.plan is None
    states.revoke_work(ticket)
    ticket.due_at = now if is_hurried else max(min(now + wait, first + LONGEST_GATHERING * wait), now)


def _quoted_text(session: Session, ticket: Ticket, inbound: Inbound) -> str | None:
    quoted = select(Message.text).join(Ticket).where(Ticket.contact_id == ticket.contact_id)
    named = (Message.channel == inbound.channel, Message.provider_id == inbound.quoted_id)
    return session.scalar(quoted.where(*named)) if inbound.quoted_id else None


def _thread(session: Session, contact: Contact, inbound: Inbound) -> str:
    """A mail joins a thread only by naming one of its mails, and only if that thread is the sender's own."""
    if inbound.channel not in (EMAIL, FORM):
        return ""
    named = select(Ticket.thread).join(Message).where(Ticket.contact_id == contact.id, is_among(inbound.references))
    return session.scalar(named.order_by(Message.id.desc()).limit(1)) or inbound.provider_id


def _ticket_for(session: Session, contact: Contact, inbound: Inbound) -> Ticket:
    channel, thread = EMAIL if inbound.channel == FORM else inbound.channel, _thread(session, contact, inbound)
    theirs = select(Ticket.id).where(
        Ticket.contact_id == contact.id, Ticket.channel == channel, Ticket.erased_at.is_(None)
    )
    in_order = theirs.where(Ticket.thread == thread).order_by(Ticket.state == State.RESOLVED, Ticket.id.desc())
    latest_id = session.scalar(in_order.limit(1))
    latest = states.lock(session, latest_id) if latest_id else None
    if latest and (latest.state != State.RESOLVED or not inbound.needs_reply):
        return latest
    ticket = Ticket(
        contact_id=contact.id,
        channel=channel,
        thread=thread,
        subject=inbound.subject,
        address=inbound.address,
        last_inbound_at=latest.last_inbound_at if latest else min(inbound.sent_at or clock.now(), clock.now()),
    )
    if latest:
        facts = states.facts_of(latest).for_new_episode()
        facts.details = {}
        states.keep_facts(ticket, facts)
    session.add(ticket)
    session.flush()
    return ticket
