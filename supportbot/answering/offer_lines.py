"""The sentences for each result of a question on offers."""

from collections.abc import Sequence
from decimal import Decimal

from routing.tokens import read
from supportbot.answering.drafts import Draft
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.answering.flat import Product
from supportbot.answering.goods import add_price, add_stock, ask_which, is_sold_out
from supportbot.conversation.handlers import Choice, Difference, Listing, Result
from supportbot.conversation.totals import Part, Quotation
from supportbot.knowledge.model import Offer
from supportbot.knowledge.values.amounts import plain

PERIODS = ("minute", "hour", "day", "week")
LONG_LIST = 8  # lines; in a longer one, each is kept short enough for a phone


def draft_of(enquiry: Enquiry, result: Result, *, is_stock_asked: bool) -> Draft:
    draft = enquiry.draft()
    if isinstance(result, Listing):
        for product in (_product(enquiry, offer) for offer in result.offers):
            add_price(enquiry, draft, product)
            if is_sold_out(enquiry, product) or (is_stock_asked and product.in_stock is not None):
                add_stock(enquiry, draft, product)
    elif isinstance(result, Choice):
        question = ask_which(enquiry, [Item([enquiry.desk.numbers[offer.key] for offer in result.among])])
        return question.options[0].draft if question else enquiry.for_staff("no source")
    elif isinstance(result, Quotation):
        _add_parts(enquiry, draft.add("quote_intro"), result.parts)
        if result.tax:
            added = result.total - result.subtotal
            draft.add("quote_tax", result.tax, added, percent=plain(result.tax.amount or Decimal(0)), amount=added)
        draft.add("quote_total", result.total, amount=result.total)
        draft.is_total = True
        _add_shortages(enquiry, draft, result, is_stock_asked)
    elif isinstance(result, Difference):
        _add_parts(enquiry, draft.add("compare_intro"), [*result.cheaper.parts, *result.dearer.parts])
        gap = result.dearer.total - result.cheaper.total
        draft.add("price_difference", gap, amount=gap)
        _add_shortages(enquiry, draft, result.cheaper, is_stock_asked)
        _add_shortages(enquiry, draft, result.dearer, is_stock_asked)
    else:
        return enquiry.for_staff("no price", "quote_for_staff")
    return draft


def add_durations(enquiry: Enquiry, draft: Draft, result: Result) -> bool:
    """False unless the details of each offer say how long it takes."""
    offers = result.offers if isinstance(result, Listing) else ()
    if not offers or not all(any(token.unit in PERIODS for token in read(offer.details)) for offer in offers):
        return False
    for product in (_product(enquiry, offer) for offer in offers):
        draft.add("details", product, product=product.title, details=product.details)
    return True


def _product(enquiry: Enquiry, offer: Offer) -> Product:
    return enquiry.desk.products[enquiry.desk.numbers[offer.key]]


def _add_parts(enquiry: Enquiry, draft: Draft, parts: Sequence[Part]) -> None:
    for part in parts:
        product, price = _product(enquiry, part.offer), part.price
        label = f"{product.title} ({product.pack})" if product.pack and not price.is_set else product.title
        key = "quote_sets" if price.is_set else "quote_single" if part.count == 1 else "quote_line"
        key = "quote_short_line" if key == "quote_line" and len(parts) > LONG_LIST else key
        figures = {"count": plain(part.count), "size": price.from_quantity, "price": price.amount}
        draft.add(key, product, part.amount, *filter(None, [price.amount]), label=label, amount=part.amount, **figures)


def _add_shortages(enquiry: Enquiry, draft: Draft, quotation: Quotation, is_stock_asked: bool) -> None:
    for offer in dict.fromkeys(part.offer for part in quotation.parts):
        product, parts = _product(enquiry, offer), [part for part in quotation.parts if part.offer is offer]
        wanted = sum(part.count * (part.price.from_quantity if part.price.is_set else 1) for part in parts)
        if product.stock and product.stock < wanted and not enquiry.desk.is_stock_stale(product, enquiry.now):
            day = enquiry.counted_on(product)
            draft.add("short_stock", product, product=product.title, count=product.stock, day=day)
        elif is_sold_out(enquiry, product) or (is_stock_asked and product.in_stock):
            add_stock(enquiry, draft, product)
