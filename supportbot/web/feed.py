"""The calendar feed. A calendar app cannot sign in, so the address is the secret."""

from flask import Blueprint, Response, abort, request

from supportbot.errands import feed
from supportbot.web.services import services

pages = Blueprint("feed", __name__)


@pages.get("/feeds/<secret>/bookings.ics")
def bookings(secret: str) -> Response:
    with services().database.reading() as session:
        if not feed.is_opened_by(session, secret):
            abort(404)
        content = feed.ics(session, request.args.get("with", ""), services().settings.public_url)
    return Response(content, mimetype="text/calendar")
