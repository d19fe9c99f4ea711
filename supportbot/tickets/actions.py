"""What staff can do to a ticket, from the inbox or the API."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from channels.messages import WHATSAPP
from supportbot import accounts
from supportbot.database import Database
from supportbot.errors import UserError
from supportbot.settings import Settings
from supportbot.tables import Message, Staff, Ticket
from supportbot.tickets import notes, outbox, states, templates, uploads
from supportbot.translation import _

NAMES = ("takeover", "assign", "reply", "note", "template", "again", "withdraw", "handback", "resolve")
SENDING = ("reply", "template", "again")
PATIENCE_SECONDS = 5
LONGEST_KEY = 200


@dataclass(frozen=True)
class Details:
    text: str = ""
    request_key: str | None = None
    message_id: int = 0
    suggestion_id: int = 0
    username: str = ""
    template: str = ""
    files: Sequence[tuple[str, bytes]] = ()
    then_hand_back: bool = False


@contextmanager
def _between_bot_replies(database: Database, ticket_id: int) -> Iterator[tuple[Session, Ticket]]:
    """Locks the ticket once no reply of the bot's is on its way out, so that none can leave after a takeover."""
    is_leaving = (Message.ticket_id == ticket_id, Message.author == "bot", Message.status == "sending")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with database.writing() as session:
            ticket = states.lock(session, ticket_id)
            if time.monotonic() > deadline or not session.scalar(select(Message.id).where(*is_leaving).limit(1)):
                yield session, ticket
                return
        time.sleep(0.02)


def act(database: Database, settings: Settings, action: str, ticket_id: int, staff: Staff, given: Details) -> None:
    if len(given.request_key or "") > LONGEST_KEY:
        raise UserError(f"An idempotency key has at most {LONGEST_KEY} characters.")
    with _between_bot_replies(database, ticket_id) as (session, ticket):
        match action:
            case "reply":
                _reply(session, settings, ticket, staff, given)
            case "note":
                notes.add_note(session, ticket, staff, given.text, given.request_key or None)
            case "template":
                template = templates.chosen(session, settings, ticket, given.template)
                outbox.send_template(session, ticket, staff, template, given.text)
            case "again":
                outbox.send_again(session, ticket, staff, given.message_id)
            case "withdraw":
                outbox.withdraw(session, ticket, staff, given.message_id)
            case "assign":
                colleague = accounts.find(session, given.username)
                if colleague is None or not colleague.is_active:
                    raise UserError(_("Choose a member of staff."))
                states.take_over(session, ticket, colleague, assigned_by=staff)
            case "takeover":
                states.take_over(session, ticket, staff)
            case "handback":
                states.hand_back(session, ticket, staff)
            case "resolve":
                states.resolve(session, ticket, staff)


def _reply(session: Session, settings: Settings, ticket: Ticket, staff: Staff, given: Details) -> None:
    if len(given.files) > uploads.MOST_FILES:
        raise UserError(_("A reply can have at most {most} files.", most=uploads.MOST_FILES))
    if given.files and ticket.channel == WHATSAPP and not settings.public_url:
        raise UserError(_("WhatsApp fetches files from the shop's public address, which the owner has not set."))
    files = [uploads.checked_upload(name, content, ticket.channel) for name, content in given.files]
    if outbox.already_sent(session, ticket, given.request_key):
        return
    outbox.staff_reply(session, ticket, staff, given.text, given.request_key, files, given.suggestion_id)
    if given.then_hand_back:
        states.hand_back(session, ticket, staff)
