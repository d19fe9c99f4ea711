"""Bookings, orders, quotations and approvals, messages that the shop sends first, and its pictures."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("staff", sa.Column("phone", sa.Text(), nullable=False, server_default=""))
    op.add_column("messages", sa.Column("variables", sa.JSON(none_as_null=True)))
    op.add_column("tickets", sa.Column("is_with_colleague", sa.Boolean(), nullable=False, server_default=sa.false()))
    _add_errands()
    _add_outreach()
    op.create_table(
        "pictures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_pictures"),
        sa.UniqueConstraint("name", name="uq_pictures_name"),
    )


def _add_errands() -> None:
    texts = ("kind", "state", "token", "language", "name", "payment", "resource", "address", "reference", "created_by")
    op.create_table(
        "errands",
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        *(sa.Column(name, sa.Integer()) for name in ("contact_id", "ticket_id", "parent_id", "first_id")),
        sa.Column("revision", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("is_trial", "is_announced")),
        sa.Column("items", sa.JSON(), nullable=False),
        sa.Column("details", sa.JSON(none_as_null=True), nullable=False),
        *(sa.Column(name, sa.BigInteger()) for name in ("total", "deposit")),
        *(sa.Column(name, _MOMENT) for name in ("starts_at", "ends_at", "announced_at", "expires_at", "issued_at")),
        *(sa.Column(name, _MOMENT, nullable=False) for name in ("created_at", "changed_at")),
        sa.Column("erased_at", _MOMENT),
        sa.PrimaryKeyConstraint("id", name="pk_errands"),
        sa.ForeignKeyConstraint(["contact_id"], ["contacts.id"], name="fk_errands_contact_id"),
        sa.ForeignKeyConstraint(["ticket_id"], ["tickets.id"], name="fk_errands_ticket_id"),
        sa.UniqueConstraint("token", name="uq_errands_token"),
        sqlite_autoincrement=True,
    )
    op.create_index("errands_by_state", "errands", ["kind", "state"])
    for name in ("contact_id", "ticket_id", "is_announced", "announced_at", "starts_at", "expires_at", "created_at"):
        op.create_index(f"ix_errands_{name}", "errands", [name])


def _add_outreach() -> None:
    texts = ("key", "purpose", "language", "text", "status", "reason")
    op.create_table(
        "outreach",
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        sa.Column("contact_id", sa.Integer(), nullable=False),
        sa.Column("errand_id", sa.Integer()),
        sa.Column("message_id", sa.Integer()),
        sa.Column("variables", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("due_at", _MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_outreach"),
        sa.ForeignKeyConstraint(["contact_id"], ["contacts.id"], name="fk_outreach_contact_id"),
        sa.ForeignKeyConstraint(["errand_id"], ["errands.id"], name="fk_outreach_errand_id"),
        sa.UniqueConstraint("key", name="uq_outreach_key"),
    )
    for name in ("contact_id", "errand_id", "status"):
        op.create_index(f"ix_outreach_{name}", "outreach", [name])
