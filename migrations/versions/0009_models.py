"""The seconds that a handoff saved, the owner's choice of models, and how their downloads stand."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("decisions", sa.Column("seconds_saved", sa.Double(), nullable=False, server_default="0"))
    op.add_column("shop", sa.Column("model_pair", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "downloads",
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("model", "state", "note")),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("done_bytes", "total_bytes")),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("id", name="pk_downloads"),
        sa.UniqueConstraint("model", name="uq_downloads_model"),
    )
