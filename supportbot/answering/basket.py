"""Which products, and how many of each, a request for a total is about."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from routing.lexicon import Kind
from routing.quantities import is_quantity
from routing.tokens import read, terms_of
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.conversation.state import Amount
from supportbot.conversation.totals import LARGEST_QUANTITY, count_of


class NeedsStaff(Exception):
    """A part of a quotation that the files do not settle. The message is the reason that staff see."""


def quantity_of(enquiry: Enquiry, item: Item) -> int:
    """In the units that the price list sells: "5 kg" of a 1 kg bag is 5, and "100 pieces" in packs of 10 is 10."""
    number = item.numbers[0]
    if not (item.amount or item.quantity or count_of(None, enquiry.desk.products[number].offer)):
        raise NeedsStaff("the quantity is unusual")
    if item.amount is None:
        return item.quantity or 1
    wanted = item.amount.value
    if item.amount.kind is Kind.MEASURE:
        product = enquiry.desk.products[number]
        is_loose = product.pack.casefold() == item.amount.unit
        sizes = (
            [Decimal(1)]
            if is_loose
            else [t.value for t in read(f"{product.title} {product.pack}") if t.unit == item.amount.unit]
        )
        if not sizes or not sizes[0] or wanted % sizes[0]:
            raise NeedsStaff("the amount is not a whole number of packs")
        wanted /= sizes[0]
    elif item.amount.unit == "unit":
        pieces = next((t.value for t in read(enquiry.desk.products[number].pack) if t.unit == "unit" and t.value), 1)
        wanted = Decimal(math.ceil(wanted / pieces)) if wanted >= pieces else wanted
    offer = enquiry.desk.products[number].offer
    is_converted = item.amount.kind is Kind.MEASURE or wanted != item.amount.value
    if not is_converted and item.amount.unit != "pack" and count_of(Amount.of(item.amount), offer) != wanted:
        raise NeedsStaff("the quantity is unusual")
    if wanted != int(wanted) or not 0 < wanted <= LARGEST_QUANTITY:
        raise NeedsStaff("the quantity is unusual")
    return int(wanted)


def weight_of(enquiry: Enquiry, items: Sequence[Item]) -> Decimal | None:
    """From the pack sizes in the products' names, or None if one has none."""
    total = Decimal(0)
    for item in items:
        product = enquiry.desk.products[item.numbers[0]]
        # A machine's kilograms are its capacity.
        weights = [
            t.value for t in enquiry.desk.index.names[item.numbers[0]] if t.unit == "kg" and not product.warranty_months
        ]
        if not weights:
            return None
        total += weights[0] * quantity_of(enquiry, item)
    return total


def baskets(enquiry: Enquiry) -> list[list[Item]]:
    """The ways to read the request, the likeliest first."""
    numbers = enquiry.desk.numbers
    known = [
        Item([numbers[w.keys[0]]], None, w.quantity, is_recalled=True)
        for w in enquiry.facts.products
        if w.keys[0] in numbers
    ]
    if enquiry.items:
        before = [item for item in known if all(item.numbers != named.numbers for named in enquiry.items)]
        adds = enquiry.asks("extra|include that|that and|and that|with that|and earlier|earlier") and not enquiry.asks(
            "just"
        )
        readings = [before[-3:] + enquiry.items, enquiry.items] if adds and before else [enquiry.items]
        # "Make it 5 pots" changes one line of the last quotation and keeps the others.
        others = [item for item in before if enquiry.desk.products[item.numbers[0]].key in enquiry.facts.quoted]
        if others and enquiry.carried and not enquiry.asks("just") and len(before) < len(known):
            is_change = all(
                enquiry.desk.products[item.numbers[0]].key in enquiry.facts.quoted for item in enquiry.items
            )
            readings = [others + enquiry.items, enquiry.items] if is_change else readings
    elif enquiry.asks("both") and len(known) > 1:
        readings = [known[-2:]]
    else:
        focus = enquiry.subjects()
        means_all = enquiry.asks("each|they|all thing|take all|want all|all (?:that|this)|[23] (?:thing|unit that)")
        is_singular = enquiry.asks("it|that|this|just|\\d+ unit")
        readings = [focus] if focus else []
        if focus and len(known) > 1 and (described := _described_earlier(enquiry, known)):
            readings = [[item] for item in described]
        elif focus and len(focus) < len(known) <= 4 and (means_all or not enquiry.is_focus_given):
            readings.insert(0 if means_all or not (is_singular or _are_alternatives(enquiry, known)) else 1, known)
    return [_with_loose_quantity(enquiry, items) for items in readings]


def _described_earlier(enquiry: Enquiry, known: Sequence[Item]) -> list[Item]:
    """For "just my mother's one", the products named in the earlier messages that speak of the mother."""
    index, found = enquiry.desk.index, []
    clues = terms_of(t for t in enquiry.asked if t.kind in (Kind.NOUN, Kind.ATTRIBUTE, Kind.UNKNOWN)) & enquiry.topic
    for tokens in enquiry.earlier_tokens if enquiry.asks("just|that|1") else ():
        named = {number for mention in index.find(tokens) if mention.is_strong for number in mention.fits}
        shared = sum(term in clues for token in tokens for term in token.terms)
        found += [(shared, item) for item in known if shared and item.numbers[0] in named]
    ranked = [item for _, item in sorted(found, key=lambda pair: -pair[0])]
    return [item for position, item in enumerate(ranked) if item not in ranked[:position]][:3]


def _are_alternatives(enquiry: Enquiry, items: Sequence[Item]) -> bool:
    """Someone who asked about two fridges wants one of them."""
    index = enquiry.desk.index
    first, *others = (item.numbers[0] for item in items)
    return any(
        first in (kin := index.headed_by(token)) and kin & set(others)
        for token in index.names[first]
        if token.kind is Kind.NOUN
    )


def _with_loose_quantity(enquiry: Enquiry, items: list[Item]) -> list[Item]:
    """ "Take 2" with no product beside it is the quantity of the one product, or of each."""
    used = {id(token) for item in items for token in (item.amount, *item.tokens)}
    # "The 12kg one" counts nothing.
    loose = [
        t for t in enquiry.asked if is_quantity(t) and id(t) not in used and (t.text != "one" or enquiry.asks("1 each"))
    ]
    if not loose and not enquiry.items:
        loose = [t for t in enquiry.asked if t.kind is Kind.MEASURE and t.unit in ("kg", "l")]
    if len(loose) == 1 and not any(item.amount for item in items) and (len(items) == 1 or enquiry.asks("each")):
        return [replace(item, amount=loose[0]) for item in items]
    if len(items) == 1 and not items[0].amount and not items[0].quantity and enquiry.asks("all|total"):
        return [replace(items[0], quantity=enquiry.facts.quantity)]
    return items
