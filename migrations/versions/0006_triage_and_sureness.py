"""The small model's triage of a message, and how sure the judge was of each answer."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("messages", sa.Column("triage", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("decisions", sa.Column("sureness", sa.Double(), nullable=True))
    # A reply that was waiting for a model has another shape now. Its messages are pending, so it is planned again.
    op.execute("UPDATE tickets SET plan = NULL")
