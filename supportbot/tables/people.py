"""Staff and customers."""

from datetime import datetime
from typing import Any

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
    phone: Mapped[str] = mapped_column(default="")  # what they send from it by WhatsApp is theirs, and no customer's
    language: Mapped[str] = mapped_column(default="")  # the browser's, until they choose one
    viewing: Mapped[int | None]  # the ticket that they last had open
    viewed_at: Mapped[datetime | None]
    is_typing: Mapped[bool] = mapped_column(default=False)
    theme: Mapped[str] = mapped_column(default="")  # light, dark, or as their device is set
    totp_secret: Mapped[str] = mapped_column(default="")
    totp_step: Mapped[int | None]  # of the last code that was taken; None until one has switched the second factor on
    recovery_digests: Mapped[list[Any]] = mapped_column(default=list)

    @property
    def has_second_factor(self) -> bool:
        return self.totp_step is not None


class StaffSession(Base):
    """One browser in which someone is signed in. Deleting the row signs it out."""

    __tablename__ = "staff_sessions"
    __table_args__ = ({"sqlite_autoincrement": True},)  # an old page's button must not end a newer session

    staff_id: Mapped[int] = mapped_column(ForeignKey("staff.id"), index=True)
    digest: Mapped[str] = mapped_column(unique=True)  # of the token in its cookie
    device: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=clock.now)
    seen_at: Mapped[datetime] = mapped_column(default=clock.now)
    push: Mapped[dict[str, Any] | None]  # the browser's push subscription

    staff: Mapped[Staff] = relationship(lazy="joined", innerjoin=True)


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
    person: Mapped[str | None] = mapped_column(index=True)  # shared by contacts that staff have merged
    identities: Mapped[list["Identity"]] = relationship(order_by="Identity.id")


class Identity(Base):
    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("kind", "value"),)

    contact_id: Mapped[int] = mapped_column(ForeignKey("contacts.id"), index=True)
    kind: Mapped[str]
    value: Mapped[str]
