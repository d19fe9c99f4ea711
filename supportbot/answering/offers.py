"""Answers from `supportbot.conversation`: it reads the request, updates the state, and resolves it to a result."""

from routing.commands import Ask, Request
from routing.tokens import COUNTERS, terms_of
from supportbot.answering.drafts import Answer
from supportbot.answering.enquiry import Enquiry, Item, is_question
from supportbot.answering.offer_lines import add_durations, draft_of
from supportbot.answering.offer_reading import MOST_KEPT, Reading, wants_in
from supportbot.conversation.charges import earns_a_discount
from supportbot.conversation.check import is_sound
from supportbot.conversation.doubts import leaves_something_out
from supportbot.conversation.handlers import Choice, Listing, Terms, Unpriced, resolve
from supportbot.conversation.state import State
from supportbot.conversation.totals import Quotation, count_of

LONGEST_FOLLOW_UP = 14  # tokens; a longer message that asks nothing does not lean on the last question


def answer_offers(enquiry: Enquiry) -> Answer | None:
    """None if it is no question on offers, or if it needs what only the other handlers know, such as delivery."""
    reading, desk = enquiry.offers, enquiry.desk
    request, state = reading.request, reading.state
    if not reading.is_safe or request.topics or not _is_asked(enquiry, reading):
        return None
    tiers = (enquiry.tier_price(desk.products[row]) for line in state.lines for row in sorted(line.rows)[:MOST_KEPT])
    own_prices = {tier.offer_key: tier.price for tier in tiers if tier}
    result = resolve(state, desk.catalogue, Terms(enquiry.now.date(), own_prices, request.budget, desk.tax))
    is_measured = any(line.amount and line.amount.unit not in ("", *COUNTERS) for line in state.lines)
    if result is Unpriced.FOR_STAFF and is_measured and not reading.is_in_a_grid:
        return None  # the handlers for flat lists can turn kilos into packs
    if isinstance(result, Quotation):
        if leaves_something_out(request, state) or not is_sound(result, enquiry.now.date(), own_prices):
            result = Unpriced.FOR_STAFF
        elif _has_more_to_it(enquiry, reading, result):
            return None
    draft = draft_of(enquiry, result, is_stock_asked=Ask.STOCK in state.asks or _asks_whether(enquiry, request))
    if Ask.DURATION in request.asks and not add_durations(enquiry, draft, result):
        return None
    draft.focus = wants_in(state, desk.catalogue)
    asks = state.asks - {Ask.DURATION} | ({Ask.TOTAL} if isinstance(result, Quotation) else set())
    enquiry.facts.asks = sorted(asks or {Ask.PRICE})
    if isinstance(result, Quotation):
        enquiry.facts.quoted = [part.offer.key for part in result.parts]
    is_priced = not isinstance(result, Listing | Choice)
    return Answer.of(
        draft, intent="quotation" if is_priced else "availability" if _is_stock(enquiry, state) else "price"
    )


def _is_stock(enquiry: Enquiry, state: State) -> bool:
    return state.asks == {Ask.STOCK} or (not state.asks and enquiry.is_about("availability"))


def _asks_whether(enquiry: Enquiry, request: Request) -> bool:
    return (request.says("have") or enquiry.is_about("availability")) and Ask.PRICE not in request.asks


def _is_asked(enquiry: Enquiry, reading: Reading) -> bool:
    request = reading.request
    is_changed = bool(request.things or request.amounts or request.budget)
    if request.asks - {Ask.PRICE, Ask.STOCK} or (request.asks and is_changed):
        return True
    if request.asks:  # "how much is it?"
        return not request.unread and not request.other_clauses
    is_follow_up = bool(reading.state.asks) and len(request.tokens) <= LONGEST_FOLLOW_UP and not request.other_clauses
    is_offered = bool(request.things) and is_question(request.tokens) and enquiry.is_about("availability", "price")
    return is_changed and (is_follow_up or is_offered)


def _has_more_to_it(enquiry: Enquiry, reading: Reading, quotation: Quotation) -> bool:
    """Delivery, work on the goods or a discount may belong in this total."""
    facts, said = enquiry.facts, terms_of(t for tokens in (*enquiry.earlier_tokens, enquiry.tokens) for t in tokens)
    is_delivered = bool(facts.place) and not facts.collects
    has_work = bool(facts.add_ons) or bool(enquiry.desk.rules("install") and "instal" in said)
    is_discounted = earns_a_discount(quotation, enquiry.desk.knowledge.charges)
    is_counted_earlier = bool(facts.quantity) and enquiry.says("all") and not any(x.amount for x in reading.state.lines)
    return is_delivered or has_work or is_discounted or is_counted_earlier or _may_be_free(enquiry, reading)


def _may_be_free(enquiry: Enquiry, reading: Reading) -> bool:
    """Her documents may give one line free with another."""
    clues = [set(clue) for thing in reading.request.things for clue in thing.clues]
    offering = [terms for terms in enquiry.desk.passages.terms if "free" in terms and "deliveri" not in terms]
    return len(reading.state.lines) > 1 and any(clue <= terms for clue in clues for terms in offering)


def items_of(enquiry: Enquiry) -> list[Item]:
    """Its lines as the other handlers take them. Empty unless each is one offer, in a whole number."""
    reading, items = enquiry.offers, []
    things = reading.request.things
    for line in reading.state.lines if reading.is_safe and things else ():
        count = count_of(line.amount, enquiry.desk.catalogue.offers[min(line.rows)])
        if len(line.rows) > 1 or count is None or count != int(count):
            return []
        named = [thing for thing in things if line.rows <= thing.rows]
        tokens = [token for thing in named for word in thing.words for token in enquiry.tokens[word.start : word.end]]
        amount = next((thing.amount for thing in named if thing.amount), None)
        items.append(Item([min(line.rows)], amount, int(count) if line.amount else None, tokens=tokens))
    return items
