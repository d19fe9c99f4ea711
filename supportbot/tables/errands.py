"""Bookings, orders, quotations and approvals, and the messages that the shop sends about them unasked."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from supportbot import clock
from supportbot.tables.base import Base, Money
from supportbot.tables.people import Contact

PREFIXES = {"booking": "BK", "order": "OR", "quotation": "QT", "approval": "AP"}


class Errand(Base):
    """One thing that a customer has agreed to, or asked for. `conversation/errands/model.py` has its states."""

    __tablename__ = "errands"
    __table_args__ = (Index("errands_by_state", "kind", "state"), {"sqlite_autoincrement": True})

    kind: Mapped[str]
    state: Mapped[str]
    token: Mapped[str] = mapped_column(unique=True)  # of the request, so that making it twice makes it once
    contact_id: Mapped[int | None] = mapped_column(ForeignKey("contacts.id"), index=True)  # a walk-in may have none
    ticket_id: Mapped[int | None] = mapped_column(ForeignKey("tickets.id"), index=True)
    parent_id: Mapped[int | None]  # the errand that it came from, revises or decides
    first_id: Mapped[int | None]  # of a revised quotation: its first revision, whose number it keeps
    revision: Mapped[int] = mapped_column(default=1)
    issued_at: Mapped[datetime | None]  # of a quotation that staff priced some time after it was asked for
    is_trial: Mapped[bool] = mapped_column(default=False)  # made on the try-it page; it takes no customer's time
    is_announced: Mapped[bool] = mapped_column(default=False, index=True)  # staff have been told of its last change
    announced_at: Mapped[datetime | None] = mapped_column(index=True)  # when staff were last alerted to it
    language: Mapped[str] = mapped_column(default="en")
    name: Mapped[str] = mapped_column(default="")  # of the person or company that it is for
    items: Mapped[list[Any]] = mapped_column(default=list)
    total: Mapped[Decimal | None] = mapped_column(Money)
    deposit: Mapped[Decimal | None] = mapped_column(Money)
    payment: Mapped[str] = mapped_column(default="")
    starts_at: Mapped[datetime | None] = mapped_column(index=True)
    ends_at: Mapped[datetime | None]
    resource: Mapped[str] = mapped_column(default="")  # the person, room or bay that a booking takes
    address: Mapped[str] = mapped_column(default="")
    reference: Mapped[str] = mapped_column(default="")  # the customer's own number for it
    details: Mapped[dict[str, Any]] = mapped_column(default=dict)
    expires_at: Mapped[datetime | None] = mapped_column(index=True)
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=clock.now, index=True)
    changed_at: Mapped[datetime] = mapped_column(default=clock.now)
    erased_at: Mapped[datetime | None]

    contact: Mapped[Contact | None] = relationship()

    @property
    def number(self) -> str:
        return f"{PREFIXES[self.kind]}-{self.first_id or self.id:04d}"


class Outreach(Base):
    """A message that the shop is to send first. The sweep moves it to the outbox, in one transaction."""

    __tablename__ = "outreach"

    key: Mapped[str] = mapped_column(unique=True)  # says what it is about, so that it is sent once
    purpose: Mapped[str]
    contact_id: Mapped[int] = mapped_column(ForeignKey("contacts.id"), index=True)
    errand_id: Mapped[int | None] = mapped_column(ForeignKey("errands.id"), index=True)
    language: Mapped[str]
    text: Mapped[str]
    variables: Mapped[dict[str, Any]] = mapped_column(default=dict)  # by name, for a WhatsApp template
    status: Mapped[str] = mapped_column(default="due", index=True)  # due, sent, withdrawn or skipped
    reason: Mapped[str] = mapped_column(default="")  # why it was skipped
    due_at: Mapped[datetime] = mapped_column(default=clock.now)
    message_id: Mapped[int | None]


class Picture(Base):
    """One of the shop's own images: its logo, or its DuitNow QR."""

    __tablename__ = "pictures"

    name: Mapped[str] = mapped_column(unique=True)
    type: Mapped[str]
    content: Mapped[bytes] = mapped_column(deferred=True)
