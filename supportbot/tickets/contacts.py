"""Finds the one contact behind a message's identities."""

from sqlalchemy import delete, select, tuple_, update
from sqlalchemy.orm import Session

from channels.messages import WHATSAPP, Inbound
from supportbot import audit
from supportbot.tables import Contact, Identity, State, Ticket


def contact_for(session: Session, inbound: Inbound) -> Contact:
    matches = select(Identity).where(tuple_(Identity.kind, Identity.value).in_(inbound.identities))
    known = list(session.scalars(matches.order_by(Identity.kind)))
    contact = session.get_one(Contact, known[0].contact_id) if known else Contact()
    if inbound.name and (inbound.is_verified or not contact.name):
        contact.name = inbound.name[:200]
    new = set(inbound.identities) - {(identity.kind, identity.value) for identity in known}
    contact.identities += [Identity(kind=kind, value=value) for kind, value in sorted(new)]
    session.add(contact)
    session.flush()
    for other_id in {identity.contact_id for identity in known} - {contact.id}:
        _merge(session, session.get_one(Contact, other_id), contact)
    return contact


def _merge(session: Session, other: Contact, contact: Contact) -> None:
    """One person, who wrote once with a number and once without. The ticket that needs staff most goes on."""
    contact.name, other.name = contact.name or other.name, ""
    contact.opted_out_at = contact.opted_out_at or other.opted_out_at
    theirs = select(Ticket).where(Ticket.contact_id.in_((other.id, contact.id)), Ticket.channel == WHATSAPP)
    tickets = session.scalars(theirs.order_by(Ticket.id).with_for_update(key_share=True)).all()
    rivals = [ticket for ticket in tickets if ticket.state != State.RESOLVED and not ticket.thread]
    rivals.sort(key=lambda ticket: (State.BOT, State.WAITING, State.WITH_STAFF).index(State(ticket.state)))
    for ticket in rivals[:-1]:
        ticket.thread = f"merged-{ticket.id}"  # it stays open, for staff to see
    session.flush()
    for ticket in tickets:
        ticket.contact_id = contact.id
        audit.record(session, "contact_merged", audit.BOT, ticket.id)
    session.execute(update(Identity).where(Identity.contact_id == other.id).values(contact_id=contact.id))


def release_identity(session: Session, kind: str, value: str) -> None:
    """The next message from this identity starts a new contact."""
    session.execute(delete(Identity).where(Identity.kind == kind, Identity.value == value))
