"""The shop's public facts from all its current files, with the owner's edits applied and conflicts set aside."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter

from routing.lexicon import Kind
from routing.products import Listing, ProductIndex
from routing.text import sentences
from routing.tokens import read
from supportbot.knowledge.calendar import Calendar
from supportbot.knowledge.records import DeliveryRate, Order, Passage, Product, Reading, Rule, Source, key_of
from supportbot.knowledge.shop import Shop
from supportbot.translation import N_

Edits = Mapping[tuple[str, str], dict[str, Any]]  # by kind ("answer", "added", "rule", "nicknames") and key
ADDED = N_("Added answers")
_RULE = TypeAdapter(Rule)


@dataclass(frozen=True)
class Conflict:
    subject: str
    claims: tuple[tuple[str, Source], ...]
    outcome: str


@dataclass
class Knowledge:
    shop: Shop
    imported: dict[int, datetime]  # by file version
    revision: int = 0
    products: list[Product] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    rates: list[DeliveryRate] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    withheld: list[Passage] = field(default_factory=list)  # they contradict the price list
    all_rules: list[Rule] = field(default_factory=list)
    nicknames: dict[str, list[str]] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)
    index: ProductIndex = field(init=False)
    calendar: Calendar = field(init=False)

    def rules(self, *kinds: str) -> list[Rule]:
        return [rule for rule in self.all_rules if rule.is_on and rule.kind in kinds]


def assemble(shop: Shop, readings: Sequence[Reading], imported: dict[int, datetime], edits: Edits) -> Knowledge:
    """`readings` come oldest first."""
    knowledge = Knowledge(shop, imported)
    knowledge.nicknames = {key: edit["names"] for (kind, key), edit in edits.items() if kind == "nicknames"}
    # A later sheet's rows replace an earlier sheet's for the same order; one order may have several rows.
    orders: dict[str, list[Order]] = {}
    for reading in readings:
        rows = defaultdict(list)
        for order in reading.orders:
            rows[key_of(order.number) if order.number else str(order.source)].append(order)
        orders |= rows
        knowledge.passages += [replace(p, wordings=edits.get(("answer", p.key), {})) for p in reading.passages]
        knowledge.all_rules += [
            _RULE.validate_python(vars(rule) | edits.get(("rule", rule.key), {})) for rule in reading.rules
        ]
    knowledge.orders = [order for rows in orders.values() for order in rows]
    knowledge.passages += [_added(key, edit) for (kind, key), edit in edits.items() if kind == "added"]
    knowledge.calendar = Calendar(shop, knowledge.rules("closed_date", "closed_on_holidays"))
    _add_products(knowledge, [product for reading in readings for product in reading.products])
    _add_rates(knowledge, [rate for reading in readings for rate in reading.rates])
    knowledge.index = ProductIndex([_listing(knowledge, product) for product in knowledge.products])
    _withhold_stale_prose(knowledge)
    _add_prose_prices(knowledge)
    return knowledge


def _added(key: str, edit: dict[str, Any]) -> Passage:
    source = Source(ADDED, f"answer {key[:6]}")
    return Passage(edit["text"], source, edit["question"], wordings=edit["wordings"], is_added=True)


def _listing(knowledge: Knowledge, product: Product) -> Listing:
    details = ", ".join(filter(None, [product.details, product.pack]))
    return Listing(product.title, product.code, details, knowledge.nicknames.get(product.key, ()))


def _add_products(knowledge: Knowledge, products: Sequence[Product]) -> None:
    rows = defaultdict(list)
    for product in products:
        rows[product.key, key_of(product.title)].append(product)
    for twins in rows.values():
        product = twins[-1]
        if len({twin.price for twin in twins}) > 1:
            claims = tuple((f"RM{twin.price}" if twin.price else "no price", twin.source) for twin in twins)
            knowledge.conflicts.append(Conflict(product.title, claims, "Staff quote it until the files agree."))
            product = replace(product, price=None, bulk_price=None, promo_price=None)
        knowledge.products.append(product)


def _add_rates(knowledge: Knowledge, rates: Sequence[DeliveryRate]) -> None:
    rows = defaultdict(list)
    for rate in rates:
        rows[key_of(rate.area, rate.method)].append(rate)
    for twins in rows.values():
        if len({(tuple(charge.amount for charge in twin.charges), twin.free_from) for twin in twins}) == 1:
            knowledge.rates.append(twins[-1])
        else:
            claims = tuple((" / ".join(f"RM{c.amount}" for c in t.charges if c.amount), t.source) for t in twins)
            knowledge.conflicts.append(Conflict(twins[0].area, claims, "Staff quote delivery until the files agree."))
            knowledge.rates.append(replace(twins[-1], charges=()))


def _withhold_stale_prose(knowledge: Knowledge) -> None:
    """The sheet is the source of truth: an answer that gives another price for one of its products is not quoted."""
    for passage in list(knowledge.passages):
        for sentence in sentences(passage.wordings.get("text") or passage.text):
            tokens = read(sentence)
            if not any(token.kind is Kind.MONEY for token in tokens):
                continue
            asked = read(passage.question)
            if not any(t.kind is Kind.NOUN for t in tokens) and any(t.gloss in ("price", "how much") for t in asked):
                tokens = [t for t in asked if t.kind not in (Kind.STOP, Kind.FUNCTION)] + tokens
            for mention in knowledge.index.find(tokens):
                product = knowledge.products[min(mention.fits)]
                words = [
                    t for t in tokens[mention.end :] if t.kind is not Kind.FUNCTION and t.gloss not in ("price", ":")
                ]
                is_other_charge = any(
                    t.kind is Kind.WORD and t.gloss not in ("price", "discount", "sell") for t in tokens
                )
                if not (mention.is_strong and len(mention.fits) == 1 and words and words[0].kind is Kind.MONEY):
                    continue
                if (
                    not is_other_charge
                    and words[0].value not in (product.price, product.promo_price)
                    and passage in knowledge.passages
                ):
                    claims = ((f"RM{product.price}", product.source), (f"RM{words[0].value}", passage.source))
                    knowledge.conflicts.append(
                        Conflict(product.title, claims, "The sheet is quoted and the answer is not.")
                    )
                    knowledge.passages.remove(passage)
                    knowledge.withheld.append(passage)


def _add_prose_prices(knowledge: Knowledge) -> None:
    for rule in knowledge.rules("item_price"):
        tokens = read(rule.applies_to)
        if not any(m.is_strong and m.end == len(tokens) and m.start == 0 for m in knowledge.index.find(tokens)):
            product = Product(rule.applies_to[:1].upper() + rule.applies_to[1:], rule.source, rule.amount or None)
            knowledge.products.append(product)
            knowledge.index.add(_listing(knowledge, product))
