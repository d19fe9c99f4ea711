"""Reads a message against the offers, with the conversation's state taken from the ticket's facts."""

from dataclasses import dataclass
from decimal import Decimal

from routing.commands import Ask, Request, read_request
from routing.tokens import Token
from supportbot.answering.facts import Facts, Want
from supportbot.conversation.catalogue import Catalogue
from supportbot.conversation.doubts import is_safe
from supportbot.conversation.state import Amount, Line, State, update
from supportbot.conversation.totals import count_of
from supportbot.knowledge.model import FacetKind

MOST_KEPT = 50  # offers of an unclear line


@dataclass(frozen=True)
class Reading:
    request: Request
    state: State  # after it
    is_safe: bool  # nothing suggests that it names something other than the state's lines
    is_in_a_grid: bool  # its offers are told apart by a column as well as a row

    @property
    def is_whole(self) -> bool:
        """Every word has its role."""
        return self.is_safe and not (self.request.unread or self.request.qualifiers or self.request.topics)


def read_offers(catalogue: Catalogue, tokens: list[Token], facts: Facts) -> Reading:
    request = read_request(tokens, catalogue.index)
    state = update(_state_of(facts, catalogue), request, catalogue)
    is_in_a_grid = any(catalogue.offers[min(line.rows)].labels(FacetKind.COLUMN) for line in state.lines)
    return Reading(request, state, is_safe(request, state, catalogue), is_in_a_grid)


def _state_of(facts: Facts, catalogue: Catalogue) -> State:
    def lines(wants: list[Want]) -> tuple[Line, ...]:
        rows = [frozenset(catalogue.numbers[key] for key in want.keys if key in catalogue.numbers) for want in wants]
        amounts = [Amount(Decimal(want.quantity), want.unit) if want.quantity else None for want in wants]
        return tuple(Line(*line) for line in zip(rows, amounts, strict=True) if line[0])

    asks = frozenset(map(Ask, facts.asks))
    return State(lines(facts.focus), lines(facts.products), tuple(facts.clues), asks, facts.is_asking)


def wants_in(state: State, catalogue: Catalogue) -> list[Want]:
    wants = []
    for line in state.lines:
        keys = tuple(catalogue.offers[row].key for row in sorted(line.rows)[:MOST_KEPT])
        amount = line.amount
        if amount and len(keys) == 1 and (count := count_of(amount, catalogue.offers[min(line.rows)])):
            amount = Amount(count)  # later turns multiply the price by it, so 500 g at a price for 100 g is kept as 5
        amount = amount if amount and amount.value == int(amount.value) else None
        wants.append(Want(keys, int(amount.value), amount.unit) if amount else Want(keys))
    return wants
