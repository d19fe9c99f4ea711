"""The database's tables. A change here needs a migration."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, DateTime, Dialect, ForeignKey, Index, MetaData, Text, TypeDecorator, UniqueConstraint, text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from supportbot import clock


class State(StrEnum):
    BOT = "bot"
    WAITING = "waiting_for_staff"
    WITH_STAFF = "with_staff"
    RESOLVED = "resolved"


class Moment(TypeDecorator[datetime]):
    """UTC on both databases; SQLite would otherwise drop the zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


class Words(TypeDecorator[str]):
    """Postgres refuses NUL and broken surrogates, and a message must not be lost for holding one."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        datetime: Moment,
        str: Words,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON,
    }

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Staff(Base):
    __tablename__ = "staff"

    username: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    is_owner: Mapped[bool] = mapped_column(default=False)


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


_IS_OPEN = text("state <> 'resolved'")


class Ticket(Base):
    __tablename__ = "tickets"
    __table_args__ = (
        Index(
            "one_open_ticket",
            *("contact_id", "channel", "thread"),
            unique=True,
            sqlite_where=_IS_OPEN,
            postgresql_where=_IS_OPEN,
        ),
    )

    contact_id: Mapped[int] = mapped_column(ForeignKey("contacts.id"), index=True)
    channel: Mapped[str]  # the one that replies go by
    thread: Mapped[str] = mapped_column(default="")  # tells a contact's mail threads apart
    subject: Mapped[str] = mapped_column(default="")
    address: Mapped[str]
    state: Mapped[str] = mapped_column(default=State.BOT, index=True)
    episode: Mapped[int] = mapped_column(default=1)
    holder_id: Mapped[int | None] = mapped_column(ForeignKey("staff.id"))
    handover_reason: Mapped[str] = mapped_column(default="")
    is_urgent: Mapped[bool] = mapped_column(default=False)
    has_failed_reply: Mapped[bool] = mapped_column(default=False)  # until staff act on the ticket
    is_acknowledged: Mapped[bool] = mapped_column(default=False)  # told once more, while waiting, that staff will reply
    intent: Mapped[str] = mapped_column(default="")
    facts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    created_at: Mapped[datetime] = mapped_column(default=clock.now)
    state_since: Mapped[datetime] = mapped_column(default=clock.now)
    last_inbound_at: Mapped[datetime] = mapped_column(default=clock.now)

    # The queue of record: a ticket needs the bot from `due_at` until that is cleared.
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    plan: Mapped[dict[str, Any] | None]  # set while it waits for a language model
    attempts: Mapped[int] = mapped_column(default=0)
    lease: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    woken_at: Mapped[datetime | None]

    contact: Mapped[Contact] = relationship()
    holder: Mapped[Staff | None] = relationship()


class Message(Base):
    __tablename__ = "messages"
    __table_args__ = (UniqueConstraint("channel", "provider_id"), UniqueConstraint("ticket_id", "request_key"))

    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"), index=True)
    episode: Mapped[int]
    channel: Mapped[str]
    author: Mapped[str]  # customer, bot or staff
    staff_id: Mapped[int | None] = mapped_column(ForeignKey("staff.id"))
    text: Mapped[str]
    context: Mapped[str] = mapped_column(default="")  # the message that it quotes, or the advert that it came from
    signature: Mapped[str] = mapped_column(default="")
    is_verified: Mapped[bool] = mapped_column(default=True)  # the provider vouches for its sender
    created_at: Mapped[datetime] = mapped_column(default=clock.now)
    sent_at: Mapped[datetime | None]  # inbound: when the provider got it; outbound: our latest attempt
    provider_id: Mapped[str | None]
    reference: Mapped[str | None] = mapped_column(index=True)  # inbound: a mail's Message-ID; outbound: our own token
    references: Mapped[list[Any]] = mapped_column("earlier_references", default=list)
    template: Mapped[str] = mapped_column(default="")
    request_key: Mapped[str | None]  # makes a reply that is submitted twice go out once
    status: Mapped[str] = mapped_column(index=True)  # see tickets/statuses.py
    is_continuation: Mapped[bool] = mapped_column(default=False)  # a later part of a long reply
    is_pending: Mapped[bool] = mapped_column(default=False)  # inbound, and not yet dealt with
    is_essential: Mapped[bool] = mapped_column(default=False)  # from the bot, and sent whoever holds the ticket
    error: Mapped[str] = mapped_column(default="")
    attempts: Mapped[int] = mapped_column(default=0)
    next_attempt_at: Mapped[datetime | None]

    ticket: Mapped[Ticket] = relationship()
    staff: Mapped[Staff | None] = relationship()
    attachments: Mapped[list["Attachment"]] = relationship(order_by="Attachment.id", lazy="selectin")

    @property
    def direction(self) -> str:
        return "in" if self.author == "customer" else "out"

    @property
    def words(self) -> str:
        """With the text of any documents that came with it."""
        return "\n".join([self.text, *(file.text for file in self.attachments if file.is_read)]).strip()


class Attachment(Base):
    __tablename__ = "attachments"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), index=True)
    type: Mapped[str]
    name: Mapped[str] = mapped_column(default="")
    url: Mapped[str] = mapped_column(default="")
    content: Mapped[bytes | None] = mapped_column(deferred=True)
    size: Mapped[int | None]  # set once it is kept
    text: Mapped[str] = mapped_column(default="")
    is_decoration: Mapped[bool] = mapped_column(default=False)
    error: Mapped[str] = mapped_column(default="")
    attempts: Mapped[int] = mapped_column(default=0)
    fetch_at: Mapped[datetime | None] = mapped_column(index=True)

    @property
    def is_read(self) -> bool:
        return bool(self.text and self.size)


class StoredMail(Base):
    """A mail as it came. It is committed before it is read, so one that cannot be read is still here."""

    __tablename__ = "mails"

    digest: Mapped[str] = mapped_column(unique=True)
    reference: Mapped[str | None] = mapped_column(index=True)  # its Message-ID
    raw: Mapped[bytes] = mapped_column(deferred=True)
    is_from_shop: Mapped[bool] = mapped_column(default=False)  # found in the Sent folder
    arrived_at: Mapped[datetime] = mapped_column(index=True)
    sender: Mapped[str]
    subject: Mapped[str]
    status: Mapped[str] = mapped_column(index=True)  # new, released (by staff), sorted or set_aside
    reason: Mapped[str] = mapped_column(default="")
    attempts: Mapped[int] = mapped_column(default=0)
    message_id: Mapped[int | None] = mapped_column(ForeignKey("messages.id"), index=True)


class Connection(Base):
    """How far a mailbox or Twilio's log has been read, or a mailbox's sign-in."""

    __tablename__ = "connections"

    name: Mapped[str] = mapped_column(unique=True)
    state: Mapped[dict[str, Any]] = mapped_column(default=dict)
    connected_at: Mapped[datetime] = mapped_column(default=clock.now)  # what is older is history, and gets no answer
    read_at: Mapped[datetime | None]
    error: Mapped[str] = mapped_column(default="")


class AuditEvent(Base):
    """Append-only, by a trigger. It holds references and reasons, never what anyone wrote."""

    __tablename__ = "audit_events"

    at: Mapped[datetime] = mapped_column(default=clock.now)
    kind: Mapped[str]
    actor: Mapped[str]
    ticket_id: Mapped[int | None] = mapped_column(index=True)
    message_id: Mapped[int | None]
    data: Mapped[dict[str, Any]] = mapped_column(default=dict)


class ShopRecord(Base):
    """One row. Every change to the knowledge locks it and raises its revision."""

    __tablename__ = "shop"

    details: Mapped[dict[str, Any]]
    revision: Mapped[int] = mapped_column(default=0)
    secret_key: Mapped[str]


class KnowledgeFile(Base):
    __tablename__ = "knowledge_files"

    name: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True)
    content: Mapped[bytes] = mapped_column(deferred=True)  # the only place where private columns are kept
    kind: Mapped[str]
    status: Mapped[str] = mapped_column(index=True)  # preview, current, replaced, undone or refused
    error: Mapped[str] = mapped_column(default="")
    reading: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    columns: Mapped[dict[str, Any]] = mapped_column(default=dict)  # the owner's corrections
    replaced_by: Mapped[int | None]
    imported_at: Mapped[datetime] = mapped_column(default=clock.now)


class KnowledgeEdit(Base):
    __tablename__ = "knowledge_edits"
    __table_args__ = (UniqueConstraint("kind", "key"),)

    kind: Mapped[str]
    key: Mapped[str]
    value: Mapped[dict[str, Any]]
