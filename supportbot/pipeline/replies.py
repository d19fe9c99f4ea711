"""Commits a decision: the reply, the ticket's state and the audit event, in one transaction."""

from dataclasses import asdict

from sqlalchemy.orm import Session

from routing.tiers import Tier
from supportbot import audit, clock
from supportbot.answering.drafts import Decision, Draft, Plan
from supportbot.answering.handover import OPT_IN, OPT_OUT, SAFETY
from supportbot.answering.wording import say
from supportbot.pipeline import restraint
from supportbot.tables import State, Ticket
from supportbot.tickets import outbox, states

MOST_FAILURES = 2  # questions back in a row, before a person takes over
MODEL_OFF = "it needs a model that is switched off"
# After one of these, a mere gap in the files is no reason to stop answering other questions.
GAPS = ("no source", "no price", "stale source", MODEL_OFF)


def to_person(plan: Plan, reason: str) -> Decision:
    return Decision(Draft(plan.language, "human", reason).add("not_sure"), Tier.HUMAN)


def commit(
    session: Session, ticket: Ticket, plan: Plan, decision: Decision, seconds: float, *, introduce: bool
) -> None:
    draft, facts = decision.draft, plan.facts
    facts.failures = facts.failures + 1 if draft.outcome == "ask" else 0
    if fault := draft.fault():
        draft = to_person(plan, f"failed the grounding check: {fault}").draft
    elif facts.failures > MOST_FAILURES:
        draft = to_person(plan, "repeated failure").draft
    facts.note_reply(draft.outcome, draft.focus)
    is_essential = plan.intent in (SAFETY, OPT_OUT, OPT_IN) and draft.reason in ("", SAFETY)
    objection = restraint.objection(session, ticket, plan, draft, is_essential)
    if is_essential and plan.intent != SAFETY:
        ticket.contact.opted_out_at = clock.now() if plan.intent == OPT_OUT else None
    text, outcome = ("", "silent") if objection else _text(ticket, plan, draft, is_essential)
    if text and introduce and not is_essential and not restraint.has_had_reply(session, ticket):
        text += "\n\n" + say(plan.language, "first_contact")
    message = outbox.queue(session, ticket, text, is_essential=is_essential) if text else None
    if draft.reason == SAFETY:
        states.wait_for_staff(session, ticket, SAFETY, is_urgent=True)
    elif draft.outcome == "human" or (objection and draft.outcome != "silent" and not is_essential):
        states.wait_for_staff(session, ticket, objection or draft.reason)
    if plan.intent not in ("greeting", "thanks"):
        ticket.intent = plan.intent
    states.keep_facts(ticket, facts)
    states.finish_work(session, ticket)
    handoff = asdict(decision.handoff) if decision.handoff else {"tokens_mapped": 0, "tokens_read": 0}
    audit.record(
        session,
        "decided",
        audit.BOT,
        ticket.id,
        message.id if message else None,
        language=plan.language,
        intent=plan.intent,
        confidence=round(plan.confidence, 3),
        triaged_by=plan.triaged_by,
        outcome=outcome,
        tier=Tier.HUMAN if draft.outcome == "human" else decision.tier,
        reason=draft.reason or objection or "",
        handoff=handoff.pop("method", None),
        handoff_reason=handoff.pop("reason", None),
        dropped_sentence=decision.dropped,
        sources=[asdict(source) for source in draft.sources],
        seconds=round(seconds, 3),
        **handoff,
    )


def _text(ticket: Ticket, plan: Plan, draft: Draft, is_essential: bool) -> tuple[str, str]:
    """What to send, given whether the ticket already waits, and the outcome to record."""
    if draft.outcome != "human":
        return draft.text, draft.outcome
    if ticket.state == State.BOT or is_essential or (ticket.handover_reason in GAPS and draft.reason not in GAPS):
        if ticket.state == State.WAITING and not ticket.is_urgent:
            ticket.handover_reason = draft.reason
        return "\n".join(filter(None, [draft.text, plan.handover.text])), "human"
    if ticket.is_acknowledged and not draft.sources:
        return "", "silent"
    ticket.is_acknowledged = True
    return "\n".join(filter(None, [draft.text, say(plan.language, "still_waiting")])), "human"
