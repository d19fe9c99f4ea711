"""Staff and customers."""

from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from supportbot import clock
from supportbot.tables.base import Base


class Staff(Base):
    __tablename__ = "staff"

    username: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    is_owner: Mapped[bool] = mapped_column(default=False)
    is_active: Mapped[bool] = mapped_column(default=True)  # an account is never deleted, since replies name it
    email: Mapped[str] = mapped_column(default="")  # for alerts and reports
    language: Mapped[str] = mapped_column(default="")  # the browser's, until they choose one
    viewing: Mapped[int | None]  # the ticket that they last had open
    viewed_at: Mapped[datetime | None]
    is_typing: Mapped[bool] = mapped_column(default=False)


class ApiToken(Base):
    __tablename__ = "api_tokens"

    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    staff_id: Mapped[int] = mapped_column(ForeignKey("staff.id"))
    created_at: Mapped[datetime] = mapped_column(default=clock.now)

    staff: Mapped[Staff] = relationship()


class Contact(Base):
    __tablename__ = "contacts"

    name: Mapped[str] = mapped_column(default="")
    opted_out_at: Mapped[datetime | None]
    capped_at: Mapped[datetime | None]  # when the bot stopped for having replied too often
    counted_from: Mapped[datetime | None]  # replies before this do not count towards the cap
    identities: Mapped[list["Identity"]] = relationship(order_by="Identity.id")


class Identity(Base):
    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("kind", "value"),)

    contact_id: Mapped[int] = mapped_column(ForeignKey("contacts.id"), index=True)
    kind: Mapped[str]
    value: Mapped[str]
