"""What staff can do to a ticket, from the inbox or the API."""

from supportbot.pipeline.queue import wake
from supportbot.tables import Staff
from supportbot.tickets import outbox, states
from supportbot.web.services import services

ACTIONS = "any(takeover, reply, handback, resolve)"


def act(action: str, ticket_id: int, staff: Staff, text: str = "", request_key: str | None = None) -> None:
    with services().database.writing() as session:
        ticket = states.lock(session, ticket_id)
        if action == "reply":
            outbox.staff_reply(session, ticket, staff, text, request_key)
        else:
            {"takeover": states.take_over, "handback": states.hand_back, "resolve": states.resolve}[action](
                session, ticket, staff
            )
    if action == "reply":
        wake(services().celery, "send", ticket_id)
