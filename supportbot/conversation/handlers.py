"""Looks up what the state asks for. Nothing here sees the customer's text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum, auto

from routing.commands import Ask
from routing.tokens import COUNTERS
from supportbot.conversation.catalogue import Catalogue
from supportbot.conversation.state import Line, State
from supportbot.conversation.totals import Part, Quotation, count_of, parts_of, quotation_of
from supportbot.knowledge.model import Charge, Offer, Price

MOST_LISTED = 4  # offers; among more, one question is sooner read


@dataclass(frozen=True)
class Terms:
    """What a price depends on, besides the offer."""

    day: date
    own_prices: Mapping[str, Price] = field(default_factory=dict)  # of the customer's tier, by an offer's key
    budget: Decimal | None = None
    tax: Charge | None = None  # a percentage that is added to every price


@dataclass(frozen=True)
class Listing:
    offers: Sequence[Offer]


@dataclass(frozen=True)
class Choice:
    among: Sequence[Offer]


@dataclass(frozen=True)
class Difference:
    cheaper: Quotation
    dearer: Quotation


class Unpriced(Enum):
    FOR_STAFF = auto()


Result = Listing | Choice | Quotation | Difference | Unpriced


def resolve(state: State, catalogue: Catalogue, terms: Terms) -> Result:
    lines = [_sold_by_its_unit(line, catalogue) for line in state.lines]
    if Ask.DIFFERENCE in state.asks:
        return _difference(state, catalogue, terms)
    if len(lines) == 1 and (state.asks & {Ask.CHEAPEST, Ask.DEAREST} or terms.budget):
        return _by_price(state, catalogue, terms)
    is_total = Ask.TOTAL in state.asks or any(_is_counted(line) for line in lines)
    widest = max(lines, key=lambda line: len(line.rows))
    if len(widest.rows) > (1 if is_total else MOST_LISTED):
        return Choice(_offers(widest, catalogue))
    if is_total:
        return _quotation([(_offers(line, catalogue)[0], line) for line in lines], terms) or Unpriced.FOR_STAFF
    return Listing([offer for line in lines for offer in _offers(line, catalogue)])


def _is_counted(line: Line) -> bool:
    return line.amount is not None and (line.amount.value != 1 or line.amount.unit not in ("", *COUNTERS))


def _sold_by_its_unit(line: Line, catalogue: Catalogue) -> Line:
    """Someone who wants 40 square feet of banner means the one that is priced by the square foot."""
    rows = frozenset(row for row in line.rows if line.amount and count_of(line.amount, catalogue.offers[row]))
    return Line(rows, line.amount) if rows else line


def _offers(line: Line, catalogue: Catalogue) -> list[Offer]:
    return [catalogue.offers[row] for row in sorted(line.rows)]


def _quotation(wanted: Sequence[tuple[Offer, Line]], terms: Terms) -> Quotation | None:
    counts: dict[Offer, Decimal] = {}
    for offer, line in wanted:
        if (count := count_of(line.amount, offer)) is None:
            return None
        counts[offer] = counts.get(offer, 0) + count  # one thing on two lines earns the price for both
    parts: list[Part] = []
    for offer, count in counts.items():
        if (priced := parts_of(offer, count, terms.day, terms.own_prices.get(offer.key))) is None:
            return None
        parts += priced
    return quotation_of(parts, terms.tax)


def _ranked(lines: Sequence[Line], catalogue: Catalogue, terms: Terms) -> list[Quotation]:
    """The cheapest first. Empty if any has no exact price, or if they are not sold by the same unit."""
    amount = next((line.amount for line in lines if line.amount), None)
    offers = [offer for line in lines for offer in _offers(line, catalogue)]
    quotations = [_quotation([(offer, Line(frozenset(), amount))], terms) for offer in offers]
    if None in quotations or len({offer.price.unit for offer in offers}) > 1:
        return []
    return sorted(filter(None, quotations), key=lambda quotation: quotation.total)


def _by_price(state: State, catalogue: Catalogue, terms: Terms) -> Result:
    ranked = _ranked(state.lines, catalogue, terms)
    if not ranked:
        return Unpriced.FOR_STAFF
    affordable = [each for each in ranked if each.total <= (terms.budget or each.total)] or ranked[:1]
    if Ask.DEAREST in state.asks:
        chosen = affordable[-1:]
    else:
        chosen = affordable[:1] if Ask.CHEAPEST in state.asks else affordable[:MOST_LISTED]
    if len(chosen) == 1 and state.lines[0].amount:
        return chosen[0]
    return Listing([each.parts[0].offer for each in chosen])


def _difference(state: State, catalogue: Catalogue, terms: Terms) -> Result:
    ranked = _ranked(state.lines, catalogue, terms)
    if len(ranked) == 2 or (ranked and state.asks >= {Ask.CHEAPEST, Ask.DEAREST}):
        return Difference(ranked[0], ranked[-1])
    unclear = [line for line in state.lines if len(line.rows) > 1]
    return Choice(_offers(unclear[0], catalogue)) if unclear else Unpriced.FOR_STAFF
