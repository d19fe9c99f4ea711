"""The Celery application, and the wake-up calls that go through it."""

import logging
import sqlite3
from contextlib import closing

from celery import Celery

from supportbot.settings import Settings

# Model work has its own queue, so that a slow generation delays neither lookups nor sending.
QUEUES = {"triage": "fast", "watch": "fast", "escalate": "model", "catch_up": "model", "send": "send", "sweep": "send"}

log = logging.getLogger(__name__)


def make_celery(settings: Settings) -> Celery:
    celery = Celery("supportbot", broker=settings.broker, set_as_current=False)
    redis_options = {"socket_connect_timeout": 2, "socket_timeout": 2, "max_retries": 0}
    celery.conf.update(
        task_routes={name: {"queue": queue} for name, queue in QUEUES.items()},
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options=redis_options if settings.broker_url else {"connect_args": {"timeout": 3}},
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        beat_schedule_filename=str(settings.home / "schedule"),
    )
    return celery


def wake(celery: Celery, task: str, ticket_id: int, after: float = 0, expires: float | None = None) -> None:
    """Call only after the commit. A failure is survivable: the sweep finds the work."""
    try:
        celery.send_task(task, (ticket_id,), countdown=after or None, expires=expires)
    except Exception as error:  # each broker has errors of its own
        log.warning("The broker did not take a wake-up call (%s); the sweep will repeat it.", type(error).__name__)


def tidy_embedded_broker(settings: Settings) -> None:
    """It never deletes the rows that it has delivered."""
    if not settings.broker_url:
        with closing(sqlite3.connect(settings.home / "broker.sqlite", timeout=10)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
