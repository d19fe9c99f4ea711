"""Twilio's webhooks are acknowledged after one insert, and read from there. A flood then costs each very little."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from sqlalchemy import delete, insert, select, update
from sqlalchemy.exc import OperationalError

from channels.whatsapp import webhook
from supportbot import clock
from supportbot.database import Database
from supportbot.tables import Arrival, Ticket
from supportbot.tickets import intake, statuses

BATCH = 20
MOST_ATTEMPTS = 3
_IS_WAITING = Arrival.attempts < MOST_ATTEMPTS

log = logging.getLogger(__name__)


class Doorstep:
    """Requests that come while one commit is under way share the next."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[tuple[dict[str, Any], Future[None]]] = []
        self._listing, self._committing = threading.Lock(), threading.Lock()

    def leave(self, form: Mapping[str, str], reply: str, attempt: int | None) -> None:
        """Returns only once it is committed. Raises Unreadable for what is neither a message nor a receipt."""
        if not webhook.parse_receipt(form):
            webhook.parse_message(form)
        committed: Future[None] = Future()
        row = {"at": clock.now(), "attempts": 0, "payload": {"form": dict(form), "reply": reply, "attempt": attempt}}
        with self._listing:
            self._waiting.append((row, committed))
        with self._committing:
            if not committed.done():
                self._commit()
        committed.result()

    def _commit(self) -> None:
        with self._listing:
            batch, self._waiting = self._waiting, []
        try:
            with self._database.writer.begin() as connection:
                connection.execute(insert(Arrival), [row for row, _ in batch])
        except Exception as error:  # each request in the batch must hear of it, whatever it is
            for _, committed in batch:
                committed.set_exception(error)
        else:
            for _, committed in batch:
                committed.set_result(None)


class Rush:
    """Whether webhooks are coming too fast to be read in their own requests."""

    CALL_SECONDS = 0.2
    MOST_IN_A_SECOND = 10

    def __init__(self) -> None:
        self._latest: deque[float] = deque(maxlen=self.MOST_IN_A_SECOND)
        self._called_at = 0.0

    def is_on(self) -> bool:
        """Call once for each webhook."""
        self._latest.append(now := time.monotonic())
        return len(self._latest) == self.MOST_IN_A_SECOND and now - self._latest[0] < 1

    def is_time_to_call(self) -> bool:
        """One call, made that much later, does for all that come in between."""
        if is_time := time.monotonic() - self._called_at > self.CALL_SECONDS:
            self._called_at = time.monotonic()
        return is_time


def admit(database: Database, burst_seconds: float, most: int = BATCH) -> Iterator[tuple[Ticket, bool]]:
    """Reads the oldest. Yields each ticket that gained a message, and whether that has files to fetch.

    Any number of processes may do this at once: each goes in order, and a message is stored only once.
    """
    with database.reading() as session:
        arrivals = session.scalars(select(Arrival).where(_IS_WAITING).order_by(Arrival.id).limit(most)).all()
    read, failed = [], []
    for arrival in arrivals:
        try:
            yield from _read(database, arrival, burst_seconds)
            read.append(arrival.id)
        except OperationalError:
            raise  # no fault of this one's
        except Exception:  # one odd webhook must not hold up the rest
            log.exception("Webhook %s could not be read.", arrival.id)
            failed.append(arrival.id)
    if arrivals:
        with database.writer.begin() as connection:
            connection.execute(delete(Arrival).where(Arrival.id.in_(read)))
            if failed:
                connection.execute(update(Arrival).where(Arrival.id.in_(failed)).values(attempts=Arrival.attempts + 1))


def any_waiting(database: Database) -> bool:
    with database.reading() as session:
        return session.scalar(select(Arrival.id).where(_IS_WAITING).limit(1)) is not None


def _read(database: Database, arrival: Arrival, burst_seconds: float) -> Iterator[tuple[Ticket, bool]]:
    form = arrival.payload["form"]
    if receipt := webhook.parse_receipt(form):
        with database.writing() as session:
            statuses.record_receipt(session, receipt, arrival.payload["reply"], arrival.payload["attempt"])
        return
    inbound = replace(webhook.parse_message(form), sent_at=arrival.at)
    if ticket := intake.accept(database, inbound, burst_seconds):
        yield ticket, any(file.url for file in inbound.attachments)


def admit_all(database: Database, burst_seconds: float) -> None:
    """For a command that must see every acknowledged message, whether or not a worker is running."""
    while any_waiting(database):
        list(admit(database, burst_seconds))  # the sweep wakes the workers for these
