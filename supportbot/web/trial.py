"""The try-it page: staff play a customer, through the live pipeline."""

import secrets

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from channels.messages import TRIAL_CHANNEL, Inbound
from supportbot.errors import UserError
from supportbot.knowledge.values.phones import parse_phones
from supportbot.models.files import fallback_notice, pair_names
from supportbot.tables import Identity, Ticket
from supportbot.translation import N_, _
from supportbot.web.services import services
from supportbot.web.sign_in import require_staff
from supportbot.web.ticket import conversation

BURST_SECONDS = 0.5
LONGEST_MESSAGE = 4_096  # as on WhatsApp

pages = Blueprint("trial", __name__, url_prefix="/try")
pages.before_request(require_staff)


def _visitor() -> str:
    return str(session.setdefault("trial", secrets.token_hex(8)))


@pages.get("")
def chat() -> ResponseReturnValue:
    settings = services().settings
    with services().database.reading() as database:
        theirs = select(Ticket).join(Identity, Identity.contact_id == Ticket.contact_id)
        theirs = theirs.where(Identity.kind == TRIAL_CHANNEL, Identity.value == _visitor()).order_by(Ticket.id.desc())
        ticket = database.scalar(theirs.limit(1))
        return render_template(
            "inbox/trial.html",
            **(conversation(database, ticket, as_customer=True) if ticket else {}),
            phone=session.get("trial_phone", ""),
            request_key=secrets.token_hex(12),
            models=pair_names(settings),
            notice=fallback_notice(settings),
        )


@pages.post("")
def send() -> ResponseReturnValue:
    text = request.form.get("text", "").strip()
    if not 0 < len(text) <= LONGEST_MESSAGE:
        raise UserError(_("Write between 1 and {most} characters.", most=f"{LONGEST_MESSAGE:,}"))
    key = request.form.get("request_key", "")[:64] or secrets.token_hex(12)
    inbound = Inbound(
        TRIAL_CHANNEL, key, session.get("trial_phone", ""), ((TRIAL_CHANNEL, _visitor()),), text, N_("Try-it visitor")
    )
    services().receive(inbound, BURST_SECONDS)
    return redirect(url_for("trial.chat"), 303)


@pages.post("/new")
def restart() -> ResponseReturnValue:
    typed = request.form.get("phone", "").strip()
    phones = parse_phones(typed)
    if typed and not phones:
        raise UserError(_("That is not a phone number. Type it like 012-000 0109."))
    session.update(trial=secrets.token_hex(8), trial_phone=phones[0] if phones else "")
    return redirect(url_for("trial.chat"), 303)
