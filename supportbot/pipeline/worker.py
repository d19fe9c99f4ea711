"""A worker's process: it runs one queue's tasks, one at a time."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from supportbot.database import open_database
from supportbot.pipeline import sweep
from supportbot.pipeline.queue import QUEUES, make_celery
from supportbot.pipeline.runtime import Runtime
from supportbot.pipeline.tasks import Tasks
from supportbot.settings import Settings
from supportbot.tables import ShopRecord

ROLES = ("fast", "send", "model", "fetch", "chores", "scheduler")
EVERY = {
    "sweep": sweep.SWEEP_EVERY.total_seconds(),
    "suggest": 3,  # which also rebuilds the indexes after a change, so that no customer waits for that
    "watch": 10,
    "poll_mail": 10,
    "fetch_media": 5,
    "recover_whatsapp": 30,
    "notify": 5,
    "index": 5,
    "tidy": 300,
}
PULSE_SECONDS = 5

log = logging.getLogger(__name__)


class Pulse:
    """What a worker does every few seconds, beside its tasks."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._erasures = runtime, 0
        self._is_working = threading.Lock()

    def watching(self, task: Callable[..., None]) -> Callable[..., None]:
        @wraps(task)
        def run(*ids: int) -> None:
            with self._is_working:
                task(*ids)

        return run

    def beat(self) -> None:
        with self._runtime.database.reading() as session:
            erasures = session.scalar(select(ShopRecord.erasures)) or 0
        if erasures != self._erasures:
            with self._is_working:
                self._runtime.forget_customers()
            self._erasures = erasures

    def run(self) -> None:
        while True:
            with suppress(DBAPIError):
                self.beat()
            time.sleep(PULSE_SECONDS)


def run_worker(settings: Settings, role: str) -> None:
    runtime, celery = Runtime(settings, open_database(settings)), make_celery(settings)
    tasks, pulse = Tasks(celery, runtime), Pulse(runtime)
    for name in QUEUES:
        celery.task(pulse.watching(getattr(tasks, name)), name=name)
    celery.set_default()
    if role == "scheduler":
        celery.conf.beat_schedule = {
            name: {"task": name, "schedule": seconds, "options": {"expires": 2 * seconds}}
            for name, seconds in EVERY.items()
        }
        celery.Beat(loglevel="ERROR", quiet=True, max_interval=min(EVERY.values())).run()
        return
    threading.Thread(target=pulse.run, daemon=True).start()
    if role == "fast":
        runtime.triage.desk()
        log.info("Ready to answer.")
    elif role == "model" and (runtime.pair.small or runtime.pair.large):
        runtime.escalation.assistant.warm_up()
        log.info("The language models are loaded.")
    # The solo pool, because torch can hang in a forked child.
    options = ["--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat", "--prefetch-multiplier=64"]
    celery.worker_main(
        ["--quiet", "worker", f"--queues={role}", f"--hostname={role}@%h", "--loglevel=WARNING", *options]
    )
