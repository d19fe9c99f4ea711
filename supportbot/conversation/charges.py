"""Which of the charges and discounts in the owner's documents bear on a total."""

from collections.abc import Iterable, Set

from routing.lexicon import Kind
from routing.tokens import read, terms_of
from supportbot.conversation.totals import Quotation
from supportbot.knowledge.model import Basis, Charge

_TELLING = (Kind.NOUN, Kind.ATTRIBUTE, Kind.UNKNOWN, Kind.MEASURE)
_NOT_ADDED = {"include", "not", "without", "no need", "free"}


def added_taxes(charges: Iterable[Charge]) -> list[Charge]:
    """ "All prices are subject to 8% SST", and not "Prices include 8% SST"."""
    taxes = []
    for charge in charges:
        if charge.quote and charge.basis is Basis.PERCENT and not charge.is_deduction:
            glosses = {token.gloss for token in read(charge.quote)}
            taxes += [charge] if "tax" in glosses and glosses.isdisjoint(_NOT_ADDED) else []
    return taxes


def is_on_everything(tax: Charge) -> bool:
    """Its sentence speaks of prices, and names nothing that it is limited to."""
    tokens = read(tax.quote)
    is_limited = any(token.kind is Kind.NOUN or token.gloss in ("service", "just", "exclude") for token in tokens)
    return tax.is_on and not is_limited and any(token.gloss == "price" for token in tokens)


def earns_a_discount(quotation: Quotation, charges: Iterable[Charge]) -> bool:
    """By its quantity or its subtotal, whatever goods the discount is for."""
    count = sum(part.count for part in quotation.parts)
    conditions = [charge.when for charge in charges if charge.is_deduction and not charge.is_delivery]
    by_count = any(when.from_quantity and count >= when.from_quantity for when in conditions)
    return by_count or any(when.from_subtotal and quotation.subtotal >= when.from_subtotal for when in conditions)


def spoken_of(charges: Iterable[Charge], said: Set[str]) -> list[Charge]:
    """Code cannot test "for students" or "if urgent", so it is enough that the customer has used such a word."""
    untested = [
        charge
        for charge in charges
        if charge.quote and not charge.is_delivery and not (charge.when.from_quantity or charge.when.from_subtotal)
    ]
    return [
        charge
        for charge in untested
        if not said.isdisjoint(terms_of(token for token in read(charge.quote) if token.kind in _TELLING))
        or (charge.is_deduction and "discount" in said)
    ]
