"""Works a quotation out again from its offers. It takes no figure's word for itself."""

from datetime import date
from decimal import Decimal

from supportbot.conversation.totals import Part, Quotation
from supportbot.knowledge.model import Price
from supportbot.knowledge.values.amounts import SEN


def is_sound(quotation: Quotation, day: date, own_prices: dict[str, Price]) -> bool:
    are_priced = all(_is_priced(part, day, own_prices.get(part.offer.key)) for part in quotation.parts)
    rate = (quotation.tax and quotation.tax.amount) or Decimal(0)
    return are_priced and abs(quotation.subtotal * (1 + rate / 100) - quotation.total) <= SEN / 2


def _is_priced(part: Part, day: date, own_price: Price | None) -> bool:
    is_listed = part.price in (part.offer.price_on(day), *part.offer.others_on(day), own_price)
    is_earned = part.price.is_set or part.count >= part.price.from_quantity or part.price == part.offer.price
    if not (is_listed and is_earned and part.price.is_plain) or part.price.amount is None:
        return False
    return abs(part.price.amount * part.count - part.amount) <= SEN / 2
