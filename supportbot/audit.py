"""The audit trail."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from supportbot.tables import AuditEvent

BOT = "bot"


def record(
    session: Session, kind: str, actor: str, ticket_id: int | None = None, message_id: int | None = None, /, **data: Any
) -> None:
    """Never pass message text: a customer must be erasable without touching the trail."""
    session.add(AuditEvent(kind=kind, actor=actor, ticket_id=ticket_id, message_id=message_id, data=data))


def trail(session: Session, ticket_id: int) -> list[AuditEvent]:
    return list(session.scalars(select(AuditEvent).where(AuditEvent.ticket_id == ticket_id).order_by(AuditEvent.id)))
