"""Whether a discount in the owner's documents may change a total."""

from collections.abc import Iterable, Set

from routing.lexicon import Kind
from routing.tokens import read, terms_of
from supportbot.conversation.totals import Quotation
from supportbot.knowledge.model import Basis, Charge

_TELLING = (Kind.NOUN, Kind.ATTRIBUTE, Kind.UNKNOWN, Kind.MEASURE)


def may_be_discounted(quotation: Quotation, charges: Iterable[Charge], said: Set[str]) -> bool:
    """`said` are the terms of all that the customer has written."""
    return any(
        _may_apply(charge, quotation, said)
        for charge in charges
        if charge.is_deduction and not charge.is_delivery and charge.basis is Basis.PERCENT
    )


def _may_apply(discount: Charge, quotation: Quotation, said: Set[str]) -> bool:
    when = discount.when
    if when.from_quantity:
        return sum(part.count for part in quotation.parts) >= when.from_quantity
    if when.from_subtotal:
        return quotation.total >= when.from_subtotal
    # Code cannot test its condition ("from the second child"), so it is enough that they have spoken of it.
    is_several = sum(part.count for part in quotation.parts) > 1
    subject = terms_of(token for token in read(discount.quote) if token.kind in _TELLING)
    return is_several and not said.isdisjoint({*subject, "discount"})
