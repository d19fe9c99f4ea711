"""Keeps the mailbox's OAuth tokens in the database, where every worker shares them."""

from collections.abc import Callable

from channels.mail.oauth import EARLY_SECONDS, OAuthClient, Tokens
from channels.messages import ChannelError
from kvtransfer.files import fingerprint
from supportbot import clock
from supportbot.connections import progress
from supportbot.database import Database
from supportbot.settings import Settings


class MailSignIn:
    def __init__(self, settings: Settings, database: Database) -> None:
        secret, self._given = settings.oauth_client_secret.get_secret_value(), settings.oauth_refresh_token
        self._client, self._database = OAuthClient(settings.oauth_token_url, settings.oauth_client_id, secret), database
        # A new token in the settings replaces whatever grew from the old one.
        self._name = f"oauth {fingerprint(settings.oauth_client_id, self._given.get_secret_value())}"

    def sign_in(self, show: Callable[[str, str], None]) -> None:
        self._keep(self._client.sign_in(show))

    def access_token(self) -> str:
        kept = progress.ensure(self._database, self._name).state
        if kept and clock.now().timestamp() < kept["expires"] - EARLY_SECONDS:
            return str(kept["access"])
        if not (refresh_token := kept.get("refresh") or self._given.get_secret_value()):
            raise ChannelError(
                "Nobody has signed in to the mailbox. Do so under Settings, or run: supportbot mail sign-in"
            )
        return self._keep(self._client.refresh(refresh_token))

    def _keep(self, tokens: Tokens) -> str:
        progress.ensure(self._database, self._name)
        expires = clock.now().timestamp() + tokens.seconds
        with self._database.writing() as session:
            state = {"access": tokens.access, "refresh": tokens.refresh, "expires": expires}
            progress.locked(session, self._name).state = state
        return tokens.access
