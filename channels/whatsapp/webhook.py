"""What Twilio posts to us: customers' messages and delivery receipts."""

import hmac
import re
from collections.abc import Mapping
from dataclasses import dataclass

from twilio.request_validator import RequestValidator

from channels.messages import N_, WHATSAPP, ChannelError, Enclosure, Inbound, Unreadable
from channels.whatsapp.errors import refusal

LONGEST_ID = 200
MOST_ATTACHMENTS = 10
# Twilio's other statuses say nothing that its acceptance did not.
STATUSES = {
    "sent": "sent",
    "delivered": "delivered",
    "partially_delivered": "delivered",
    "read": "read",
    "undelivered": "failed",
    "failed": "failed",
    "canceled": "failed",
}


@dataclass(frozen=True)
class Receipt:
    provider_id: str
    status: str  # sent, delivered, read or failed
    error: ChannelError | None = None

    @classmethod
    def of(cls, provider_id: str, twilio_status: str, error_code: object) -> "Receipt":
        status = STATUSES.get(twilio_status, "sent")
        return cls(provider_id, status, refusal(error_code) if status == "failed" else None)


def is_signed(auth_token: str, url: str, form: Mapping[str, str], signature: str) -> bool:
    """`url` must be the one that Twilio called, with its query string as sent."""
    if not auth_token or not signature.isascii():
        return False
    validator = RequestValidator(auth_token)
    return hmac.compare_digest(validator.compute_signature(url, form), signature) or bool(
        validator.validate(url, form, signature)
    )


def _identifier(form: Mapping[str, str], *names: str) -> str:
    value = next(filter(None, map(form.get, names)), "")
    if len(value) > LONGEST_ID or not value.isprintable():
        raise Unreadable(f"{names[0]} is not an identifier.")
    return value


def parse_receipt(form: Mapping[str, str]) -> Receipt | None:
    """None for a customer's message."""
    status = form.get("MessageStatus") or form.get("SmsStatus") or "received"
    if status in ("received", "receiving"):
        return None
    return Receipt.of(_identifier(form, "MessageSid", "SmsSid"), status, form.get("ErrorCode"))


def dialled(phone: str) -> str:
    """WhatsApp keeps an old extra 1 in Mexican numbers, and leaves the ninth digit out of Brazilian ones."""
    return re.sub(r"^(\+55\d\d)([6-9]\d{7})$", r"\g<1>9\2", re.sub(r"^\+521(\d{10})$", r"+52\1", phone))


def parse_message(form: Mapping[str, str]) -> Inbound:
    provider_id, address = _identifier(form, "MessageSid", "SmsSid"), _identifier(form, "From")
    if not provider_id or not address.removeprefix("whatsapp:"):
        raise Unreadable("MessageSid or From is missing.")
    # A tapped button's Body can be its internal payload.
    text = form.get("ButtonText") or form.get("ListTitle") or form.get("Body", "")
    kind, attachments = form.get("MessageType", ""), _enclosures(form)
    if not text.strip() and not attachments:
        attachments.append(Enclosure(kind or N_("unreadable message")))
    return Inbound(
        WHATSAPP,
        provider_id,
        address,
        _identities(form, address.removeprefix("whatsapp:")),
        text,
        form.get("ProfileName") or form.get("ProfileUsername") or form.get("Username", ""),
        tuple(attachments),
        needs_reply=kind not in ("reaction", "sticker"),
        context="\n".join(filter(None, map(form.get, ("ReferralHeadline", "ReferralBody")))),
        quoted_id=_identifier(form, "OriginalRepliedMessageSid"),
    )


def _identities(form: Mapping[str, str], sender: str) -> tuple[tuple[str, str], ...]:
    values = {sender, _identifier(form, "ExternalUserId").removeprefix("whatsapp:")}
    if not sender.startswith("+") and re.fullmatch(r"[0-9]{8,15}", digits := form.get("WaId", "")):
        values.add(f"+{digits}")
    return tuple(sorted(("phone", dialled(v)) if v.startswith("+") else ("whatsapp_user", v) for v in values if v))


def _enclosures(form: Mapping[str, str]) -> list[Enclosure]:
    found = [
        Enclosure(form.get(f"MediaContentType{n}") or "application/octet-stream", url=form[f"MediaUrl{n}"])
        for n in range(MOST_ATTACHMENTS)
        if form.get(f"MediaUrl{n}")
    ]
    if "Latitude" in form:
        place = map(form.get, ("Label", "Address", "Latitude", "Longitude"))
        found.append(Enclosure(N_("location"), text=", ".join(filter(None, place))))
    if answers := form.get("FlowData"):
        found.append(Enclosure(N_("form"), text=answers))
    return found
