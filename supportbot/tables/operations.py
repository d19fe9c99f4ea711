"""The processes that are running."""

from datetime import datetime

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from supportbot.tables.base import Base


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    is_ready: Mapped[bool]  # its models are loaded
    seen_at: Mapped[datetime]
    busy_since: Mapped[datetime | None]  # with its longest-running task
    called_at: Mapped[datetime]  # when it last got a task, or became ready
    free_bytes: Mapped[int] = mapped_column(BigInteger)  # on its disk
