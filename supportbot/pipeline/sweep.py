"""Finds work whose wake-up call was lost, and gives a person what the bot keeps failing at."""

from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from routing.language import detect_language
from routing.tiers import Tier
from supportbot import clock
from supportbot.answering import handover
from supportbot.answering.drafts import Answer, Decision, Draft, Plan
from supportbot.database import Database
from supportbot.knowledge import library
from supportbot.pipeline import leases, replies
from supportbot.tables import Message, Ticket
from supportbot.tickets import states, statuses

SWEEP_EVERY = timedelta(seconds=5)
WAKE_AGAIN = timedelta(seconds=15)
PATIENCE = timedelta(minutes=10)  # for a worker that is down or far behind


@dataclass
class Due:
    triage: list[int] = field(default_factory=list)
    model: list[int] = field(default_factory=list)
    send: list[int] = field(default_factory=list)


def sweep(database: Database) -> Due:
    now, due = clock.now(), Due()
    with database.reading() as session:
        ticket_ids = session.scalars(select(Ticket.id).where(Ticket.due_at <= now).order_by(Ticket.due_at)).all()
    for ticket_id in ticket_ids:
        with database.writing() as session:
            ticket = states.lock(session, ticket_id)
            if ticket.due_at is None or ticket.due_at > now or (ticket.lease_until and ticket.lease_until > now):
                continue
            # After an outage everything is overdue, so workers first get a call and time to act on it.
            is_ignored = ticket.woken_at is not None and now - ticket.woken_at > PATIENCE
            if ticket.attempts >= leases.MOST_ATTEMPTS or is_ignored:
                _give_up(session, ticket)
            elif ticket.woken_at is None or (now - ticket.woken_at) % WAKE_AGAIN < SWEEP_EVERY <= now - ticket.woken_at:
                ticket.woken_at = ticket.woken_at or now
                (due.triage if ticket.plan is None else due.model).append(ticket_id)
    with database.reading() as session:
        unsent = Message.status.in_(statuses.UNSETTLED) & (Message.next_attempt_at <= now)
        due.send = list(session.scalars(select(Message.ticket_id).where(unsent).distinct()))
    return due


def _give_up(session: Session, ticket: Ticket) -> None:
    """With no model and no index, the rules alone still give safety advice and honour an opt-out."""
    facts = states.facts_of(ticket)
    text = "\n".join(message.words for message in leases.episode_messages(session, ticket) if message.is_pending)
    language = detect_language(text, facts.language)
    answer = handover.by_rules(text, language, has_opted_out=ticket.contact.opted_out_at is not None)
    answer = answer or Answer.of(Draft(language, "human", "repeated failure"))
    notice = handover.notice(language, library.load_knowledge(session, only="document").calendar, clock.now())
    plan = Plan(answer, language, answer.intent or "out_of_scope", 0, "rules", facts, notice)
    replies.commit(session, ticket, plan, Decision(answer.options[0].draft, Tier.LOOKUP), 0, replies.Introduction())
