"""The shop's details, settings and files."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from supportbot import clock
from supportbot.tables.base import Base


class ShopRecord(Base):
    """One row. Every change to the knowledge locks it and raises its revision."""

    __tablename__ = "shop"

    details: Mapped[dict[str, Any]]
    revision: Mapped[int] = mapped_column(default=0)
    secret_key: Mapped[str]
    preferences: Mapped[dict[str, Any]] = mapped_column(default=dict)
    channels: Mapped[dict[str, Any]] = mapped_column(default=dict)  # settings typed into the dashboard
    erasures: Mapped[int] = mapped_column(default=0)  # when it rises, workers drop what they hold in memory


class KnowledgeFile(Base):
    __tablename__ = "knowledge_files"

    name: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True)
    content: Mapped[bytes] = mapped_column(deferred=True)  # the only place where private columns are kept
    kind: Mapped[str]
    status: Mapped[str] = mapped_column(index=True)  # preview, current, replaced, undone, refused or erased
    error: Mapped[str] = mapped_column(default="")
    reading: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    columns: Mapped[dict[str, Any]] = mapped_column(default=dict)  # the owner's corrections
    holds_erased: Mapped[bool] = mapped_column(default=False)  # a customer's rows; it is erased once it is replaced
    replaced_by: Mapped[int | None]
    imported_at: Mapped[datetime] = mapped_column(default=clock.now)


class KnowledgeEdit(Base):
    __tablename__ = "knowledge_edits"
    __table_args__ = (UniqueConstraint("kind", "key"),)

    kind: Mapped[str]
    key: Mapped[str]
    value: Mapped[dict[str, Any]]
