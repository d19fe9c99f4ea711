"""Turns a message into an enquiry, and notes on the ticket what it says about the customer."""

from collections.abc import Sequence
from datetime import datetime

from routing.lexicon import Kind
from routing.quantities import is_quantity
from routing.tokens import Token, has, read
from supportbot.answering import cues
from supportbot.answering.desk import Desk
from supportbot.answering.enquiry import Enquiry, clauses, question_part
from supportbot.answering.facts import Facts, Want
from supportbot.answering.items import find_items, wants_of
from supportbot.answering.offer_reading import read_offers, wants_in
from supportbot.answering.offers import items_of

_HOME = (
    r"live|home|delivery|courier|runner|lorry|area|address|flat|"
    r"(?:i|we) (?:\w+ )?(?:at|from)|my (?:\w+ ){0,2}(?:area|shop|business)"
)
_CARRIED = (
    "price",
    "how much",
    "stock",
    "warranty",
    "total",
    "delivery",
    "courier",
    "install",
    "dismantle",
    "include",
    "open",
    "close",
)


def read_enquiry(
    desk: Desk, text: str, language: str, facts: Facts, earlier: Sequence[str], identities: Sequence[str], now: datetime
) -> Enquiry:
    tokens = _respelled(desk, text, language, read(text, language, desk.names))
    asked = question_part(tokens)
    predictions = desk.classifier.predict_many([text] if asked is tokens else [text, " ".join(t.text for t in asked)])
    prediction = predictions[0].blended_with(predictions[-1])
    enquiry = Enquiry(
        desk,
        text,
        language,
        tokens,
        asked,
        prediction,
        facts,
        earlier,
        identities,
        now.astimezone(desk.knowledge.shop.zone),
        read_offers(desk.catalogue, tokens, facts),
    )
    facts.clues, facts.asks = list(enquiry.offers.state.clues), []
    find_items(enquiry)
    _prefer_the_fuller_reading(enquiry)
    _note_place(enquiry)
    _note_home(enquiry)
    is_fragment = len(tokens) <= 10 and (
        enquiry.items or enquiry.place or (facts.is_asking and len(tokens) <= 4) or any(map(is_quantity, tokens))
    )
    is_new_place = enquiry.place and facts.last_cues == "total" and not has(tokens, f"{cues.PRICE}|how long|can|free")
    if is_fragment and (not has(tokens, cues.ANY) or is_new_place):
        enquiry.carried = read(facts.last_cues)
    if has(asked, "how much (?:the|1|each) month|(?:1|each) month (?:pay |still )?how much") and enquiry.subjects():
        enquiry.carried += read("instalment")
    facts.last_cues = " , ".join(dict.fromkeys(t.gloss for t in enquiry.carried + asked if t.gloss in _CARRIED))
    reading = enquiry.offers
    is_clear = bool(enquiry.items) and all(len(item.numbers) == 1 for item in enquiry.items)
    if reading.is_safe and reading.request.things and (reading.is_in_a_grid or not (is_clear or enquiry.unlisted)):
        facts.attend_to(wants_in(enquiry.offers.state, desk.catalogue))
    elif enquiry.items:
        facts.attend_to(wants_of(enquiry, enquiry.items))
    elif not enquiry.is_long and not enquiry.unlisted:
        _note_quantity(enquiry)
    return enquiry


def _prefer_the_fuller_reading(enquiry: Enquiry) -> None:
    """`find_items` knows no grids, and takes a long list for a story of which only the end matters."""
    items = items_of(enquiry)
    is_longer_list = len(items) > len(enquiry.items) and all(item.quantity for item in items)
    if items and (enquiry.offers.is_in_a_grid or is_longer_list):
        enquiry.items = items
        enquiry.unlisted = [token for token in enquiry.unlisted if not any(token in item.tokens for item in items)]


def _respelled(desk: Desk, text: str, language: str, tokens: list[Token]) -> list[Token]:
    """With typos corrected, if that names a product more exactly. A long message has too many near misses."""
    if len(tokens) > 20 or not any(token.kind is Kind.UNKNOWN for token in tokens):
        return tokens
    respelled = read(desk.index.respell(text), language)

    def narrowest(candidate: list[Token]) -> int:
        return min((len(m.fits) for m in desk.index.find(candidate) if m.is_strong), default=len(desk.products) + 1)

    return respelled if narrowest(respelled) < narrowest(tokens) else tokens


def _note_quantity(enquiry: Enquiry) -> None:
    facts, is_wanted = enquiry.facts, enquiry.says("want|take|buy|order|must|get")
    counts = [t for t in enquiry.tokens if is_quantity(t) and t.text != "one" and (t.kind is Kind.COUNT or is_wanted)]
    if counts:
        facts.quantity = int(counts[-1].value)
        if len(facts.focus) == 1 and is_wanted and counts[-1].unit != "unit":
            facts.attend_to([Want(facts.focus[0].keys, facts.quantity)])


def _note_place(enquiry: Enquiry) -> None:
    tokens, facts = enquiry.tokens, enquiry.facts
    in_names = {id(token) for item in enquiry.items for token in item.tokens}
    for place in enquiry.desk.areas.places_in(tokens):
        nearby = tokens[max(place.position - 5, 0) : place.position + 3]
        if id(tokens[place.position]) in in_names or has(
            tokens[max(place.position - 2, 0) : place.position + 2], "you shop|not"
        ):
            continue
        is_stated = has(nearby, _HOME) or not enquiry.is_long
        if is_stated or not facts.is_place_stated:
            facts.place, facts.is_place_stated = place.name, is_stated
            enquiry.place = place.name


def _note_home(enquiry: Enquiry) -> None:
    facts = enquiry.facts
    for clause in clauses(enquiry.tokens):
        if floors := [token for token in clause if token.unit == "floor"]:
            facts.floor = int(floors[0].value)
        if has(
            clause,
            r"(?:not|without) (?:have )?lift|lift (?:\w+ )?(?:not|" r"without|fault)|(?<!not )(?<!without )stair",
        ):
            facts.has_lift = False
        elif has(clause, "(?:have|with) lift"):
            facts.has_lift = True
    if enquiry.asks(r"pickup (?:and|&|\+) delivery"):  # the shop fetches it from them
        facts.collects = False
    elif enquiry.asks(
        r"pickup|(?:i|self) (?:\w+ )?take self|(?:no need|without|exclude) (?:\w+ )?delivery|take at shop"
    ):
        facts.collects = True
    elif enquiry.asks(cues.DELIVERY):
        facts.collects = False
