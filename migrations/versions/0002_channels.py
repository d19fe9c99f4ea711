"""Mail, threads, kept attachments, delivery details and the cap on replies."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_IS_OPEN = sa.text("state <> 'resolved'")


def _moment(name: str, *, nullable: bool = True) -> sa.Column[Any]:
    return sa.Column(name, sa.DateTime(timezone=True), nullable=nullable)


def _text(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Text(), nullable=False, server_default="")


def _flag(name: str, *, default: bool = False) -> sa.Column[Any]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.true() if default else sa.false())


def _table(name: str, *items: sa.schema.SchemaItem) -> sa.Table:
    key = sa.PrimaryKeyConstraint("id", name=f"pk_{name}")
    return op.create_table(name, sa.Column("id", sa.Integer(), nullable=False), *items, key)


def _of_message(table: str, *, nullable: bool) -> sa.Column[Any]:
    key = sa.ForeignKey("messages.id", name=f"fk_{table}_message_id")
    return sa.Column("message_id", sa.Integer(), key, nullable=nullable)


def upgrade() -> None:
    added = {
        "contacts": [_moment("capped_at"), _moment("counted_from")],
        "tickets": [_text("thread"), _text("subject"), _flag("has_failed_reply")],
        "messages": [
            *map(_text, ("context", "signature", "template")),
            _flag("is_verified", default=True),
            _flag("is_continuation"),
            _moment("sent_at"),
            sa.Column("reference", sa.Text()),
            sa.Column("earlier_references", sa.JSON(), nullable=False, server_default="[]"),
        ],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    op.drop_index("one_open_ticket", "tickets")
    names = ["contact_id", "channel", "thread"]
    op.create_index("one_open_ticket", "tickets", names, unique=True, sqlite_where=_IS_OPEN, postgresql_where=_IS_OPEN)
    attachments = _table(
        "attachments",
        _of_message("attachments", nullable=False),
        *map(_text, ("type", "name", "url", "text", "error")),
        sa.Column("content", sa.LargeBinary()),
        sa.Column("size", sa.Integer()),
        _flag("is_decoration"),
        sa.Column("attempts", sa.Integer(), nullable=False, server_default="0"),
        _moment("fetch_at"),
    )
    _table(
        "mails",
        *map(_text, ("digest", "sender", "subject", "status", "reason")),
        sa.Column("reference", sa.Text()),
        _flag("is_from_shop"),
        _moment("arrived_at", nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        _of_message("mails", nullable=True),
        sa.Column("raw", sa.LargeBinary(), nullable=False),  # last, so that SQLite need not read past it
        sa.UniqueConstraint("digest", name="uq_mails_digest"),
    )
    _table(
        "connections",
        *map(_text, ("name", "error")),
        sa.Column("state", sa.JSON(none_as_null=True), nullable=False),
        _moment("connected_at", nullable=False),
        _moment("read_at"),
        sa.UniqueConstraint("name", name="uq_connections_name"),
    )
    indexed = {
        "messages": ["reference"],
        "attachments": ["message_id", "fetch_at"],
        "mails": ["status", "message_id", "reference", "arrived_at"],
    }
    for table, names in indexed.items():
        for name in names:
            op.create_index(f"ix_{table}_{name}", table, [name])
    _carry_over(attachments)
    op.drop_column("messages", "attachments")


def _carry_over(attachments: sa.Table) -> None:
    columns = (sa.column("attachments", sa.JSON()), sa.column("created_at", sa.DateTime(timezone=True)))
    messages = sa.table("messages", sa.column("id"), sa.column("status"), sa.column("reference"), *columns)
    connection = op.get_bind()
    for message in connection.execute(sa.select(messages)).all():
        for file in message.attachments:
            fetch_at = message.created_at if "url" in file else None
            connection.execute(attachments.insert().values(message_id=message.id, fetch_at=fetch_at, **file))
        if message.status in ("queued", "sending"):
            connection.execute(
                messages.update().where(messages.c.id == message.id).values(reference=secrets.token_hex(16))
            )
