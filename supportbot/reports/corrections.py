"""Staff say that a reply was wrong, and the owner decides whether the bot learns their answer."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from supportbot import audit
from supportbot.errors import NotFound, WrongState
from supportbot.knowledge import edits
from supportbot.reports.sample import grade
from supportbot.tables import Correction, DecisionRecord, Message, Staff
from supportbot.tickets import states
from supportbot.translation import _


def decision_behind(session: Session, reply: Message) -> DecisionRecord:
    """The first part of a long reply stands for all of it."""
    its = (DecisionRecord.ticket_id == reply.ticket_id, DecisionRecord.message_id == reply.id)
    if decision := session.scalar(select(DecisionRecord).where(*its, DecisionRecord.question_id.is_not(None))):
        return decision
    raise NotFound(_("That is no longer here."))


def propose(session: Session, reply: Message, staff: Staff, question: str, answer: str) -> Correction:
    """It takes the place of an earlier correction to the same reply."""
    states.lock(session, reply.ticket_id)
    question, answer = edits.checked_answer(question, answer)
    correction = session.scalar(select(Correction).where(Correction.message_id == reply.id))
    correction = correction or Correction(message_id=reply.id)
    correction.staff_id, correction.question, correction.answer, correction.status = staff.id, question, answer, "open"
    session.add(correction)
    audit.record(session, "correction_proposed", staff.username, reply.ticket_id, reply.id)
    return correction


def decide(
    session: Session, correction: Correction, actor: str, *, question: str, answer: str, is_approved: bool
) -> None:
    if correction.status != "open":
        raise WrongState(_("That correction has already been dealt with."))
    reply = session.get_one(Message, correction.message_id)
    if is_approved:
        states.lock(session, reply.ticket_id)  # before the shop's row, as an erasure does
        edits.add_answer(session, question, answer, actor)
        grade(session, decision_behind(session, reply), "wrong", actor)
    correction.status = "approved" if is_approved else "dismissed"
    audit.record(session, f"correction_{correction.status}", actor, reply.ticket_id, reply.id)


def waiting(session: Session) -> list[tuple[Correction, Message]]:
    rows = select(Correction, Message).join(Message).where(Correction.status == "open").order_by(Correction.id)
    return [(correction, reply) for correction, reply in session.execute(rows.limit(100))]


def count_waiting(session: Session) -> int:
    return session.scalar(select(func.count(Correction.id)).where(Correction.status == "open")) or 0
