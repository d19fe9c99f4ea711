"""Channel settings that the owner typed into the dashboard. Any that the environment gives take their place."""

import logging
import time
from collections.abc import Mapping
from contextlib import suppress

from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from supportbot import audit
from supportbot.database import Database
from supportbot.errors import UserError
from supportbot.settings import Settings, explain
from supportbot.tables import ShopRecord

FRESH_SECONDS = 2

log = logging.getLogger(__name__)


def _merged(base: Settings, stored: Mapping[str, str]) -> Settings:
    if not (unset := {name: value for name, value in stored.items() if not getattr(base, name)}):
        return base
    aliases = {name: field.validation_alias or name for name, field in Settings.model_fields.items()}
    return Settings.model_validate({aliases[name]: value for name, value in (dict(base) | unset).items()})


def store(session: Session, base: Settings, changes: Mapping[str, str], actor: str) -> None:
    """An empty value removes a setting."""
    record = session.get_one(ShopRecord, 1, with_for_update=True)
    stored = {name: value for name, value in (record.channels | dict(changes)).items() if value}
    try:
        _merged(base, stored)
    except ValidationError as error:
        raise UserError(explain(error)) from None  # its cause holds the secrets
    if changed := [name for name in changes if stored.get(name) != record.channels.get(name)]:
        record.channels = stored
        audit.record(session, "settings_changed", actor, channels=changed)


class LiveSettings:
    """Follows the dashboard without a restart."""

    def __init__(self, base: Settings, database: Database) -> None:
        self.base, self._database = base, database
        self._held: tuple[Mapping[str, str], Settings] = ({}, base)
        self._stale_at = 0.0

    def current(self) -> Settings:
        if time.monotonic() >= self._stale_at:
            with suppress(DBAPIError):  # the last settings serve until the database is back
                self.refresh()
        return self._held[1]

    def refresh(self) -> None:
        with self._database.reading() as session:
            stored = session.scalar(select(ShopRecord.channels)) or {}
        if stored != self._held[0]:
            try:
                self._held = (stored, _merged(self.base, stored))
            except ValidationError as error:
                log.error("The dashboard's channel settings clash with the environment's. %s", explain(error))
                self._held = (stored, self.base)
        self._stale_at = time.monotonic() + FRESH_SECONDS
