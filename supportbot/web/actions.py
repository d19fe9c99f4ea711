"""What staff can do to a ticket, from the inbox or the API."""

from supportbot.pipeline.queue import wake
from supportbot.tables import Staff
from supportbot.tickets import outbox, states
from supportbot.web.services import services

ACTIONS = "any(takeover, reply, template, again, handback, resolve)"
CHANGES = {"takeover": states.take_over, "handback": states.hand_back, "resolve": states.resolve}


def act(
    action: str, ticket_id: int, staff: Staff, text: str = "", request_key: str | None = None, message_id: int = 0
) -> None:
    with services().database.writing() as session:
        ticket = states.lock(session, ticket_id)
        if action == "reply":
            outbox.staff_reply(session, ticket, staff, text, request_key)
        elif action == "template":
            template = services().settings.template_for(ticket.facts.get("language"))
            outbox.send_template(session, ticket, staff, template, text)
        elif action == "again":
            outbox.send_again(session, ticket, staff, message_id)
        else:
            CHANGES[action](session, ticket, staff)
    if action not in CHANGES:
        wake(services().celery, "send", ticket_id)
