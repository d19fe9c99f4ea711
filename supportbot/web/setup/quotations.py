"""Whether the bot makes quotations, what it asks for, and the letterhead."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from supportbot.errands import letterhead
from supportbot.errors import UserError
from supportbot.knowledge import library
from supportbot.knowledge.rules.quotations import QuotationRules
from supportbot.knowledge.shop import Shop
from supportbot.translation import N_
from supportbot.web.forms import field, refused, save
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

SWITCHES = ("enabled", "sst_included", "asks_where", "asks_when")
ADVICE = {
    "valid_days": N_("A quotation can be valid for 1 to 365 days."),
    "registration": N_("A registration number has at most 60 characters."),
    "sst_number": N_("A registration number has at most 60 characters."),
    "sst_percent": N_("SST is a percentage from 0 to 15."),
    "terms": N_("The terms can have at most 4,000 characters."),
    "questions": N_("There can be at most 10 questions, of 200 characters each."),
    "valuable_from": N_("Give the value of a lead in ringgit, such as 1000."),
}

pages = Blueprint("quotation_rules", __name__, url_prefix="/setup/quotations")
pages.before_request(require_owner)


@pages.get("")
def show() -> str:
    with services().database.reading() as session:
        return render_template("setup/quotations.html", has_logo=letterhead.logo_of(session) is not None)


@pages.get("/logo")
def logo() -> Response:
    with services().database.reading() as session:
        return Response(letterhead.logo_of(session) or abort(404), mimetype="image/png")


@pages.post("")
def change() -> ResponseReturnValue:
    file = request.files.get("logo")
    try:
        new_logo = letterhead.as_logo(file.read()) if file and file.filename else None
    except UserError as error:
        return refused(error, show)

    def change(session: Session) -> None:
        questions = (" ".join(line.split()) for line in field("questions").splitlines())
        rules = QuotationRules.model_validate(
            {name: name in request.form for name in SWITCHES}
            | {name: field(name) for name in ("valid_days", "registration", "sst_number")}
            | {
                "sst_percent": field("sst_percent").removesuffix("%") or 0,
                "valuable_from": field("valuable_from").replace(",", ""),
                "terms": field("terms").replace("\r\n", "\n"),
                "questions": list(dict.fromkeys(filter(None, questions))),
            }
        )
        library.save_shop(session, Shop(name=library.shop_of(session).name, quotations=rules), me().username)
        if new_logo or "remove_logo" in request.form:
            letterhead.keep_logo(session, new_logo, me().username)

    return save(change, show, "quotation_rules.show", advice=ADVICE)
