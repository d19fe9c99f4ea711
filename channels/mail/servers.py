"""A mail server's address and sign-in, from its URL."""

import ipaddress
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from channels.messages import ChannelError

PORTS = {"imap": 143, "imaps": 993, "smtp": 587, "smtps": 465}
TIMEOUT_SECONDS = 30

AccessToken = Callable[[], str]


@dataclass(frozen=True)
class Server:
    protocol: str  # imap or smtp
    host: str
    port: int
    starts_encrypted: bool
    user: str
    password: str = field(repr=False)
    folder: str

    @classmethod
    def parse(cls, url: str, protocol: str) -> "Server":
        """Errors never repeat the URL, which holds a password."""
        advice = f"use {protocol}s://user:password@host, with any / ? # or % in the password percent-encoded"
        try:
            parts = urlsplit(url.strip())
            port = parts.port
            (parts.hostname or "").encode("idna")
        except ValueError:
            raise ValueError(advice) from None
        if (
            parts.scheme not in (protocol, f"{protocol}s")
            or not parts.hostname
            or "@" in url.partition(parts.netloc)[2]
        ):
            raise ValueError(advice)
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if not all(text.isascii() and text.isprintable() for text in (user, password)):
            raise ValueError("the user name and password must be plain ASCII")
        is_encrypted, folder = parts.scheme.endswith("s"), unquote(parts.path.strip("/")) or "INBOX"
        return cls(protocol, parts.hostname, port or PORTS[parts.scheme], is_encrypted, user, password, folder)

    @property
    def setting(self) -> str:
        return f"SUPPORTBOT_{self.protocol.upper()}_URL"

    def require_loopback(self) -> None:
        """Called when a server offers no encryption."""
        with suppress(ValueError):
            if self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback:
                return
        raise ChannelError(f"{self.host} offers no encryption. Use {self.protocol}s:// in {self.setting}", "failed")

    def unreachable(self, error: Exception) -> ChannelError:
        if isinstance(error, ssl.SSLCertVerificationError):
            return ChannelError(
                f"The certificate of {self.host} is not trusted ({error.verify_message}). "
                f"In {self.setting}, use the host name that the provider gives"
            )
        if isinstance(error, ssl.SSLError):
            return ChannelError(f"Encryption with {self.host} failed. Check the scheme and port in {self.setting}")
        return ChannelError(f"{self.host}:{self.port} cannot be reached. Check {self.setting} and the network")

    def refused_sign_in(self, is_oauth: bool) -> ChannelError:
        if is_oauth:
            advice = f"Check that {self.protocol.upper()} is switched on for the mailbox, and sign in again"
        elif self.host.endswith(("office365.com", "outlook.com")):
            advice = "Microsoft 365 takes no password. Run: supportbot mail sign-in"
        elif self.host.endswith("gmail.com"):
            advice = "Gmail needs an app password, not the account's own"
        else:
            advice = f"Check the user name and password in {self.setting}"
        return ChannelError(f"{self.host} refused the sign-in. {advice}")
