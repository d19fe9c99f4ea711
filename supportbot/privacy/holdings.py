"""Finds everything that is kept about one customer, and gives them a copy."""

import json
import re
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import IO

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from channels.mail import mime
from channels.mail.reading import read_mail
from channels.mail.smtp import OURS
from channels.messages import Unreadable
from supportbot.errors import NotFound
from supportbot.knowledge import library
from supportbot.knowledge.base import Knowledge
from supportbot.knowledge.model import Record
from supportbot.knowledge.reading import Kind
from supportbot.tables import Contact, Message, StoredMail, Ticket
from supportbot.tickets import contacts, notes, views
from supportbot.translation import _

UNUSED_FILES = ("preview", "waiting", "replaced", "undone")


@dataclass(frozen=True)
class Customer:
    """Someone who is only in the order sheet or in set-aside mail has addresses, but no contact."""

    contacts: Sequence[Contact]
    addresses: set[str]

    @property
    def name(self) -> str:
        return next((contact.name for contact in self.contacts if contact.name), "")

    @property
    def contact_ids(self) -> list[int]:
        return [contact.id for contact in self.contacts]


@dataclass(frozen=True)
class LooseMails:
    """The ids of mails that are in no ticket."""

    own: list[int]  # from the customer or to them
    mentioning: list[int]  # someone else's, such as a supplier's invoice


def customer_of(session: Session, contact: Contact) -> Customer:
    same = contacts.same_person(session, contact)
    return Customer(same, {identity.value for each in same for identity in each.identities})


def customer_at(session: Session, knowledge: Knowledge, address: str) -> Customer:
    """A phone number in any spelling, an email address or a WhatsApp id."""
    if contact := contacts.by_address(session, address):
        return customer_of(session, contact)
    stranger = Customer([], {contacts.spellings_of(address)[-1]} - {""})
    if orders_of(knowledge, stranger) or loose_mails(session, stranger).own or order_sheets(session, stranger):
        return stranger
    raise NotFound(_("No customer has that phone number or email address."))


def orders_of(knowledge: Knowledge, customer: Customer) -> list[Record]:
    return [order for order in knowledge.records if customer.addresses & order.identities]


def order_sheets(session: Session, customer: Customer) -> list[int]:
    """Every version that lists them."""
    sheets = (file for file in library.files(session, "current", *UNUSED_FILES) if Kind.ORDERS in file.kinds)
    return [
        file.id for file in sheets if any(customer.addresses & o.identities for o in library.reading_of(file).records)
    ]


def tickets_of(session: Session, customer: Customer) -> Sequence[Ticket]:
    return session.scalars(select(Ticket).where(Ticket.contact_id.in_(customer.contact_ids)).order_by(Ticket.id)).all()


def loose_mails(session: Session, customer: Customer) -> LooseMails:
    found, addresses = LooseMails([], []), [re.escape(address) for address in customer.addresses if "@" in address]
    if not addresses:
        return found
    named = re.compile(rf"(?<![\w.+-])(?:{'|'.join(addresses)})(?![\w-]|\.\w)", re.IGNORECASE)
    loose = select(StoredMail).where(StoredMail.message_id.is_(None)).options(undefer(StoredMail.raw))
    for mail in session.scalars(loose.execution_options(yield_per=20)):
        if named.search(mail.sender) or named.search(mail.raw.decode("latin-1")):
            (found.own if _is_own(mail, named) else found.mentioning).append(mail.id)
    return found


def _is_own(mail: StoredMail, named: re.Pattern[str]) -> bool:
    head = mime.parse_head(mail.raw)
    parties = ["Reply-To", *(["To"] if mail.is_from_shop or OURS in head else [])]
    if any(named.search(str(party)) for party in (mail.sender, *(head.get(name, "") for name in parties))):
        return True
    try:
        return read_mail(mail.raw).kind == "bounce"  # of a mail to them, which it holds
    except Unreadable:
        return False


def write_copy(session: Session, knowledge: Knowledge, customer: Customer, target: IO[bytes]) -> None:
    """A ZIP of data.json, their files and their mails."""
    tickets = []
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for ticket in tickets_of(session, customer):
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
        in_tickets = select(Message.id).join(Ticket).where(Ticket.contact_id.in_(customer.contact_ids))
        is_theirs = StoredMail.message_id.in_(in_tickets) | StoredMail.id.in_(loose_mails(session, customer).own)
        mails = select(StoredMail.id, StoredMail.raw).where(is_theirs)
        for mail_id, raw in session.execute(mails.execution_options(yield_per=5)):
            archive.writestr(f"mails/{mail_id}.eml", raw)
        identities = [(each.kind, each.value) for contact in customer.contacts for each in contact.identities]
        identities = identities or [("email" if "@" in value else "phone", value) for value in customer.addresses]
        data = {
            "name": customer.name,
            "identities": [{"kind": kind, "value": value} for kind, value in identities],
            "opted_out_at": next((each.opted_out_at for each in customer.contacts if each.opted_out_at), None),
            "orders": [asdict(order) for order in orders_of(knowledge, customer)],
            "tickets": tickets,
        }
        archive.writestr("data.json", json.dumps(data, ensure_ascii=False, indent=2, default=str))
