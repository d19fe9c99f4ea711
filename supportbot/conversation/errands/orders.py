"""Placing, changing and cancelling an order."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

from routing.particulars import LONGEST_ADDRESS
from routing.tokens import read, read_own
from supportbot.conversation.commands import Destination
from supportbot.conversation.desk import Visit
from supportbot.conversation.errands.approvals import cover
from supportbot.conversation.errands.choosing import WHICH, ask_which, one_meant
from supportbot.conversation.errands.goods import WHICH_LINE, lines_of, take_goods
from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.errands.model import Deed, Kind, Known, Payment, Stage, Step, Terms
from supportbot.conversation.errands.order_requests import (
    CANCEL,
    CHANGE,
    FRESH,
    LOOK_UP,
    ORDER,
    action_asked,
    open_orders,
    repeats,
)
from supportbot.conversation.errands.pricing import in_units_sold, items_of, lines_from, price
from supportbot.conversation.errands.purchase_orders import has_a_purchase_order, take_purchase_order, without_prices
from supportbot.conversation.errands.wording import add_standing, tell
from supportbot.conversation.reading.whereabouts import DELIVERY, places_in
from supportbot.conversation.reasons import NeedsStaff, Reason
from supportbot.conversation.resolving.offers import offers_of
from supportbot.conversation.resolving.totals import Quotation, count_of
from supportbot.conversation.updating.facts import Pending
from supportbot.conversation.updating.lines import Line
from supportbot.conversation.updating.memory import wants_in
from supportbot.conversation.wording.delivery import place_name
from supportbot.conversation.wording.drafts import Draft
from supportbot.conversation.wording.offers import add_choice, is_sold_out
from supportbot.conversation.wording.templates import say
from supportbot.conversation.wording.totals import add_quotation
from supportbot.knowledge.model import Offer, key_of
from supportbot.knowledge.values.amounts import plain

ACTIONS: tuple[str, ...] = (ORDER, CHANGE, CANCEL, LOOK_UP)
TOPIC = "quotation"
# The names of an order's details.
HOW, PLACE, WANTED_ON, THEIR_PRICE, EXTRA, NOT_FOUND = (
    "how",
    "place",
    "wanted on",
    "their price of ",
    "extra ",
    "not found",
)
NO_EARLIER, ASK_COUNTS = "no earlier", "ask counts"  # her sheet may not say how many they had
COLLECT, DELIVER = "collect", "deliver"
MOST_INSTEAD = 3


def is_on(visit: Visit) -> bool:
    return visit.desk.knowledge.shop.orders.enabled


def opened_by(heard: Heard) -> Pending | None:
    if (action := action_asked(heard)) is None:
        return None
    if action == ORDER:
        return _repeated(heard) if repeats(heard) else _new(heard)
    orders = open_orders(heard)
    just_placed = [order for order in orders if order.id == heard.facts.recorded and not heard.numbers]
    meant = one_meant(heard, just_placed or orders)
    return pending_from(heard, meant, action) if meant and action == CHANGE else Pending(action, meant and meant.id)


def _new(heard: Heard) -> Pending:
    """If it names no list of its own, it is for what we have just been speaking of."""
    facts, pending = heard.facts, Pending(ORDER)
    things = [thing for thing in heard.goods.request.things if not thing.is_refused]
    in_view = lines_of(facts.focus, heard.visit.desk)
    is_the_same = len(things) == len(in_view) and all(any(line.rows & t.rows for line in in_view) for t in things)
    if facts.recorded is None and (not things or is_the_same):
        pending.wants, pending.extras = list(facts.focus), dict(facts.extras) if facts.quoted else {}
    if facts.collects or (facts.place and facts.is_place_stated):
        pending.details |= {HOW: COLLECT} if facts.collects else {HOW: DELIVER, PLACE: facts.place}
    return pending


def pending_from(heard: Heard, known: Known, action: str) -> Pending:
    """With the same goods and the same delivery."""
    terms = known.terms
    return Pending(
        action,
        known.id,
        wants_in(lines_from(heard.visit, terms.items), heard.visit.desk.catalogue),
        [item.title for item in terms.items if item.key and item.key not in heard.visit.desk.catalogue.numbers],
        {name.removeprefix(EXTRA): Decimal(count) for name, count in terms.details.items() if name.startswith(EXTRA)},
        date.fromisoformat(terms.details[WANTED_ON]) if WANTED_ON in terms.details else None,
        name=terms.name,
        address=terms.address,
        reference=terms.reference,
        details={name: terms.details[name] for name in (HOW, PLACE) if name in terms.details},
    )


def _repeated(heard: Heard) -> Pending:
    """Their last order with us, or else their last in her order sheet. It is priced as of today."""
    earlier = [order for order in heard.ledger.of_kind(Kind.ORDER) if order.state is not Stage.CANCELLED]
    if earlier:
        return replace(pending_from(heard, earlier[-1], ORDER), about=None, day=None, reference="")
    pending, rows = Pending(ORDER), [record for record in heard.visit.records if record.items]
    if last := max(rows, key=lambda record: record.placed or date.min, default=None):
        take_goods(
            replace(heard, rest="\n".join(row.counted_items or row.items for row in rows if row.number == last.number)),
            pending,
        )
    pending.details |= {ASK_COUNTS: "yes"} if pending.wants else {NO_EARLIER: "yes"}
    return pending


def take_details(heard: Heard, pending: Pending) -> bool:
    if pending.asked == WHICH:
        if meant := one_meant(heard, open_orders(heard), is_answering=True):
            vars(pending).update(vars(pending_from(heard, meant, pending.action)))
        return meant is not None
    if pending.action in (CANCEL, LOOK_UP) or (pending.action == CHANGE and pending.about is None):
        return False
    return take_order_details(heard, pending)


def take_order_details(heard: Heard, pending: Pending) -> bool:
    """The goods, how they get them, when, and in whose name."""
    if has_a_purchase_order(heard.message.text) and heard.rest:
        return _take_attached_order(heard, pending)
    is_under_way = bool(pending.asked or pending.read_back)
    has_topic = heard.message.says("price|charge|how much|how long|when|open|close|where|pay|warranty|stock|discount")
    is_counted = heard.goods.request.amounts or any(thing.amount for thing in heard.goods.request.things)
    if is_under_way and heard.is_question and has_topic and not (is_counted or places_in(heard.message)):
        return False
    if pending.read_back and heard.bare_name:
        pending.name = heard.bare_name
        return True
    has_delivery = _take_delivery(heard, pending)
    is_only_an_address = has_delivery and pending.asked in ("address", HOW) and not heard.address and not is_counted
    heard, prices = without_prices(heard)
    pending.details |= {THEIR_PRICE + key: str(amount) for key, amount in prices.items()}
    has_goods = not (is_only_an_address or _is_a_bare_address(heard, pending)) and take_goods(heard, pending)
    pending.name, pending.reference = heard.name or pending.name, heard.reference or pending.reference
    pending.day = heard.days[-1] if heard.days and heard.days[-1] >= heard.visit.today else pending.day
    return has_delivery or has_goods or bool(heard.name or heard.reference or heard.days)


def _take_attached_order(heard: Heard, pending: Pending) -> bool:
    rest, prices = take_purchase_order(heard, pending)
    pending.asked = ""  # the words around it answer no question of ours
    pending.details |= {THEIR_PRICE + key: str(amount) for key, amount in prices.items()}
    _take_delivery(rest, pending)
    pending.day = rest.days[-1] if rest.days else pending.day
    return True


def _is_a_bare_address(heard: Heard, pending: Pending) -> bool:
    return pending.address == " ".join(heard.message.text.split())[:LONGEST_ADDRESS]


def _take_delivery(heard: Heard, pending: Pending) -> bool:
    message, address = heard.message, heard.address
    collects = message.says("pickup|(?:self|get|will) take|take (?:self|at)") and not message.says(
        "(?:not|cannot) (?:\\w+ )?pickup"
    )
    if collects or (message.says(DELIVERY) and heard.facts.collects):
        pending.details[HOW], pending.address = COLLECT, ""
        pending.details.pop(PLACE, None)
        return True
    places = places_in(message)
    has_a_number = any(character.isdigit() for character in message.text)
    is_an_answer = pending.asked == "address" or (pending.asked == HOW and bool(places))
    if (
        not address
        and is_an_answer
        and has_a_number
        and not heard.goods.request.things[1:]
        and len(message.telling) > 2
    ):
        address = " ".join(message.text.split())[:LONGEST_ADDRESS]
    if not (address or places or message.says(DELIVERY)):
        return False
    pending.details[HOW] = DELIVER
    if address:
        places = heard.visit.desk.areas.places_in(read(address)) or places
    priced = [place for place in places if heard.visit.desk.areas.rows_for(place.name)] or places
    if priced and priced[-1].name != pending.details.get(PLACE):
        # An address in another town is out of date; one that had no town has just been given it.
        pending.address = (
            ""
            if PLACE in pending.details or not pending.address
            else f"{pending.address}, {place_name(priced[-1].name)}"
        )
        pending.details[PLACE] = priced[-1].name
    pending.address = address or pending.address
    return True


def next_step(heard: Heard, pending: Pending) -> Step:
    draft, shop = Draft(heard.visit.language), heard.visit.desk.knowledge.shop
    if pending.action == LOOK_UP:
        for order in heard.named_among(heard.ledger.of_kind(Kind.ORDER)) or open_orders(heard)[-3:]:
            add_standing(draft, order, shop)
        return Step(draft)
    if pending.action == ORDER:
        return _already_placed(heard, pending) or _read_back(heard, pending, None)
    if (old := heard.ledger.numbered(pending.about)) is None:
        return ask_which(heard, open_orders(heard))
    if old.state not in (Stage.REQUESTED, Stage.CONFIRMED) or (
        old.payment is not Payment.NONE and pending.action == CHANGE
    ):
        add_standing(draft, old, shop)
        return Step(draft.hand_over(Reason.ORDER_CHANGE, "errand_for_staff"))
    if pending.action == CHANGE:
        return _read_back(heard, pending, old)
    add_standing(draft, old, shop)
    return Step(draft.add("errand_cancel"), deed=Deed(CANCEL, about=old.id))


def _already_placed(heard: Heard, pending: Pending) -> Step | None:
    for order in heard.ledger.of_kind(Kind.ORDER) if pending.reference else ():
        if key_of(order.terms.reference) == key_of(pending.reference) and order.state is not Stage.CANCELLED:
            draft = Draft(heard.visit.language).add("errand_already")
            add_standing(draft, order, heard.visit.desk.knowledge.shop)
            return Step(draft)
    return None


def priced_or_step(heard: Heard, pending: Pending) -> Quotation | Step:
    """The list with its delivery, or the question that has to be answered first."""
    visit, draft = heard.visit, Draft(heard.visit.language, focus=pending.wants)
    if isinstance(lines := _settled_lines(heard, pending, draft), Step):
        return lines
    is_delivered = pending.details.get(HOW) == DELIVER
    if visit.desk.rates and HOW not in pending.details and not _are_services(visit, lines):
        return Step(draft.add("order_how"), asks=HOW)
    if is_delivered and PLACE not in pending.details and visit.desk.rates:
        return Step(
            draft.add("which_place" if pending.address or _is_a_regular(visit) else "order_where"), asks="address"
        )
    to = Destination(pending.details.get(PLACE, ""), heard.facts.floor, heard.facts.has_lift) if is_delivered else None
    try:
        quotation = price(visit, lines, pending.extras, to)
        approved = cover.with_approved(heard, pending, quotation)
        return price(approved, lines, pending.extras, to) if approved else quotation
    except NeedsStaff as refusal:
        if refusal.reason in (Reason.NO_DELIVERY_RATE, Reason.NOT_DELIVERED):
            return Step(draft.add("order_not_delivered"), asks=HOW)
        return Step(draft.hand_over(refusal.reason, "quote_for_staff"))


def _are_services(visit: Visit, lines: list[Line]) -> bool:
    """Nothing in a price list says so for sure. In a shop that takes bookings, what has no stock is taken for one."""
    are_goods = any(line.rows & visit.desk.catalogue.index.goods for line in lines)
    return visit.desk.knowledge.shop.booking.enabled and not are_goods


def _is_a_regular(visit: Visit) -> bool:
    """The town is then enough, since the driver knows their sites."""
    return any(record.is_account for record in visit.records)


def _settled_lines(heard: Heard, pending: Pending, draft: Draft) -> list[Line] | Step:
    visit, settled = heard.visit, []
    if not (lines := lines_of(pending.wants, visit.desk)):
        if pending.details.pop(NO_EARLIER, None):
            draft.add("order_no_earlier")
        add_unmatched(draft, pending)
        return Step(draft.add("order_what"), asks="goods")
    if WHICH_LINE in pending.details:
        return Step(draft.add("order_which_line"), asks="goods")
    for line in lines:
        offer = visit.desk.catalogue.offers[min(line.rows)]
        if len(line.rows) > 1:
            add_choice(draft, offers_of(visit, line))
            return Step(draft, asks="goods")
        is_uncounted = line.amount is None and ASK_COUNTS in pending.details
        if is_uncounted or (counted := in_units_sold(line, offer)) is None:
            unit = offer.price.unit.removeprefix("per ") or say(draft.language, "order_each")
            return Step(tell(draft, "order_how_many", product=offer.title, unit=unit), asks=f"count of {offer.key}")
        least = offer.price.minimum
        if least and least.unit != offer.price.currency and (count_of(counted.amount, offer) or 0) < least.amount:
            minimum = f"{plain(least.amount)} {least.unit}".strip()
            return Step(
                tell(draft, "order_minimum", product=offer.title, minimum=minimum), asks=f"count of {offer.key}"
            )
        settled.append(counted)
    return settled


def terms_of_order(heard: Heard, pending: Pending, quotation: Quotation) -> Terms:
    details = {name: pending.details[name] for name in (HOW, PLACE) if name in pending.details}
    details |= {EXTRA + key: str(count) for key, count in pending.extras.items()}
    details |= {WANTED_ON: pending.day.isoformat()} if pending.day else {}
    details |= {NOT_FOUND: "; ".join(pending.unmatched)} if pending.unmatched else {}
    details |= cover.details_of_cover(heard, pending, quotation)
    name = (heard.visit.account and heard.visit.account.company) or pending.name or heard.ledger.name
    return Terms(
        items_of(quotation),
        quotation.total,
        name=name,
        address=pending.address,
        reference=pending.reference,
        details=details,
    )


def _read_back(heard: Heard, pending: Pending, old: Known | None) -> Step:
    if isinstance(quotation := priced_or_step(heard, pending), Step):
        return quotation
    draft = Draft(heard.visit.language, focus=pending.wants)
    if pending.details.get(HOW) == DELIVER and not pending.address and not _is_a_regular(heard.visit):
        return Step(draft.add("order_where"), asks="address")
    terms = terms_of_order(heard, pending, quotation)
    if old and terms == old.terms:
        return Step(draft.add("errand_what_to_change"), asks="goods")
    tell(draft, "order_read_back_change" if old else "order_read_back", number=old.number if old else "")
    add_order_terms(heard.visit, draft, pending, quotation, terms)
    for order in open_orders(heard) if old is None else ():
        if order.terms.items == terms.items and heard.visit.now - order.created_at < FRESH:
            tell(draft, "order_like_earlier", number=order.number)
    return Step(draft.add("errand_say_yes"), deed=Deed(pending.action, terms, pending.about))


def add_order_terms(visit: Visit, draft: Draft, pending: Pending, quotation: Quotation, terms: Terms) -> None:
    add_quotation(visit, draft, quotation, frozenset())
    for part in quotation.parts:
        theirs = pending.details.get(THEIR_PRICE + part.offer.key)
        if theirs and Decimal(theirs) not in (part.price.amount, part.amount):
            tell(draft, "order_other_price", product=part.offer.title, price=part.price.amount)
        if is_sold_out(visit, part.offer) and (others := _in_stock_instead(visit, part.offer)):
            tell(draft, "order_instead", things=say(draft.language, "list_separator").join(others))
    add_unmatched(draft, pending)
    if pending.details.get(HOW) == COLLECT:
        draft.add("order_collects")
    shown = {
        "discount_applied": terms.details.get(cover.USES),
        "term_address": terms.address,
        "order_wanted_on": pending.day,
        "term_name": terms.name,
        "order_reference": terms.reference,
    }
    for key, value in shown.items():
        if value:
            tell(draft, key, value=value)


def add_unmatched(draft: Draft, pending: Pending) -> None:
    if pending.unmatched:
        tell(draft, "order_unmatched", things=say(draft.language, "list_separator").join(pending.unmatched))


def _in_stock_instead(visit: Visit, offer: Offer) -> list[str]:
    """Others whose name begins with the same word."""
    kind = [token.text for token in read_own(offer.title)[:1]]
    alike = (other for other in visit.desk.catalogue.offers if other.title.casefold().startswith(tuple(kind)))
    return [other.title for other in alike if other.stock and other.stock.is_there][:MOST_INSTEAD]
