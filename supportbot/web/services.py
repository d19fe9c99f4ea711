"""What views share."""

from dataclasses import dataclass, field

from celery import Celery
from flask import current_app
from flask_limiter import Limiter
from flask_limiter.util import get_remote_address

from channels.messages import Inbound
from supportbot import clock
from supportbot.database import Database
from supportbot.knowledge.library import KnowledgeCache
from supportbot.pipeline.queue import wake
from supportbot.settings import Settings
from supportbot.tickets import intake

WRONG_PASSWORDS = "10 per minute"

limiter = Limiter(get_remote_address, storage_uri="memory://")


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    celery: Celery
    knowledge: KnowledgeCache = field(default_factory=KnowledgeCache)

    def receive(self, inbound: Inbound, burst_seconds: float) -> None:
        ticket = intake.accept(self.database, inbound, burst_seconds)
        if ticket and ticket.due_at:
            wake(self.celery, "triage", ticket.id, after=max((ticket.due_at - clock.now()).total_seconds(), 0))
        if ticket and any(file.url for file in inbound.attachments):
            wake(self.celery, "fetch_media")


def services() -> Services:
    found: Services = current_app.extensions["supportbot"]
    return found
