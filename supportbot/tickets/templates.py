"""The approved WhatsApp templates that staff can choose from."""

from sqlalchemy.orm import Session

from supportbot.errors import UserError
from supportbot.preferences import Template, preferences_of
from supportbot.settings import Settings
from supportbot.tables import Ticket
from supportbot.translation import _


def available(session: Session, settings: Settings, language: str | None = None) -> list[Template]:
    """Those in the customer's language come first."""
    entries = [entry.strip().rpartition("=") for entry in settings.whatsapp_template.split(",") if entry.strip()]
    from_settings = [Template(sid=sid, name=_("Follow-up"), language=named) for named, _sign, sid in entries]
    return sorted([*preferences_of(session).templates, *from_settings], key=lambda t: t.language != language)


def chosen(session: Session, settings: Settings, ticket: Ticket, sid: str) -> Template:
    for template in available(session, settings, ticket.facts.get("language")):
        if sid in ("", template.sid):
            return template
    raise UserError(_("This needs an approved WhatsApp template. The owner can add one under Settings."))
