"""Which topics the bot answers by itself, and the switch that stops it."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from supportbot.labels import TOPICS
from supportbot.preferences import Caution, Mode, change_preferences
from supportbot.reports.caution import tallies
from supportbot.tickets.suggestions import draft_counts
from supportbot.translation import N_, _
from supportbot.web.forms import field, save
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

MODES = {Mode.AUTOMATIC: N_("Automatic"), Mode.DRAFT: N_("Draft for approval"), Mode.PERSON: N_("Always a person")}
CAUTIONS = {
    Caution.CAREFUL: (N_("Careful."), N_("It answers only when it is quite sure, and staff get the rest.")),
    Caution.HELPFUL: (N_("Helpful."), N_("It answers more by itself, and is wrong more often.")),
}
ADVICE = {
    "caution": N_("Choose careful or helpful."),
    "unclaimed_minutes": N_("The wait before the owner is told is from 1 to 10,000 minutes."),
    "idle_days": N_("A ticket can be idle for 2 to 90 days before it is closed."),
}

pages = Blueprint("rules", __name__, url_prefix="/setup/rules")
pages.before_request(require_owner)


@pages.get("")
def show() -> str:
    with services().database.reading() as session:
        counts = {"drafts": draft_counts(session), "tallies": tallies(session)}
        return render_template("setup/rules.html", topics=TOPICS, modes=MODES, cautions=CAUTIONS, **counts)


@pages.post("")
def change() -> ResponseReturnValue:
    def change(session: Session) -> None:
        modes = {topic: field(topic) for topic in TOPICS if field(topic) not in ("", Mode.AUTOMATIC)}
        change_preferences(session, me().username, modes=modes, **{name: field(name) for name in ADVICE if field(name)})

    return save(change, show, "rules.show", advice=ADVICE)


@pages.post("/<any(stop, start):action>")
def switch(action: str) -> ResponseReturnValue:
    def change(session: Session) -> None:
        change_preferences(session, me().username, is_stopped=action == "stop")

    return save(change, show, "rules.show", done=_("The bot is answering again.") if action == "start" else "")
