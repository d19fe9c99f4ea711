"""Commands for the channels: test them, sign in to the mailbox, and see how a mail would be read."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from channels.mail import quotes, screening
from channels.mail.mime import LARGEST_MAIL
from channels.mail.reading import read_mail
from channels.mail.signatures import split_signature
from channels.messages import ChannelError, Setting, Unreadable
from supportbot.cli.lines import emit, tell
from supportbot.connections.documents import with_text
from supportbot.connections.mail_sign_in import MailSignIn
from supportbot.connections.stored_settings import LiveSettings
from supportbot.database import open_database
from supportbot.errors import UserError
from supportbot.operations.doctor import examine
from supportbot.settings import load_settings

ADVICE = {
    Setting.PUBLIC_URL: "Check SUPPORTBOT_PUBLIC_URL.",
    Setting.TWILIO_LOGIN: "Check TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN.",
    Setting.WHATSAPP_NUMBER: "Check TWILIO_WHATSAPP_FROM.",
    Setting.IMAP_SERVER: "Check SUPPORTBOT_IMAP_URL and the network.",
    Setting.IMAP_LOGIN: "Check the user name and password in SUPPORTBOT_IMAP_URL.",
    Setting.SMTP_SERVER: "Check SUPPORTBOT_SMTP_URL and the network.",
    Setting.SMTP_LOGIN: "Check the user name and password in SUPPORTBOT_SMTP_URL.",
    Setting.MAIL_FROM: "Check SUPPORTBOT_MAIL_FROM.",
    Setting.MAIL_SIGN_IN: "Check the SUPPORTBOT_OAUTH settings, and run: supportbot mail sign-in",
}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="One JSON object for each test.")
def doctor(as_json: bool) -> None:
    """Test each connection, and say what to mend. It sends nothing to any customer."""
    settings = load_settings()
    findings = examine(settings, open_database(settings))
    for finding in findings:
        detail = f"{finding.detail} {ADVICE[finding.at_fault]}" if finding.at_fault else finding.detail
        if as_json:
            emit(asdict(finding) | {"detail": detail})
        else:
            verdict = "MEND" if not finding.is_ok else "ok  " if finding.is_sure else "?   "
            click.echo(f"{verdict}  {finding.subject}: {detail}")
    if not all(finding.is_ok for finding in findings):
        raise SystemExit(1)


@click.group()
def mail() -> None:
    """The shop's mailbox."""


@mail.command()
def sign_in() -> None:
    """Sign in to a Microsoft 365 mailbox, with a code typed on any device."""
    database = open_database(load_settings())
    settings = LiveSettings(load_settings(), database).current()
    if not settings.oauth_client_id:
        raise UserError("Set SUPPORTBOT_OAUTH_TOKEN_URL and SUPPORTBOT_OAUTH_CLIENT_ID first.")
    try:
        MailSignIn(settings, database).sign_in(
            lambda address, code: tell(f"Open {address}, type {code}, and sign in as the shop's mailbox.")
        )
    except ChannelError as error:
        raise UserError(f"{error}.") from error
    tell("Signed in. Now run: supportbot doctor")


@mail.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
def inspect(files: tuple[Path, ...]) -> None:
    """Print what is understood of each .eml file. One that cannot be read does not stop the rest."""
    faults = []
    for path in files:
        try:
            with path.open("rb") as file:
                emit({"file": str(path)} | _understood(file.read(LARGEST_MAIL + 1)))
        except (OSError, Unreadable) as error:
            faults.append(f"{path} cannot be read. {error.strerror if isinstance(error, OSError) else error}")
    if faults:
        raise UserError("\n".join(faults))


def _understood(raw: bytes) -> dict[str, Any]:
    read = read_mail(raw)
    words, signature = split_signature(read.text)
    return {
        "kind": read.kind,
        "from": read.sender,
        "reply_to": read.reply_to or None,
        "subject": read.subject,
        "text": read.text,
        "enquiry": quotes.unwrapped(words),
        "signature": signature,
        "attachments": [
            {"name": file.name, "type": file.type, "size": len(file.content or b""), "text": file.text}
            for file in with_text(read.attachments, f"{read.subject}\n{read.text}")
        ],
        "set_aside": screening.objection_by_headers(read, ()) or screening.objection_by_words(read),
    }
