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
    push_key: Mapped[str] = mapped_column(default="")  # signs what is pushed to staff's phones
    preferences: Mapped[dict[str, Any]] = mapped_column(default=dict)
    channels: Mapped[dict[str, Any]] = mapped_column(default=dict)  # typed into the dashboard; secrets are sealed
    model_pair: Mapped[str] = mapped_column(default="")  # the key of the pair that the owner chose, if she did
    erasures: Mapped[int] = mapped_column(default=0)  # when it rises, workers drop what they hold in memory


class KnowledgeFile(Base):
    __tablename__ = "knowledge_files"

    name: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True)
    content: Mapped[bytes] = mapped_column(deferred=True)  # the only place where private columns are kept
    kinds: Mapped[list[Any]] = mapped_column(default=list)  # what it holds; it is listed under the first
    retired: Mapped[dict[str, Any]] = mapped_column(default=dict)  # kinds that newer files replaced, with their ids
    # preview, waiting (a linked sheet's change that needs her yes), current, replaced, undone, refused or erased
    status: Mapped[str] = mapped_column(index=True)
    refusal: Mapped[dict[str, Any] | None]
    reading: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    choices: Mapped[dict[str, Any]] = mapped_column(default=dict)  # what she said about its columns and rows
    keeps_others: Mapped[bool] = mapped_column(default=False)  # it lists other things than the files of its kind
    has_passages: Mapped[bool] = mapped_column(default=False)  # so it may say when the shop is closed
    trial: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)  # sample questions, with the bot's answers
    link_id: Mapped[int | None]
    holds_erased: Mapped[bool] = mapped_column(default=False)  # a customer's rows; it is erased once it is replaced
    replaced_by: Mapped[int | None]
    imported_at: Mapped[datetime] = mapped_column(default=clock.now)

    @property
    def kind(self) -> str:
        return str(self.kinds[0]) if self.kinds else ""


class SheetLink(Base):
    """A sheet on the web that is fetched on a timer."""

    __tablename__ = "sheet_links"

    url: Mapped[str]
    largest_move: Mapped[int]  # percent; a price that moves further waits for the owner
    fingerprint: Mapped[str]  # of what it held when it was last fetched
    checked_at: Mapped[datetime] = mapped_column(default=clock.now)
    refusal: Mapped[dict[str, Any] | None]


class KnowledgeEdit(Base):
    __tablename__ = "knowledge_edits"
    __table_args__ = (UniqueConstraint("kind", "key"),)

    kind: Mapped[str]
    key: Mapped[str]
    value: Mapped[dict[str, Any]]
