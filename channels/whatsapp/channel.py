"""What we ask of Twilio."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

import requests
from twilio.base.exceptions import TwilioException
from twilio.http.http_client import TwilioHttpClient
from twilio.request_validator import RequestValidator
from twilio.rest import Client
from urllib3.exceptions import NewConnectionError

from channels.messages import N_, ChannelError, Enclosure, Finding, Inbound, Outbound, Setting
from channels.whatsapp import media, webhook
from channels.whatsapp.errors import BAD_NUMBER, refusal

API, MESSAGING = "https://api.twilio.com", "https://messaging.twilio.com"
HOOK_PATH, MEDIA_PATH = "/hooks/twilio", "/hooks/media"
TIMEOUT_SECONDS, TYPING_SECONDS = 15, 3
RECENT_REPLIES = 50
SANDBOX = "whatsapp:+14155238886"  # shared by all accounts, so it is not among the senders of any
NUMBER = N_("WhatsApp number")


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except TwilioException as error:
        # A failed listing raises the bare class, with the response as its second argument.
        status = getattr(error, "status", None) or getattr(error.args[-1] if error.args else None, "status_code", 500)
        code = getattr(error, "code", None) or {401: 20003, 429: 20429}.get(status)
        if status >= 500:
            raise ChannelError(f"Twilio failed with HTTP {status}", "unknown") from error
        raise refusal(20429 if status == 429 else code) from error
    except (requests.RequestException, ValueError) as error:
        # Creating a message is not idempotent, so only a request that never left may be repeated.
        cause = getattr(error.args[0], "reason", None) if error.args else None
        if isinstance(error, requests.ConnectTimeout) or isinstance(cause, NewConnectionError):
            raise ChannelError("Twilio could not be reached. Check the network", "retry") from error
        raise ChannelError("Twilio did not answer", "unknown") from error


class WhatsApp:
    def __init__(self, account_sid: str, auth_token: str, sender: str, public_url: str = "", api_url: str = "") -> None:
        self._credentials = (account_sid, auth_token)
        self._client = Client(account_sid, auth_token, http_client=TwilioHttpClient(timeout=TIMEOUT_SECONDS))
        self._client.region = self._client.edge = None  # the library would rewrite the host from the environment
        self._client.api.base_url = api_url or API
        self._client.messaging.base_url = api_url or MESSAGING
        self._account_url = f"{api_url or API}/2010-04-01/Accounts/{account_sid}"
        self._typing_url = f"{api_url or MESSAGING}/v2/Indicators/Typing.json"
        self._sender = f"whatsapp:{sender.removeprefix('whatsapp:')}"
        self._public_url, self._hook_url = public_url, public_url and public_url + HOOK_PATH

    def parse(self, payload: Mapping[str, str]) -> Inbound:
        return webhook.parse_message(payload)

    def send(self, reply: Outbound) -> str:
        fields: dict[str, Any] = {"body": reply.text}
        if reply.attachments:
            # Twilio fetches the file, and WhatsApp names it after the last part of the address.
            name = re.sub(r"[^\w.-]", "_", reply.attachments[0].name, flags=re.ASCII).strip(".") or "file"
            fields = {"media_url": [f"{self._public_url}{MEDIA_PATH}/{reply.reference}/{name}"]}
        if reply.template:
            # Twilio would fill a variable that is left out with the template's sample.
            variables = {"1": reply.name} if reply.variables is None else reply.variables
            fields = {"content_sid": reply.template, "content_variables": json.dumps(variables)}
        if self._hook_url:
            # A receipt can come before we have stored Twilio's id.
            fields["status_callback"] = f"{self._hook_url}?reply={reply.reference}&attempt={reply.attempt}"
        with _translated():
            provider_id = self._client.messages.create(to=reply.address, from_=self._sender, **fields).sid
        if not provider_id:
            raise ChannelError("Twilio's answer named no message", "unknown")
        return str(provider_id)

    def find_sent(self, reply: Outbound, since: datetime) -> list[webhook.Receipt]:
        """Messages in Twilio's log that may be this reply, oldest first."""
        with _translated():
            # No date filter: it goes by the time of sending, which a queued message lacks.
            listed = self._client.messages.list(to=reply.address, from_=self._sender, limit=RECENT_REPLIES)
        return [
            webhook.Receipt.of(message.sid, message.status, message.error_code)
            for message in reversed(listed)
            if (message.date_created or since) >= since
            and (reply.template or (message.body or "").split() == reply.text.split())
        ]

    def received_since(self, since: datetime) -> list[Inbound]:
        """From Twilio's log, oldest first. They lack a webhook's profile, button and location fields."""
        with _translated():
            return [self._from_log(m) for m in self._log(since, to=self._sender) if m.direction == "inbound"]

    def failures_since(self, since: datetime) -> list[webhook.Receipt]:
        """Twilio does not repeat a receipt that we missed."""
        with _translated():
            receipts = [webhook.Receipt.of(m.sid, m.status, m.error_code) for m in self._log(since, from_=self._sender)]
        return [receipt for receipt in receipts if receipt.error]

    def _log(self, since: datetime, **party: str) -> list[Any]:
        # The filter may round to whole days. The newest come first.
        listed = self._client.messages.stream(date_sent_after=since - timedelta(days=1), **party)
        return list(takewhile(lambda message: (message.date_sent or message.date_created) >= since, listed))[::-1]

    def _from_log(self, message: Any) -> Inbound:
        inbound = self.parse({"MessageSid": message.sid, "From": message.from_, "Body": message.body or ""})
        files = [
            Enclosure(file.content_type, url=f"{self._account_url}/Messages/{message.sid}/Media/{file.sid}")
            for file in (self._client.messages(message.sid).media.list() if int(message.num_media or 0) else ())
        ]
        return replace(inbound, sent_at=message.date_created, attachments=tuple(files) or inbound.attachments)

    def download(self, url: str) -> bytes:
        return media.download(url, self._account_url, self._credentials)

    def show_typing(self, provider_id: str) -> None:
        """For 25 seconds, and it marks that message read. A failure costs nothing."""
        with suppress(requests.RequestException):
            form = {"channel": "whatsapp", "messageId": provider_id}
            requests.post(self._typing_url, data=form, auth=self._credentials, timeout=TYPING_SECONDS)

    def check(self) -> list[Finding]:
        return [*self.check_account(), self.check_webhook()]

    def check_webhook(self) -> Finding:
        if fault := self._hook_fault():
            return Finding("Webhook", False, fault, Setting.PUBLIC_URL)
        return Finding("Webhook", True, f"A signed request reached {self._hook_url}.")

    def check_account(self) -> list[Finding]:
        try:
            with _translated():
                self._client.messages.list(to=self._sender, limit=1)
        except ChannelError as error:
            return [Finding.of("Twilio", error)]
        return [Finding("Twilio", True, "It accepts the shop's credentials."), self._check_number()]

    def _check_number(self) -> Finding:
        unchecked = Finding(NUMBER, True, "Twilio could not tell us. Send yourself a test message.", is_sure=False)
        try:
            with _translated():
                senders = self._client.messaging.v2.channels_senders.list(channel="whatsapp")
        except ChannelError:
            return unchecked
        status = next((str(sender.status) for sender in senders if sender.sender_id == self._sender), None)
        if status is None:
            return (
                unchecked
                if self._sender == SANDBOX
                else Finding(NUMBER, False, f"{BAD_NUMBER}.", Setting.WHATSAPP_NUMBER)
            )
        if not status.startswith("ONLINE"):
            return Finding(NUMBER, False, f"Twilio lists it as {status}. Finish its registration in Twilio's console.")
        return Finding(NUMBER, True, "Twilio has it online.")

    def _hook_fault(self) -> str | None:
        """Posts a receipt for no message, as Twilio would."""
        if not self._hook_url:
            return N_("The shop has no public address for Twilio to call. Without it, no receipts come.")
        form = {"MessageSid": "connection-test", "MessageStatus": "sent"}
        signed = {"X-Twilio-Signature": RequestValidator(self._credentials[1]).compute_signature(self._hook_url, form)}
        try:
            answer = requests.post(self._hook_url, form, headers=signed, timeout=TIMEOUT_SECONDS, allow_redirects=False)
        except requests.exceptions.SSLError:
            return N_(f"The certificate of {self._hook_url} is not trusted. Twilio refuses self-signed ones.")
        except requests.RequestException:
            return N_(f"{self._hook_url} cannot be reached. Start the server and the proxy in front of it.")
        if answer.is_redirect:
            return N_("The address redirects, which loses Twilio's form. Use the final address.")
        if answer.status_code == 403:
            return N_("The signature was refused. Restart the server with these settings, and check the proxy.")
        is_ours = answer.text == "<Response/>"
        return None if is_ours else N_(f"Something else answers there (HTTP {answer.status_code}).")
