"""The owner's view of the language models: which are in use, and how far their handoff has been fitted."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from supportbot.models.files import fallback_notice, pair_names
from supportbot.models.status import read_status
from supportbot.web.services import services
from supportbot.web.sign_in import require_owner

pages = Blueprint("models", __name__, url_prefix="/models")
pages.before_request(require_owner)


@pages.get("")
def overview() -> ResponseReturnValue:
    settings = services().settings
    return render_template(
        "setup/models.html",
        models=pair_names(settings),
        notice=fallback_notice(settings),
        status=read_status(settings),
        settings=settings,
    )
