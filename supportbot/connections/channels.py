"""Builds each channel from the settings."""

from functools import cached_property
from typing import Any

from channels.form import WebForm
from channels.mail.authentication import KNOWN_SERVERS
from channels.mail.channel import Email
from channels.mail.imap import Mailbox
from channels.mail.mime import is_address
from channels.mail.smtp import Postbox
from channels.messages import EMAIL, TRIAL_CHANNEL, Channel, ChannelError, Finding, Inbound, Outbound, Unreadable
from channels.whatsapp.channel import WhatsApp
from supportbot.connections.mail_sign_in import MailSignIn
from supportbot.database import Database
from supportbot.knowledge import library
from supportbot.knowledge.shop import Shop
from supportbot.settings import Settings

NOTICE_PREFIX = "notice-"  # of the Message-ID of a mail to staff, by which a reply to it is known


class _TryIt:
    """The try-it page builds its own messages and reads replies from the database."""

    def parse(self, payload: Any) -> Inbound:
        raise Unreadable("The try-it page has no wire format.")

    def send(self, reply: Outbound) -> str:
        return reply.reference

    def check(self) -> list[Finding]:
        return []


class Channels:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self._database = settings, database

    def named(self, name: str) -> Channel:
        channel = _TryIt() if name == TRIAL_CHANNEL else self.email if name == EMAIL else self.whatsapp
        if channel is None:
            raise ChannelError("Twilio is not set up", "failed")
        return channel

    @cached_property
    def whatsapp(self) -> WhatsApp | None:
        settings = self.settings
        if not settings.twilio_account_sid:
            return None
        account = (settings.twilio_account_sid, settings.twilio_auth_token.get_secret_value())
        return WhatsApp(*account, settings.twilio_whatsapp_from, settings.public_url, settings.twilio_api_url)

    @cached_property
    def shop(self) -> Shop:
        with self._database.reading() as session:
            return library.shop_of(session)

    def has_an_old_shop(self) -> bool:
        """Only mail uses the shop's details, so a sender of WhatsApp replies never has to look."""
        if "shop" not in vars(self):
            return False
        with self._database.reading() as session:
            return library.shop_of(session) != self.shop

    @cached_property
    def own_addresses(self) -> list[str]:
        """The first is the one that mail is sent from."""
        users = [server.user for server in (self.settings.imap, self.settings.smtp) if server]
        return [a.casefold() for a in (self.settings.mail_from, *users, self.shop.email) if is_address(a)]

    @cached_property
    def email(self) -> Email:
        settings, imap, smtp = self.settings, self.settings.imap, self.settings.smtp
        token = MailSignIn(settings, self._database).access_token if settings.oauth_client_id else None
        address = next(iter(self.own_addresses), "")
        # A server that is given a password uses it, so a shop can read by OAuth and send through a relay.
        return Email(
            Mailbox(imap, None if imap.password else token) if imap else None,
            Postbox(smtp, self.shop.name, address, token if smtp.user and not smtp.password else None)
            if smtp
            else None,
            settings.mail_auth_server or (KNOWN_SERVERS.get(imap.host, "") if imap else ""),
        )

    def close(self) -> None:
        if "email" in vars(self) and self.email.mailbox:
            self.email.mailbox.close()

    @property
    def form(self) -> WebForm:
        return WebForm(self.email)
