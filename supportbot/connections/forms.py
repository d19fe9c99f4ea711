"""Turns what the owner typed about a channel into settings."""

import re
from collections.abc import Mapping
from urllib.parse import quote, urlsplit

from channels.mail.mime import is_address
from supportbot.errors import UserError
from supportbot.knowledge.values.phones import parse_phones
from supportbot.settings import Settings
from supportbot.translation import _

NO_WHATSAPP = dict.fromkeys(("twilio_account_sid", "twilio_auth_token", "twilio_whatsapp_from"), "")
NO_MAIL = dict.fromkeys(("imap_url", "smtp_url", "mail_from", "oauth_token_url", "oauth_client_id"), "")
SERVERS = {
    "gmail": ("imap.gmail.com", "smtp.gmail.com:465"),
    "microsoft": ("outlook.office365.com", "smtp.office365.com:587"),
}
_SERVER = re.compile(r"[a-z0-9.-]{1,253}(:[0-9]{1,5})?", re.IGNORECASE)


def whatsapp_settings(typed: Mapping[str, str]) -> dict[str, str]:
    """With no token typed, the stored one stays."""
    sid, token, number = (typed.get(name, "").strip() for name in ("sid", "token", "number"))
    if not re.fullmatch(r"AC[0-9a-fA-F]{32}", sid):
        raise UserError(_("The Account SID starts with AC and has 34 characters."))
    if not (phones := parse_phones(number.removeprefix("whatsapp:"))):
        raise UserError(_("That is not a phone number. Type it like 012-000 0109."))
    return {"twilio_account_sid": sid, "twilio_whatsapp_from": phones[0]} | (
        {"twilio_auth_token": token} if token else {}
    )


def mail_settings(typed: Mapping[str, str]) -> dict[str, str]:
    """The password is asked for each time, so that a stored one can never be sent to another server."""
    provider, address, password = typed.get("provider", ""), typed.get("address", "").strip(), typed.get("password", "")
    imap, smtp = SERVERS.get(provider) or (typed.get("imap", "").strip(), typed.get("smtp", "").strip())
    if not is_address(address):
        raise UserError(_("That is not an email address."))
    if not (_SERVER.fullmatch(imap) and _SERVER.fullmatch(smtp)):
        raise UserError(_("Give each server's name, with its port if it has one: mail.example.com:993."))
    found = NO_MAIL | {"mail_from": address}
    if provider == "microsoft":
        tenant, client, password = typed.get("tenant", "").strip(), typed.get("client", "").strip(), ""
        if not all(re.fullmatch(r"[\w.-]{1,100}", part, re.ASCII) for part in (tenant, client)):
            raise UserError(_("Microsoft 365 needs the tenant id and the client id."))
        found["oauth_token_url"] = f"https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token"
        found["oauth_client_id"] = client
    elif not (password := password.replace(" ", "") if provider == "gmail" else password):  # Google shows it in fours
        raise UserError(_("Type the mailbox's password."))
    user = quote(typed.get("user", "").strip() or address, safe="") + (
        f":{quote(password, safe='')}" if password else ""
    )
    return found | {
        "imap_url": f"{'imap' if imap.endswith(':143') else 'imaps'}://{user}@{imap}",
        "smtp_url": f"{'smtps' if smtp.endswith(':465') else 'smtp'}://{user}@{smtp}",
    }


def mail_as_typed(settings: Settings) -> dict[str, str]:
    """What the form would hold for the saved mailbox, except its password."""
    imap, smtp = settings.imap, settings.smtp
    if not (imap and smtp):
        return {}
    provider = next((name for name, (host, _smtp) in SERVERS.items() if host == imap.host), "other")
    return {
        "provider": provider,
        "address": settings.mail_from,
        "user": "" if imap.user == settings.mail_from else imap.user,
        "imap": f"{imap.host}:{imap.port}",
        "smtp": f"{smtp.host}:{smtp.port}",
        "tenant": urlsplit(settings.oauth_token_url).path.strip("/").partition("/")[0],
        "client": settings.oauth_client_id,
    }
