"""What the bot knows, and the owner's corrections to it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from routing.text import normalise
from supportbot.errors import UserError
from supportbot.knowledge import edits, library
from supportbot.knowledge.base import Knowledge
from supportbot.knowledge.records import Passage, Product, Rule
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

PRODUCTS_SHOWN = 100
Keyed = TypeVar("Keyed", Product, Passage, Rule)

pages = Blueprint("knowledge", __name__, url_prefix="/knowledge")
pages.before_request(require_owner)


def _knowledge() -> Knowledge:
    with services().database.reading() as session:
        return services().knowledge.current(session)


def _find(rows: Iterable[Keyed], key: str) -> Keyed:
    return next((row for row in rows if row.key == key), None) or abort(404, "That is no longer in the current files.")


def _save(edit: Callable[[Session], None], page: Callable[..., str], key: str) -> ResponseReturnValue:
    try:
        with services().database.writing() as session:
            edit(session)
    except UserError as error:
        return page(error=str(error), editing=key), 400  # with what she typed still in the form
    flash("Saved.")
    return redirect(url_for(f"knowledge.{page.__name__}", q=request.args.get("q")), 303)


@pages.get("")
def overview() -> str:
    settings, knowledge = services().settings, _knowledge()
    with services().database.reading() as session:
        current, refused = library.files(session, "current"), library.files(session, "refused")
    return render_template(
        "knowledge.html",
        files=current,
        refused=refused,
        knowledge=knowledge,
        watch=settings.watch,
    )


@pages.get("/products")
def products(error: str = "", editing: str = "") -> str:
    knowledge, words = _knowledge(), normalise(request.args.get("q", "")).split()
    found = [
        p for p in knowledge.products if not words or all(word in normalise(f"{p.title} {p.code}") for word in words)
    ]
    return render_template(
        "products.html",
        products=found[:PRODUCTS_SHOWN],
        count=len(found),
        nicknames=knowledge.nicknames,
        error=error,
        editing=editing,
    )


@pages.post("/products/<key>")
def edit_product(key: str) -> ResponseReturnValue:
    product = _find(_knowledge().products, key)
    return _save(
        lambda session: edits.set_nicknames(session, product, request.form.get("names", ""), me().username),
        products,
        key,
    )


@pages.get("/answers")
def answers(error: str = "", editing: str = "") -> str:
    knowledge = _knowledge()
    return render_template(
        "answers.html",
        passages=knowledge.withheld + knowledge.passages,
        withheld=knowledge.withheld,
        error=error,
        editing=editing,
    )


@pages.post("/answers/<key>")
def edit_answer(key: str) -> ResponseReturnValue:
    passage = _find(_knowledge().withheld + _knowledge().passages, key)
    return _save(lambda session: edits.edit_answer(session, passage, request.form, me().username), answers, key)


@pages.get("/rules")
def rules(error: str = "", editing: str = "") -> str:
    return render_template("rules.html", rules=_knowledge().all_rules, error=error, editing=editing)


@pages.post("/rules/<key>")
def edit_rule(key: str) -> ResponseReturnValue:
    rule = _find(_knowledge().all_rules, key)
    return _save(
        lambda session: edits.edit_rule(session, rule, request.form, "is_on" in request.form, me().username), rules, key
    )
