"""Prices from a grid, or from any list whose rows have several labels, found by a plain lookup of those labels."""

from routing.quantities import is_quantity
from supportbot.answering import cues
from supportbot.answering.drafts import Answer
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.answering.facts import Want
from supportbot.answering.goods import add_price, add_stock, ask_which, is_sold_out
from supportbot.knowledge.lookup import search_terms
from supportbot.knowledge.model import FacetKind

MOST_LISTED = 5


def answer_by_facets(enquiry: Enquiry, *, is_last_resort: bool = False) -> Answer | None:
    """As a last resort it answers for any offer that the message names in full."""
    desk = enquiry.desk
    is_price = enquiry.asks(cues.PRICE) or enquiry.is_about("price")
    if (
        not is_price
        or enquiry.is_long
        or enquiry.asks(f"{cues.TOTAL}|{cues.COMPARISON}|{cues.DELIVERY}|discount|warranty")
    ):
        return None
    found = desk.lookup.find(enquiry.tokens)
    offers = [desk.products[number].offer for number in found.numbers]
    is_in_a_grid = any(facet.kind is FacetKind.COLUMN for offer in offers for facet in offer.facets)
    if not (found.is_named_in_full if is_last_resort or not is_in_a_grid else found.is_named):
        return None
    if not (is_in_a_grid or is_last_resort):
        return None
    unread = [token for token in enquiry.asked if token.terms and not search_terms([token]) & found.terms]
    if any(is_quantity(token) and token.value > 1 for token in unread):  # a total, which this lookup cannot be sure of
        return Answer.of(enquiry.for_staff("no price", "quote_for_staff"))
    if len(offers) > MOST_LISTED:
        return ask_which(enquiry, [Item(found.numbers)])
    draft = enquiry.draft()
    for number in found.numbers:
        add_price(enquiry, draft, desk.products[number])
        if len(offers) == 1 and is_sold_out(enquiry, desk.products[number]):
            add_stock(enquiry, draft, desk.products[number])
    draft.focus = [Want(tuple(offer.key for offer in offers))]
    return Answer.of(draft, intent="price")
