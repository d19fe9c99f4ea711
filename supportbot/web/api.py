"""Tickets for other systems. Each request carries a staff username and password, by HTTP Basic."""

from flask import Blueprint, abort, g, request
from flask.typing import ResponseReturnValue

from supportbot import accounts
from supportbot.tables import State
from supportbot.tickets import views
from supportbot.web.actions import ACTIONS, act
from supportbot.web.services import WRONG_PASSWORDS, limiter, services

LARGEST_BODY = 128 * 2**10

pages = Blueprint("api", __name__, url_prefix="/api")
limiter.shared_limit(WRONG_PASSWORDS, "api", deduct_when=lambda response: response.status_code == 401)(pages)


@pages.before_request
def require_password() -> None:
    request.max_content_length = LARGEST_BODY
    given = request.authorization
    with services().database.reading() as session:
        g.staff = given and accounts.authenticate(session, given.username or "", given.password or "")
    if not g.staff:
        # With no WWW-Authenticate header, a browser never remembers the password and lends it to another site.
        abort(401, "Send a staff username and password by HTTP Basic authentication.")


@pages.get("/tickets")
def tickets() -> ResponseReturnValue:
    state = request.args.get("state")
    if state not in (None, "open", *State):
        abort(400, f"state must be open or one of: {', '.join(State)}.")
    with services().database.reading() as session:
        return {
            "tickets": [
                views.ticket_json(t) for t in views.list_tickets(session, state, request.args.get("page", 1, type=int))
            ]
        }


@pages.get("/tickets/<int:ticket_id>")
def ticket(ticket_id: int) -> ResponseReturnValue:
    with services().database.reading() as session:
        found = views.get_ticket(session, ticket_id)
        return views.ticket_json(found) | {
            "messages": [views.message_json(m) for m in views.messages_of(session, found)]
        }


@pages.post(f"/tickets/<int:ticket_id>/<{ACTIONS}:action>")
def change(ticket_id: int, action: str) -> ResponseReturnValue:
    try:
        body = request.get_json(silent=True)
    except RecursionError:
        body = None
    text, message_id = (body.get(name) if isinstance(body, dict) else None for name in ("text", "message"))
    if action == "again" and not isinstance(message_id, int):
        abort(400, 'Send JSON such as {"message": 12}.')
    if (action == "reply" or text) and not isinstance(text, str):
        abort(400, 'Send JSON such as {"text": "Your order is ready."}.')
    act(action, ticket_id, g.staff, text or "", request.headers.get("Idempotency-Key"), message_id or 0)
    return ticket(ticket_id)
