"""What other machines call without signing in: Twilio's webhook and the health check."""

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from channels.messages import Unreadable
from channels.whatsapp import webhook
from channels.whatsapp.channel import HOOK_PATH
from supportbot.tickets import statuses
from supportbot.web.services import services

LARGEST_WEBHOOK = 256 * 2**10

pages = Blueprint("hooks", __name__)


@pages.post(HOOK_PATH)
def twilio() -> ResponseReturnValue:
    request.max_content_length = LARGEST_WEBHOOK
    settings = services().settings
    # Twilio signed the public address, and Flask's own `request.url` decodes parts of the query.
    query = request.query_string.decode("latin-1")
    url = (settings.public_url or request.host_url.rstrip("/")) + request.path + (f"?{query}" if query else "")
    signature = request.headers.get("X-Twilio-Signature", "")
    if not webhook.is_signed(settings.twilio_auth_token.get_secret_value(), url, request.form, signature):
        abort(403, "The signature does not match. Check TWILIO_AUTH_TOKEN and SUPPORTBOT_PUBLIC_URL.")
    try:
        if receipt := webhook.parse_receipt(request.form):
            with services().database.writing() as session:
                reference, attempt = request.args.get("reply", ""), request.args.get("attempt", type=int)
                statuses.record_receipt(session, receipt, reference, attempt)
        else:
            services().receive(webhook.parse_message(request.form), settings.burst_seconds)
    except Unreadable as error:
        abort(400, str(error))
    # Any other body would be sent to the customer.
    return Response("<Response/>", mimetype="text/xml")


@pages.get("/healthz")
def health() -> ResponseReturnValue:
    try:
        with services().database.reading() as session:
            session.execute(select(1))
    except DBAPIError:
        return {"status": "the database cannot be reached"}, 503
    return {"status": "ok"}
