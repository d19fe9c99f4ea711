"""Finds everything that is kept about one customer, and gives them a copy."""

import json
import re
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from typing import IO

from sqlalchemy import select
from sqlalchemy.orm import Session

from supportbot.errors import NotFound
from supportbot.knowledge.base import Knowledge
from supportbot.knowledge.model import Record
from supportbot.knowledge.values.phones import parse_phones
from supportbot.tables import Contact, Identity, Message, StoredMail, Ticket
from supportbot.tickets import notes, views
from supportbot.translation import _


def contact_by_address(session: Session, address: str) -> Contact:
    """A phone number in any spelling, an email address or a WhatsApp id."""
    address = address.strip().removeprefix("whatsapp:")
    values = [address, address.casefold(), *([] if "@" in address else parse_phones(address))]
    if contact := session.scalar(select(Contact).join(Identity).where(Identity.value.in_(values))):
        return contact
    raise NotFound(_("No customer has that phone number or email address."))


def orders_of(knowledge: Knowledge, contact: Contact) -> list[Record]:
    known = {identity.value for identity in contact.identities}
    return [order for order in knowledge.records if not known.isdisjoint((*order.phones, *order.emails))]


def tickets_of(session: Session, contact: Contact) -> Sequence[Ticket]:
    return session.scalars(select(Ticket).where(Ticket.contact_id == contact.id).order_by(Ticket.id)).all()


def loose_mails(session: Session, contact: Contact) -> list[int]:
    """Mails in no ticket that name the customer's address: their auto-replies, bounces, and the shop's own answers."""
    addresses = [re.escape(identity.value) for identity in contact.identities if identity.kind == "email"]
    if not addresses:
        return []
    named = re.compile(rf"(?<![\w.+-])(?:{'|'.join(addresses)})(?![\w-]|\.\w)".encode(), re.IGNORECASE)
    loose = select(StoredMail.id, StoredMail.raw).where(StoredMail.message_id.is_(None)).execution_options(yield_per=20)
    return [mail_id for mail_id, raw in session.execute(loose) if named.search(raw)]


def write_copy(session: Session, knowledge: Knowledge, contact: Contact, target: IO[bytes]) -> None:
    """A ZIP of data.json, their files and their mails."""
    tickets = []
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for ticket in tickets_of(session, contact):
            messages = views.messages_of(session, ticket)
            for file in (file for message in messages for file in message.attachments if file.size):
                name = re.sub(r"[^\w.-]", "_", file.name or file.type.replace("/", "."))[-80:]
                archive.writestr(f"files/{file.id}-{name}", file.content or b"")
                session.expire(file, ["content"])
            written = [
                {"at": note.created_at.isoformat(), "text": note.text} for note in notes.notes_of(session, ticket)
            ]
            said = [
                views.message_json(message) | {"signature": message.signature, "context": message.context}
                for message in messages
            ]
            tickets.append(views.ticket_json(ticket) | {"facts": ticket.facts, "messages": said, "notes": written})
        theirs = select(StoredMail.id, StoredMail.raw).join(Message).join(Ticket).where(Ticket.contact_id == contact.id)
        for mail_id, raw in session.execute(theirs.execution_options(yield_per=5)):
            archive.writestr(f"mails/{mail_id}.eml", raw)
        data = {
            "name": contact.name,
            "identities": [{"kind": identity.kind, "value": identity.value} for identity in contact.identities],
            "opted_out_at": contact.opted_out_at,
            "orders": [asdict(order) for order in orders_of(knowledge, contact)],
            "tickets": tickets,
        }
        archive.writestr("data.json", json.dumps(data, ensure_ascii=False, indent=2, default=str))
