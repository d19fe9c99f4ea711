"""Email as a channel."""

from channels.mail import quotes
from channels.mail.authentication import is_authentic
from channels.mail.imap import Mailbox
from channels.mail.reading import Mail, digest_of, read_mail
from channels.mail.screening import customer_address
from channels.mail.smtp import Postbox
from channels.messages import EMAIL, ChannelError, Finding, Inbound, Outbound, Unreadable


class Email:
    def __init__(self, mailbox: Mailbox | None, postbox: Postbox | None, auth_server: str = "") -> None:
        self.mailbox, self._postbox, self._auth_server = mailbox, postbox, auth_server

    def parse(self, payload: bytes) -> Inbound:
        return self.inbound(read_mail(payload), digest_of(payload))

    def inbound(self, mail: Mail, digest: str) -> Inbound:
        if not (address := customer_address(mail)):
            raise Unreadable("It has no address to reply to.")
        words, signature = quotes.split_signature(mail.text)
        return Inbound(
            EMAIL,
            digest,
            address,
            (("email", address.casefold()),),
            quotes.unwrapped(words),
            mail.reply_name if mail.reply_to else mail.name,
            mail.attachments,
            # Nobody vouches for a Reply-To.
            is_verified=not mail.reply_to and is_authentic(mail.tree, mail.sender, self._auth_server),
            subject=mail.subject,
            signature=signature,
            reference=mail.message_id,
            references=mail.references,
        )

    def send(self, reply: Outbound) -> str:
        if self._postbox is None:
            raise ChannelError("Outgoing mail is not set up. Set SUPPORTBOT_SMTP_URL", "failed")
        return self._postbox.send(reply)

    def check(self) -> list[Finding]:
        no_imap = Finding("Incoming mail", False, "Set SUPPORTBOT_IMAP_URL, or customers' mail will not be read.")
        no_smtp = Finding("Outgoing mail", False, "Set SUPPORTBOT_SMTP_URL, or no mail can be answered.")
        return [
            *(self.mailbox.check() if self.mailbox else [no_imap]),
            *(self._postbox.check() if self._postbox else [no_smtp]),
        ]
