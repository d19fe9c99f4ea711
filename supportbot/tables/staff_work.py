"""What staff keep beside a conversation. No customer sees any of it unless it is copied into a reply."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from supportbot import clock
from supportbot.tables.base import Base
from supportbot.tables.people import Staff


class Note(Base):
    __tablename__ = "notes"
    __table_args__ = (UniqueConstraint("ticket_id", "request_key"),)

    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"))
    staff_id: Mapped[int] = mapped_column(ForeignKey("staff.id"))
    text: Mapped[str]
    request_key: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=clock.now)

    staff: Mapped[Staff] = relationship(lazy="joined")


class SavedReply(Base):
    __tablename__ = "saved_replies"

    title: Mapped[str] = mapped_column(unique=True)
    text: Mapped[str]


class Fate(StrEnum):
    DUE = "due"  # a worker has yet to write it
    OPEN = "open"
    UNCHANGED = "unchanged"
    EDITED = "edited"
    UNUSED = "unused"
    OUTDATED = "outdated"  # by a newer message, or a change to the files


class Suggestion(Base):
    """A reply that the bot offers to staff: for a ticket, or for a question of their own."""

    __tablename__ = "suggestions"

    ticket_id: Mapped[int | None] = mapped_column(ForeignKey("tickets.id"), index=True)
    asker_id: Mapped[int | None]  # the member of staff whose own question it is
    question: Mapped[str] = mapped_column(default="")
    topic: Mapped[str] = mapped_column(default="")
    text: Mapped[str] = mapped_column(default="")
    sources: Mapped[list[Any]] = mapped_column(default=list)
    passages: Mapped[list[Any]] = mapped_column(default=list)  # others that may bear on it
    revision: Mapped[int] = mapped_column(default=0)  # of the knowledge that it came from
    is_draft: Mapped[bool] = mapped_column(default=False)  # held back by a rule, for staff to approve
    fate: Mapped[str] = mapped_column(default=Fate.DUE, index=True)
    created_at: Mapped[datetime] = mapped_column(default=clock.now)


class Correction(Base):
    __tablename__ = "corrections"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), unique=True)  # the reply that was wrong
    staff_id: Mapped[int] = mapped_column(ForeignKey("staff.id"))
    question: Mapped[str]
    answer: Mapped[str]
    status: Mapped[str] = mapped_column(default="open")  # open, approved or dismissed
    created_at: Mapped[datetime] = mapped_column(default=clock.now)

    staff: Mapped[Staff] = relationship(lazy="joined")


class SearchEntry(Base):
    """Has its ticket's id. On Postgres, the migration gives `terms` a GIN index."""

    __tablename__ = "search_entries"

    terms: Mapped[str]  # with a space before and after each
    last_message_id: Mapped[int]
