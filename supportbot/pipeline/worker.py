"""Celery's tasks, and the processes that run them. Each task is thin and safe to run twice."""

import logging

from celery import Celery
from sqlalchemy import select

from channels.messages import EMAIL
from supportbot import clock
from supportbot.connections import inbox, whatsapp
from supportbot.database import open_database
from supportbot.errors import UserError
from supportbot.knowledge.folders import import_changes
from supportbot.pipeline import sweep
from supportbot.pipeline.queue import QUEUES, make_celery, tidy_embedded_broker, wake
from supportbot.pipeline.runtime import Runtime
from supportbot.settings import Settings
from supportbot.tables import Ticket
from supportbot.tickets.sending import send_queued

ROLES = ("fast", "send", "model", "fetch", "scheduler")
SEND_MAIL_EXPIRES = 60  # the sweep calls again
TYPING_SECONDS = 20  # the indicator lasts 25
EVERY = {
    "sweep": sweep.SWEEP_EVERY.total_seconds(),
    "watch": 10,
    "poll_mail": 10,
    "fetch_media": 5,
    "recover_whatsapp": 30,
}
CATCH_UP_EXPIRES = 120

log = logging.getLogger(__name__)


def register_tasks(celery: Celery, runtime: Runtime) -> None:
    database, settings = runtime.database, runtime.settings

    def replied(ticket_id: int) -> None:
        wake(celery, "send", ticket_id)
        if runtime.pair.small:
            wake(celery, "catch_up", ticket_id, expires=CATCH_UP_EXPIRES)

    def triage(ticket_id: int) -> None:
        if runtime.triage.run(ticket_id):
            wake(celery, "escalate", ticket_id)
            wake(celery, "typing", ticket_id, expires=TYPING_SECONDS)
        else:
            replied(ticket_id)

    def escalate(ticket_id: int) -> None:
        runtime.escalation.run(ticket_id)
        replied(ticket_id)

    def catch_up(ticket_id: int) -> None:
        with database.reading() as session:
            is_busy = session.scalar(
                select(Ticket.id).where(Ticket.due_at <= clock.now(), Ticket.plan.is_not(None)).limit(1)
            )
        if not is_busy:
            runtime.escalation.catch_up(ticket_id)

    def send(ticket_id: int) -> None:
        with database.reading() as session:
            is_mail = settings.smtp and session.get_one(Ticket, ticket_id).channel == EMAIL
        if is_mail:
            wake(celery, "send_mail", ticket_id, expires=SEND_MAIL_EXPIRES)
        elif (wait := send_queued(database, runtime.channels, ticket_id)) and wait < sweep.SWEEP_EVERY:
            wake(celery, "send", ticket_id, after=wait.total_seconds())

    def send_mail(ticket_id: int) -> None:
        send_queued(database, runtime.channels, ticket_id)

    def typing(ticket_id: int) -> None:
        if whatsapp.show_typing(database, runtime.channels, ticket_id):
            wake(celery, "typing", ticket_id, after=TYPING_SECONDS, expires=2 * TYPING_SECONDS)

    def poll_mail() -> None:
        for ticket_id in inbox.poll(database, runtime.channels):
            wake(celery, "triage", ticket_id)

    def fetch_media() -> None:
        whatsapp.fetch_media(database, runtime.channels)

    def recover_whatsapp() -> None:
        for ticket_id in whatsapp.recover_missed(database, runtime.channels):
            wake(celery, "triage", ticket_id)

    def sweep_due() -> None:
        due = sweep.sweep(database)
        for task, ticket_ids in (("triage", due.triage), ("escalate", due.model), ("send", due.send)):
            for ticket_id in ticket_ids:
                wake(celery, task, ticket_id)
        tidy_embedded_broker(settings)

    def watch() -> None:
        try:
            refusals = import_changes(database, settings.watch) if settings.watch else []
        except UserError as error:
            refusals = [str(error)]
        for refusal in refusals:
            log.warning("%s", refusal)
        runtime.triage.desk()  # so that no customer waits for the indexes to be rebuilt

    for task in (triage, escalate, catch_up, send, send_mail, typing, poll_mail, fetch_media, recover_whatsapp, watch):
        celery.task(task, name=task.__name__)
    celery.task(sweep_due, name="sweep")
    celery.conf.beat_schedule = {
        name: {"task": name, "schedule": seconds, "options": {"expires": 2 * seconds}}
        for name, seconds in EVERY.items()
        if QUEUES[name] in roles_for(settings)
    }


def roles_for(settings: Settings) -> list[str]:
    is_connected = settings.twilio_account_sid or settings.imap or settings.smtp
    return [role for role in ROLES if role != "fetch" or is_connected]


def run_worker(settings: Settings, role: str) -> None:
    runtime = Runtime(settings, open_database(settings))
    celery = make_celery(settings)
    register_tasks(celery, runtime)
    celery.set_default()
    if role == "scheduler":
        celery.Beat(loglevel="ERROR", quiet=True, max_interval=sweep.SWEEP_EVERY.total_seconds()).run()
        return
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
