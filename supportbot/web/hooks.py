"""What other machines call without signing in: Twilio's webhook and the health check."""

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from channels import whatsapp
from supportbot.web.services import services

LARGEST_WEBHOOK = 256 * 2**10

pages = Blueprint("hooks", __name__)


@pages.post("/hooks/twilio")
def twilio() -> ResponseReturnValue:
    request.max_content_length = LARGEST_WEBHOOK
    settings = services().settings
    # Twilio signed the public address, and Flask's own `request.url` decodes parts of the query.
    query = request.query_string.decode("latin-1")
    url = (settings.public_url or request.host_url.rstrip("/")) + request.path + (f"?{query}" if query else "")
    signature = request.headers.get("X-Twilio-Signature", "")
    if not whatsapp.is_signed(settings.twilio_auth_token.get_secret_value(), url, request.form, signature):
        abort(403, "The signature does not match. Check TWILIO_AUTH_TOKEN and SUPPORTBOT_PUBLIC_URL.")
    try:
        inbound = whatsapp.parse_webhook(request.form)
    except whatsapp.MalformedWebhook as error:
        abort(400, str(error))
    if inbound:
        services().receive(inbound, settings.burst_seconds)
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
