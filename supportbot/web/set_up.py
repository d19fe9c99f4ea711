"""The owner's view of the channels, with a test of each connection."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from channels.messages import WHATSAPP
from supportbot import clock
from supportbot.connections import progress
from supportbot.connections.doctor import examine
from supportbot.knowledge import library
from supportbot.tables import Message
from supportbot.web.services import services
from supportbot.web.sign_in import require_owner

pages = Blueprint("setup", __name__, url_prefix="/setup")
pages.before_request(require_owner)


@pages.route("", methods=["GET", "POST"])
def overview() -> ResponseReturnValue:
    settings, database = services().settings, services().database
    findings = examine(settings, database) if request.method == "POST" else []
    with database.reading() as session:
        now = clock.now().astimezone(library.shop_of(session).zone)
        sent = (Message.channel == WHATSAPP, Message.status.in_(("sent", "delivered", "read")))
        this_month = Message.created_at >= now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        return render_template(
            "setup.html",
            settings=settings,
            findings=findings,
            sources={label: progress.find(session, name) for label, name in progress.names(settings).items()},
            replies_this_month=session.scalar(select(func.count(Message.id)).where(*sent, this_month)),
        )
