"""The steps from a new install to a bot that answers, and which of them are done."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from channels.messages import TRIAL_CHANNEL
from supportbot import accounts
from supportbot.knowledge import library
from supportbot.preferences import preferences_of
from supportbot.tables import Ticket
from supportbot.tickets import templates
from supportbot.translation import _
from supportbot.web.pages import shop
from supportbot.web.services import services
from supportbot.web.sign_in import require_owner

pages = Blueprint("setup", __name__, url_prefix="/setup")
pages.before_request(require_owner)


@pages.get("")
def overview() -> ResponseReturnValue:
    settings = services().settings
    with services().database.reading() as session:
        has_tried = session.scalar(select(Ticket.id).where(Ticket.channel == TRIAL_CHANNEL).limit(1))
        has_template = templates.available(session, settings) or (settings.smtp and not settings.twilio_account_sid)
        steps = [
            (
                "shop.show",
                _("Shop details and hours"),
                _("So that customers are told when you open."),
                any(shop().hours.values()),
            ),
            (
                "knowledge.overview",
                _("Your files"),
                _("A price list first; then orders, delivery rates and an FAQ."),
                library.files(session, "current"),
            ),
            ("trial.chat", _("A test chat"), _("Ask what your customers ask, and check the prices."), has_tried),
            (
                "channels.show",
                _("WhatsApp or email"),
                _("Customers reach the bot once one is connected."),
                settings.twilio_account_sid or settings.smtp,
            ),
            (
                "channels.show",
                _("A follow-up template"),
                _("WhatsApp needs one for a reply after 24 hours."),
                has_template,
            ),
            (
                "staff.show",
                _("Staff accounts"),
                _("One for each person, with an email address for alerts."),
                len(accounts.active_staff(session)) > 1,
            ),
            (
                "customers.privacy",
                _("How long to keep conversations"),
                _("The PDPA allows no longer than you need them."),
                preferences_of(session).retention_days,
            ),
        ]
    return render_template("setup/overview.html", steps=steps)
