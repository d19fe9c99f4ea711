"""WhatsApp through Twilio."""

import hmac
from collections.abc import Mapping
from datetime import timedelta

import requests
from twilio.base.exceptions import TwilioException
from twilio.http.http_client import TwilioHttpClient
from twilio.request_validator import RequestValidator
from twilio.rest import Client
from urllib3.exceptions import NewConnectionError

from channels.messages import DeliveryError, Inbound

CHANNEL = "whatsapp"
LONGEST_BODY = 1_600
WINDOW = timedelta(hours=24)  # after a customer's last message, free text may be sent for this long
LONGEST_ID = 200
MOST_ATTACHMENTS = 10
TIMEOUT_SECONDS = 15
RETRY_CODES = {20429, 30001, 63009, 63010, 63012, 63017, 63018}


class MalformedWebhook(ValueError):
    pass


def is_signed(auth_token: str, url: str, form: Mapping[str, str], signature: str) -> bool:
    """`url` must be the one that Twilio called, with its query string as sent."""
    if not auth_token or not signature.isascii():
        return False
    validator = RequestValidator(auth_token)
    return hmac.compare_digest(validator.compute_signature(url, form), signature) or bool(
        validator.validate(url, form, signature)
    )


def parse_webhook(form: Mapping[str, str]) -> Inbound | None:
    """None for a delivery receipt, which Twilio may post to the same address."""
    if form.get("MessageStatus", form.get("SmsStatus", "received")) not in ("received", "receiving"):
        return None
    provider_id, address = form.get("MessageSid") or form.get("SmsSid", ""), form.get("From", "")
    user_id = form.get("ExternalUserId", "").removeprefix("whatsapp:")
    sender = address.removeprefix("whatsapp:")
    if (
        not provider_id
        or not sender
        or not all(len(v) <= LONGEST_ID and v.isprintable() for v in (provider_id, address, user_id))
    ):
        raise MalformedWebhook("MessageSid or From is missing or is not an identifier.")
    identities = {("phone" if sender.startswith("+") else "whatsapp_user", sender), ("whatsapp_user", user_id)}
    attachments = [
        {"type": form.get(f"MediaContentType{n}", "file"), "url": form[f"MediaUrl{n}"]}
        for n in range(MOST_ATTACHMENTS)
        if form.get(f"MediaUrl{n}")
    ]
    if "Latitude" in form:
        place = (form.get(field, "") for field in ("Label", "Address", "Latitude", "Longitude"))
        attachments.append({"type": "location", "text": ", ".join(filter(None, place))})
    text = form.get("Body") or form.get("ButtonText", "")
    if not text.strip() and not attachments:
        attachments.append({"type": form.get("MessageType", "unreadable message")})
    return Inbound(
        CHANNEL,
        provider_id,
        address,
        tuple(sorted(identity for identity in identities if identity[1])),
        text,
        form.get("ProfileName", ""),
        tuple(attachments),
        needs_reply=form.get("MessageType") != "reaction",
    )


class TwilioSender:
    def __init__(self, account_sid: str, auth_token: str, sender: str, api_url: str = "") -> None:
        self._client = Client(account_sid, auth_token, http_client=TwilioHttpClient(timeout=TIMEOUT_SECONDS))
        if api_url:
            self._client.api.base_url = api_url.rstrip("/")
        self._sender = f"whatsapp:{sender.removeprefix('whatsapp:')}"

    def send(self, address: str, text: str) -> str:
        try:
            return str(self._client.messages.create(to=address, from_=self._sender, body=text).sid)
        except TwilioException as error:
            status, code = getattr(error, "status", 500), getattr(error, "code", None)
            if status == 429 or code in RETRY_CODES:
                raise DeliveryError("Twilio is busy", "retry") from error
            if status >= 500:
                raise DeliveryError(f"Twilio failed with HTTP {status}", "unknown") from error
            raise DeliveryError(
                f"Twilio refused it (error {code or status}): {getattr(error, 'msg', '')}", "failed"
            ) from error
        except (requests.RequestException, ValueError) as error:
            # Creating a message is not idempotent, so only a request that never left may be repeated.
            cause = getattr(error.args[0], "reason", None) if error.args else None
            if isinstance(error, requests.ConnectTimeout) or isinstance(cause, NewConnectionError):
                raise DeliveryError("Twilio could not be reached", "retry") from error
            raise DeliveryError("Twilio did not answer", "unknown") from error
