"""What other machines call without signing in: Twilio's webhook and the health check."""

import io
from datetime import timedelta

from flask import Blueprint, Response, abort, request, send_file
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from channels.messages import WHATSAPP, Unreadable
from channels.whatsapp import webhook
from channels.whatsapp.channel import HOOK_PATH, MEDIA_PATH
from supportbot import clock
from supportbot.tables import Attachment, Message
from supportbot.tickets import statuses
from supportbot.web.services import services

LARGEST_WEBHOOK = 256 * 2**10
FETCHING_TIME = timedelta(hours=1)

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


@pages.get(f"{MEDIA_PATH}/<reference>/<name>")
def outgoing_file(reference: str, name: str) -> ResponseReturnValue:
    """Twilio cannot sign in. So a file that staff send, and no other, is at a secret address while it is being sent."""
    is_leaving = (Message.author == "staff", Message.channel == WHATSAPP, Message.sent_at > clock.now() - FETCHING_TIME)
    with services().database.reading() as session:
        its = select(Attachment).join(Message).where(Message.reference == reference, *is_leaving)
        file = session.scalar(its) or abort(404, "That file is not here.")
        return send_file(
            io.BytesIO(file.content or b""), file.type, as_attachment=True, download_name=file.name or name
        )


@pages.get("/healthz")
def health() -> ResponseReturnValue:
    try:
        with services().database.reading() as session:
            session.execute(select(1))
    except DBAPIError:
        return {"status": "the database cannot be reached"}, 503
    return {"status": "ok"}
