"""What the bot knows, and the owner's corrections to it."""

from collections.abc import Iterable
from typing import TypeVar

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from routing.masking import mask
from routing.text import normalise
from supportbot.knowledge import corrections, edits, library
from supportbot.knowledge.base import Knowledge
from supportbot.knowledge.records import Passage, Product, Rule
from supportbot.tables import Message, row_by_id
from supportbot.translation import _
from supportbot.web.forms import field, save
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

PRODUCTS_SHOWN = 100
Keyed = TypeVar("Keyed", Product, Passage, Rule)

pages = Blueprint("knowledge", __name__, url_prefix="/knowledge")
pages.before_request(require_owner)


@pages.app_template_global()
def corrections_waiting() -> int:
    with services().database.reading() as session:
        return corrections.count_waiting(session)


def _knowledge() -> Knowledge:
    with services().database.reading() as session:
        return services().knowledge.current(session)


def _find(rows: Iterable[Keyed], key: str) -> Keyed:
    return next((row for row in rows if row.key == key), None) or abort(404)


@pages.get("")
def overview() -> str:
    settings, knowledge = services().settings, _knowledge()
    with services().database.reading() as session:
        current, refused = library.files(session, "current"), library.files(session, "refused")
    return render_template(
        "knowledge/files.html", files=current, refused=refused, knowledge=knowledge, watch=settings.watch
    )


@pages.get("/products")
def products() -> str:
    knowledge, words = _knowledge(), normalise(request.args.get("q", "")[:200]).split()
    found = [p for p in knowledge.products if all(word in normalise(f"{p.title} {p.code}") for word in words)]
    return render_template(
        "knowledge/products.html", products=found[:PRODUCTS_SHOWN], count=len(found), nicknames=knowledge.nicknames
    )


@pages.post("/products/<key>")
def edit_product(key: str) -> ResponseReturnValue:
    product, then = _find(_knowledge().products, key), url_for("knowledge.products", q=request.args.get("q"))
    return save(lambda session: edits.set_nicknames(session, product, field("names"), me().username), products, then)


@pages.get("/answers")
def answers() -> str:
    knowledge, asked_id = _knowledge(), request.args.get("asked", 0, type=int)
    with services().database.reading() as session:
        asked = row_by_id(session, Message, asked_id)
        question = mask(asked.words[: edits.LONGEST_QUESTION]) if asked else ""
    passages = knowledge.withheld + sorted(knowledge.passages, key=lambda passage: not passage.is_added)
    return render_template("knowledge/answers.html", passages=passages, withheld=knowledge.withheld, question=question)


@pages.post("/answers")
def add_answer() -> ResponseReturnValue:
    def change(session: Session) -> None:
        edits.add_answer(session, field("question"), field("answer"), me().username)

    return save(change, answers, "knowledge.answers", done=_("The bot now gives this answer."))


@pages.post("/answers/<key>")
def edit_answer(key: str) -> ResponseReturnValue:
    passage = _find(_knowledge().withheld + _knowledge().passages, key)

    def change(session: Session) -> None:
        if passage.is_added and field("remove"):
            edits.remove_added(session, passage, me().username)
        else:
            edits.edit_answer(session, passage, request.form, me().username)

    return save(change, answers, "knowledge.answers")


@pages.get("/rules")
def rules() -> str:
    return render_template("knowledge/charges.html", rules=_knowledge().all_rules)


@pages.post("/rules/<key>")
def edit_rule(key: str) -> ResponseReturnValue:
    rule, is_on = _find(_knowledge().all_rules, key), "is_on" in request.form
    return save(
        lambda session: edits.edit_rule(session, rule, request.form, is_on, me().username), rules, "knowledge.rules"
    )
