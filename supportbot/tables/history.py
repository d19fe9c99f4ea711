"""What happened, for the audit trail and the reports. Nothing here is anyone's own words."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from supportbot import clock
from supportbot.tables.base import Base


class AuditEvent(Base):
    """Append-only, by a trigger. It holds references and reasons, never what anyone wrote."""

    __tablename__ = "audit_events"

    at: Mapped[datetime] = mapped_column(default=clock.now, index=True)
    kind: Mapped[str] = mapped_column(index=True)
    actor: Mapped[str]
    ticket_id: Mapped[int | None] = mapped_column(index=True)
    message_id: Mapped[int | None]
    data: Mapped[dict[str, Any]] = mapped_column(default=dict)
    hash: Mapped[str]  # of this event and the hash before it


class AuditHead(Base):
    """One row: the end of the chain. Writers take turns by locking it."""

    __tablename__ = "audit_head"

    hash: Mapped[str]


class DecisionRecord(Base):
    """The countable part of a "decided" event, in columns that both databases can group quickly."""

    __tablename__ = "decisions"

    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"), index=True)
    question_id: Mapped[int | None]  # the customer's last message before it
    message_id: Mapped[int | None]
    at: Mapped[datetime] = mapped_column(default=clock.now, index=True)
    channel: Mapped[str]
    language: Mapped[str]
    topic: Mapped[str]
    outcome: Mapped[str]
    tier: Mapped[str]
    large_reason: Mapped[str] = mapped_column(default="")  # if the large model worked on it
    handoff: Mapped[str] = mapped_column(default="")
    handoff_reason: Mapped[str] = mapped_column(default="")
    seconds: Mapped[float]
    seconds_saved: Mapped[float] = mapped_column(default=0)  # by a transfer: an estimate, and perhaps negative
    sureness: Mapped[float | None]  # of the likeliest answer, sent or not, where the judge decided
    gap: Mapped[str] = mapped_column(default="")  # a digest that questions share if the files lack the same answer
    grade: Mapped[str] = mapped_column(default="")  # right or wrong


class Handover(Base):
    """One time that a ticket was put before staff."""

    __tablename__ = "handovers"

    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"), index=True)
    at: Mapped[datetime] = mapped_column(default=clock.now, index=True)
    channel: Mapped[str]
    language: Mapped[str]
    topic: Mapped[str]
    reason: Mapped[str]
    status: Mapped[str] = mapped_column(default="waiting")  # waiting, answered, closed with no reply, or erased
    answered_at: Mapped[datetime | None]
    answer_id: Mapped[int | None]  # the reply that ended the wait, so that its failure can undo that
