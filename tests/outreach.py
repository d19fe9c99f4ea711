"""Runs the sweep and the senders, as the workers would when the shop writes first."""

from hashlib import md5
from secrets import token_hex

from supportbot.connections.sending import send_queued
from supportbot.pipeline.sweep import sweep
from supportbot.tables import Errand
from supportbot.tickets.contacts import contact_for
from tests.shops import inbound


def write_first(counter):
    """Returns the texts that reached Twilio."""
    before = len(counter.twilio.sent)
    for ticket_id in sweep(counter.database).send:
        send_queued(counter.database, counter.channels, ticket_id)
    return "\n".join(counter.twilio.texts()[before:])


def template(purpose, text, language="en"):
    return {"purpose": purpose, "language": language, "sid": "HX" + md5(text.encode()).hexdigest(), "text": text}


def entered(session, kind, state, phone, **columns):
    """An errand whose customer has never written, as staff enter one."""
    contact = contact_for(session, inbound("", phone, name="Siti"))
    errand = Errand(kind=kind, state=state, token=token_hex(), created_by="aina", contact_id=contact.id, **columns)
    session.add(errand)
    session.flush()
    return errand
