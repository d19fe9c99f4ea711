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


class Download(Base):
    """How the download of one model stands, as a worker last told it."""

    __tablename__ = "downloads"

    model: Mapped[str] = mapped_column(unique=True)
    state: Mapped[str]  # downloading, done, waiting (after a passing fault) or refused
    note: Mapped[str] = mapped_column(default="")  # why it waits or was refused
    done_bytes: Mapped[int] = mapped_column(BigInteger, default=0)
    total_bytes: Mapped[int] = mapped_column(BigInteger, default=0)
    failures: Mapped[int] = mapped_column(default=0)  # in a row
    retry_at: Mapped[datetime | None]
