"""Staff's tools, alerts, search, the reports' tables and the audit trail's hash chain."""

import hashlib
import json
from datetime import UTC
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_MOMENT = sa.DateTime(timezone=True)


def _moment(name: str, *, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, _MOMENT, nullable=nullable)


def _texts(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text(), nullable=False, server_default="") for name in names]


def _flag(name: str, *, default: bool = False) -> sa.Column[Any]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.true() if default else sa.false())


def _count(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer(), nullable=False, server_default="0")


def _json(name: str, default: str) -> sa.Column[Any]:
    return sa.Column(name, sa.JSON(), nullable=False, server_default=default)


def _table(name: str, *items: sa.schema.SchemaItem, of: str = "", unique: str = "") -> sa.Table:
    """`of` names the rows that it belongs to; with a question mark, it need not."""
    columns = [sa.Column("id", sa.Integer(), nullable=False), sa.PrimaryKeyConstraint("id", name=f"pk_{name}")]
    for owner in of.split():
        column, table = f"{owner.rstrip('?')}_id", "staff" if owner == "staff" else f"{owner.rstrip('?')}s"
        key = sa.ForeignKey(
            f"{table}.id", name=f"fk_{name}_{column}", ondelete="CASCADE" if table == "webhooks" else None
        )
        columns.append(sa.Column(column, sa.Integer(), key, nullable=owner.endswith("?")))
    if unique:
        columns.append(sa.UniqueConstraint(*unique.split(), name=f"uq_{name}_{unique.replace(' ', '_')}"))
    return op.create_table(name, *columns, *items)


def upgrade() -> None:
    _add_columns()
    _table("api_tokens", *_texts("name", "digest"), _moment("created_at"), of="staff", unique="digest")
    note = (*_texts("text"), sa.Column("request_key", sa.Text()), _moment("created_at"))
    _table("notes", *note, of="ticket staff", unique="ticket_id request_key")
    _table("saved_replies", *_texts("title", "text"), unique="title")
    _table(
        "suggestions",
        *_texts("question", "topic", "text", "fate"),
        *(_json("sources", "[]"), _json("passages", "[]"), _count("revision"), _flag("is_draft")),
        _moment("created_at"),
        of="ticket?",
    )
    correction = (*_texts("question", "answer", "status"), _moment("created_at"))
    _table("corrections", *correction, of="message staff", unique="message_id")
    _table("search_entries", *_texts("terms"), _count("last_message_id"))
    _table("webhooks", *_texts("url", "secret", "error"))
    _table(
        "notices",
        *_texts("recipient", "subject", "body", "reference"),
        *(_json("ticket_ids", "[]"), _count("attempts"), _moment("next_attempt_at")),
        of="webhook?",
    )
    decisions = _table(
        "decisions",
        *(sa.Column("question_id", sa.Integer()), sa.Column("message_id", sa.Integer()), _moment("at")),
        *_texts("channel", "language", "topic", "outcome", "tier", "large_reason", "handoff", "handoff_reason"),
        *(sa.Column("seconds", sa.Double(), nullable=False), *_texts("gap", "grade")),
        of="ticket",
    )
    handover = (*_texts("channel", "language", "topic", "reason", "status"), _moment("answered_at", nullable=True))
    _table("handovers", _moment("at"), *handover, of="ticket")
    _add_indexes()
    _carry_over(decisions, _table("audit_head", *_texts("hash")))


def _add_columns() -> None:
    added = {
        "staff": [
            *(_flag("is_active", default=True), *_texts("email", "language"), _flag("is_typing")),
            *(sa.Column("viewing", sa.Integer()), _moment("viewed_at", nullable=True)),
        ],
        "tickets": [
            sa.Column("active_at", _MOMENT, nullable=False, server_default="2000-01-01 00:00:00"),
            *(_moment("awaiting_since", nullable=True), *_texts("alert", "ending"), _flag("is_indexed")),
            _moment("erased_at", nullable=True),
        ],
        "knowledge_files": [_flag("holds_erased")],
        "audit_events": _texts("hash"),
        "shop": [_json("preferences", "{}"), _json("channels", "{}"), _count("erasures")],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)


def _add_indexes() -> None:
    indexed = {
        "tickets": ["created_at", "awaiting_since", "is_indexed"],
        "messages": ["created_at"],
        "suggestions": ["ticket_id", "fate"],
        "notices": ["next_attempt_at"],
        "audit_events": ["at", "kind"],
        "decisions": ["ticket_id", "at"],
        "handovers": ["ticket_id", "at"],
    }
    for table, names in indexed.items():
        for name in names:
            op.create_index(f"ix_{table}_{name}", table, [name])
    op.drop_index("ix_tickets_state", "tickets")
    op.create_index("tickets_by_state", "tickets", ["state", "active_at"])
    if op.get_bind().dialect.name == "postgresql":
        terms = "array_to_tsvector(string_to_array(btrim(terms), ' '))"
        op.execute(f"CREATE INDEX search_terms ON search_entries USING gin (({terms})) WHERE terms <> ' '")


def _carry_over(decisions: sa.Table, head: sa.Table) -> None:
    op.execute(
        "UPDATE tickets SET ending = CASE WHEN state = 'resolved' THEN 'resolved' ELSE '' END, "
        "active_at = CASE WHEN state_since > last_inbound_at THEN state_since ELSE last_inbound_at END, "
        "awaiting_since = CASE WHEN state = 'waiting_for_staff' OR has_failed_reply THEN state_since END"
    )
    op.execute(
        "UPDATE tickets SET awaiting_since = last_inbound_at WHERE state = 'with_staff' AND 'customer' = "
        "(SELECT author FROM messages WHERE ticket_id = tickets.id AND author <> 'bot' ORDER BY id DESC LIMIT 1)"
    )
    op.execute("UPDATE tickets SET alert = 'due' WHERE state = 'waiting_for_staff'")
    op.execute(
        "INSERT INTO handovers (ticket_id, at, channel, topic, reason, status) "
        "SELECT id, state_since, channel, intent, handover_reason, 'waiting' FROM tickets WHERE alert = 'due'"
    )
    connection = op.get_bind()
    is_sqlite = connection.dialect.name == "sqlite"
    plain: list[sa.ColumnClause[Any]] = list(map(sa.column, ("id", "kind", "actor", "ticket_id", "message_id", "hash")))
    events = sa.table("audit_events", *plain, sa.column("at", _MOMENT), sa.column("data", sa.JSON()))
    channels = {row.id: row.channel for row in connection.execute(sa.text("SELECT id, channel FROM tickets"))}
    op.execute("DROP TRIGGER audit_no_update" if is_sqlite else "ALTER TABLE audit_events DISABLE TRIGGER USER")
    link = ""
    for event in connection.execute(sa.select(events).order_by(events.c.id)).all():
        at = event.at.replace(tzinfo=event.at.tzinfo or UTC).astimezone(UTC)
        parts = [link, at.isoformat(), event.kind, event.actor, event.ticket_id, event.message_id, event.data]
        link = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
        connection.execute(events.update().where(events.c.id == event.id).values(hash=link))
        if event.kind == "decided":
            kept = ("language", "outcome", "tier", "handoff", "handoff_reason")
            row = {name: event.data[name] or "" for name in kept} | {"seconds": event.data["seconds"]}
            row |= {"ticket_id": event.ticket_id, "message_id": event.message_id, "topic": event.data["intent"]}
            connection.execute(decisions.insert().values(at=at, channel=channels[event.ticket_id], **row))
    op.execute(
        "UPDATE decisions SET outcome = 'dropped' WHERE message_id IN (SELECT id FROM messages WHERE status = "
        "'dropped')"
    )
    connection.execute(head.insert().values(id=1, hash=link))
    op.execute(
        "CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit_events "
        "BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END"
        if is_sqlite
        else "ALTER TABLE audit_events ENABLE TRIGGER USER"
    )
