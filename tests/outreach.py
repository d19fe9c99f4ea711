"""Runs the sweep and the senders, as the workers would when the shop writes first."""

from supportbot.connections.sending import send_queued
from supportbot.pipeline.sweep import sweep


def write_first(counter):
    """Returns the texts that reached Twilio."""
    before = len(counter.twilio.sent)
    for ticket_id in sweep(counter.database).send:
        send_queued(counter.database, counter.channels, ticket_id)
    return "\n".join(counter.twilio.texts()[before:])
