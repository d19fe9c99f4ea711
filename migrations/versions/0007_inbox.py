"""Sessions and second factors, the inbox's marks and labels, ratings, and which reply ended each wait."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_MOMENT = sa.DateTime(timezone=True)
# The first reply after a handover that staff wrote and that did not fail.
_FIRST_ANSWER = """
    SELECT min(messages.id) FROM messages
    WHERE messages.ticket_id = handovers.ticket_id AND messages.created_at >= handovers.at
    AND author = 'staff' AND messages.status NOT IN ('failed', 'dropped')
"""
_LAST_TOPIC = "SELECT topic FROM decisions WHERE ticket_id = tickets.id ORDER BY id DESC LIMIT 1"


def _text(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Text(), nullable=False, server_default="")


def _flag(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def upgrade() -> None:
    _add_columns()
    _add_tables()
    op.execute(f"UPDATE tickets SET is_thanked = true WHERE ({_LAST_TOPIC}) = 'thanks'")
    op.execute(
        "UPDATE messages SET needs_attention = true WHERE status IN ('failed', 'unknown') "
        "AND ticket_id IN (SELECT id FROM tickets WHERE has_failed_reply)"
    )
    op.execute(f"UPDATE handovers SET answer_id = ({_FIRST_ANSWER}) WHERE status = 'answered'")
    op.execute(
        "UPDATE handovers SET status = 'closed', answered_at = NULL WHERE status = 'answered' AND answer_id IS NULL"
    )
    # An erasure used to close a customer's open tickets as resolved.
    op.execute("UPDATE tickets SET ending = 'erased' WHERE ending = 'resolved' AND state_since >= erased_at")
    # Search now finds numbers inside Chinese text, so every ticket is read again. It can be searched meanwhile.
    op.execute("UPDATE search_entries SET last_message_id = 0")
    op.execute("UPDATE tickets SET is_indexed = false WHERE erased_at IS NULL")


def _add_columns() -> None:
    added: dict[str, list[sa.Column[Any]]] = {
        "staff": [
            _text("theme"),
            _text("totp_secret"),
            sa.Column("totp_step", sa.Integer()),
            sa.Column("recovery_digests", sa.JSON(), nullable=False, server_default="[]"),
        ],
        "contacts": [sa.Column("person", sa.Text())],
        "tickets": [
            sa.Column("unread", sa.Integer(), nullable=False, server_default="0"),
            sa.Column("assigned_at", _MOMENT),
            sa.Column("snoozed_until", _MOMENT),
            _flag("is_thanked"),
            _text("rating"),
        ],
        "messages": [_flag("needs_attention")],
        "handovers": [sa.Column("answer_id", sa.Integer())],
        "suggestions": [sa.Column("asker_id", sa.Integer())],
        "notices": [sa.Column("session_id", sa.Integer())],
        "shop": [_text("push_key")],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    op.create_index("ix_contacts_person", "contacts", ["person"])
    op.create_index("ix_tickets_snoozed_until", "tickets", ["snoozed_until"])


def _add_tables() -> None:
    op.create_table(
        "staff_sessions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("staff_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("device", sa.Text(), nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.Column("seen_at", _MOMENT, nullable=False),
        sa.Column("push", sa.JSON(none_as_null=True)),
        sa.PrimaryKeyConstraint("id", name="pk_staff_sessions"),
        sa.ForeignKeyConstraint(["staff_id"], ["staff.id"], name="fk_staff_sessions_staff_id"),
        sa.UniqueConstraint("digest", name="uq_staff_sessions_digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_staff_sessions_staff_id", "staff_sessions", ["staff_id"])
    op.create_table(
        "labels",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("ticket_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_labels"),
        sa.ForeignKeyConstraint(["ticket_id"], ["tickets.id"], name="fk_labels_ticket_id"),
        sa.UniqueConstraint("ticket_id", "name", name="uq_labels_ticket_id_name"),
    )
    op.create_index("ix_labels_name", "labels", ["name"])
