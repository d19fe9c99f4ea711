"""OAuth2 for a mailbox: a first sign-in by a code typed on any device, and fresh access tokens after that."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import requests

from channels.mail.servers import TIMEOUT_SECONDS
from channels.messages import ChannelError, Setting

MICROSOFT_SCOPE = "https://outlook.office.com/IMAP.AccessAsUser.All https://outlook.office.com/SMTP.Send offline_access"
EARLY_SECONDS = 120  # a token is replaced this long before it expires


@dataclass(frozen=True)
class Tokens:
    access: str = field(repr=False)
    refresh: str = field(repr=False)
    seconds: float


@dataclass(frozen=True)
class OAuthClient:
    token_url: str
    client_id: str
    client_secret: str = field(default="", repr=False)

    def refresh(self, refresh_token: str) -> Tokens:
        """Microsoft replaces the refresh token each time, so the caller must keep the one that comes back."""
        answer = self._post(self.token_url, grant_type="refresh_token", refresh_token=refresh_token)
        return _tokens(answer, refresh_token)

    def sign_in(self, show: Callable[[str, str], None]) -> Tokens:
        """Microsoft's device flow. `show` gets the address to open and the code to type there."""
        offer = self._post(self.token_url.removesuffix("token") + "devicecode", scope=MICROSOFT_SCOPE)
        if "device_code" not in offer:
            raise _refusal(offer)
        show(offer["verification_uri"], offer["user_code"])
        interval, grant = float(offer.get("interval", 5)), "urn:ietf:params:oauth:grant-type:device_code"
        while True:  # until the server says that the code has expired
            time.sleep(interval)
            answer = self._post(self.token_url, grant_type=grant, device_code=offer["device_code"])
            if answer.get("error") not in ("authorization_pending", "slow_down"):
                return _tokens(answer, "")
            interval += 5 * (answer["error"] == "slow_down")

    def _post(self, url: str, **fields: str) -> dict[str, Any]:
        form = fields | {"client_id": self.client_id, "client_secret": self.client_secret or None}
        try:
            return dict(requests.post(url, form, timeout=TIMEOUT_SECONDS, allow_redirects=False).json())
        except (requests.RequestException, TypeError, ValueError) as error:
            raise ChannelError("The sign-in server did not answer", at_fault=Setting.MAIL_SIGN_IN) from error


def _tokens(answer: dict[str, Any], old_refresh: str) -> Tokens:
    if "access_token" not in answer:
        raise _refusal(answer)
    return Tokens(
        answer["access_token"], answer.get("refresh_token", old_refresh), float(answer.get("expires_in", 600))
    )


def _refusal(answer: dict[str, Any]) -> ChannelError:
    if answer.get("error") in ("invalid_grant", "expired_token"):
        return ChannelError("The mailbox's sign-in has expired or was withdrawn", at_fault=Setting.MAIL_SIGN_IN)
    return ChannelError(f"The sign-in server refused ({answer.get('error')})", at_fault=Setting.MAIL_SIGN_IN)
