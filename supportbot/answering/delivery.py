"""Delivery charges and times, from the owner's table."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from routing.lexicon import Kind
from routing.quantities import is_quantity
from routing.tokens import has, read, terms_of
from supportbot.answering import cues
from supportbot.answering.drafts import Answer, Draft
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.answering.flat import DeliveryRate, RateCharge
from supportbot.answering.policy import add_quotes, answer_policy
from supportbot.answering.wording import lead_time
from supportbot.knowledge.values.amounts import plain


def place_name(enquiry: Enquiry) -> str:
    place = enquiry.facts.place
    return place.upper() if len(place) <= 3 else place.title()


def is_courier(rate: DeliveryRate) -> bool:
    return has(read(rate.method), "courier") or any(charge.kind == "first_kg" for charge in rate.charges)


def rates_for(enquiry: Enquiry) -> list[DeliveryRate]:
    rates = [enquiry.desk.rates[row] for row in enquiry.desk.areas.rows_for(enquiry.facts.place)]
    if enquiry.asks("courier") != enquiry.asks("runner|lorry"):
        return [rate for rate in rates if is_courier(rate) == enquiry.asks("courier")] or rates
    return rates


def is_large(enquiry: Enquiry, number: int) -> bool | None:
    """None if no rule says which items are large."""
    rules = enquiry.desk.rules("large_items")
    return any(enquiry.desk.is_among(number, rule.applies_to) for rule in rules) if rules else None


def has_large(enquiry: Enquiry, items: Sequence[Item]) -> bool | None:
    sizes = [{is_large(enquiry, number) for number in item.numbers} for item in items]
    return True if {True} in sizes else False if sizes and all(size == {False} for size in sizes) else None


def charges_for(rate: DeliveryRate, large: bool | None) -> list[RateCharge]:
    other = {True: "small_charge", False: "large_charge", None: ""}[large]
    return [charge for charge in rate.charges if charge.kind != other]


def _first_weight(charge: RateCharge) -> Decimal:
    return next((token.value for token in read(charge.label) if token.unit == "kg"), Decimal(1))


def _label(charge: RateCharge) -> str:
    return " ".join(re.sub(r"\bRM\b|[()]", " ", charge.label).split())


def amount_for(charges: Sequence[RateCharge], weight: Decimal | None) -> Decimal | None:
    """What one delivery costs, or None if the table does not settle it."""
    by_kind = {charge.kind: charge for charge in charges}
    if "first_kg" in by_kind:
        first, extra = by_kind["first_kg"], by_kind.get("extra_kg")
        if weight is None or first.amount is None:
            return None
        over = max(math.ceil(weight - _first_weight(first)), 0)
        return first.amount if not over else first.amount + over * extra.amount if extra and extra.amount else None
    return charges[0].amount if len(charges) == 1 and charges[0].kind != "other_charge" else None


def barred_from_courier(enquiry: Enquiry, items: Sequence[Item]) -> list[int]:
    """The passages that say one of these cannot be posted."""
    rules = [
        rule
        for rule in enquiry.desk.rules("not_by_courier")
        if any(all(enquiry.desk.is_among(n, rule.applies_to) for n in item.numbers) for item in items)
    ]
    return [
        n
        for n, passage in enumerate(enquiry.desk.quotable)
        if any(rule.quote in passage.current_text for rule in rules)
    ]


def answer_delivery(enquiry: Enquiry) -> Answer | None:
    is_asked = enquiry.asks(cues.DELIVERY) or (
        enquiry.place
        and (enquiry.is_about("delivery_info", within=0.1) or (enquiry.asks(cues.PRICE) and not enquiry.items))
    )
    if not is_asked or enquiry.asks(f"{cues.PAYMENT}|{cues.RETURN}|{cues.FAULT}|warranty|disposal|stair|lift|overseas"):
        return None
    wants_rate = enquiry.asks(f"{cues.PRICE}|free|how long|how many day|how much day|when arrive") and not enquiry.asks(
        "time|today|second"
    )
    asks_whether = (
        enquiry.facts.is_place_stated and enquiry.asks("can") and not enquiry.topic - terms_of(read("delivery courier"))
    )
    if not (enquiry.place or wants_rate or asks_whether):
        return None
    if enquiry.asks(cues.TOTAL) and (enquiry.is_about("quotation") or any(map(is_quantity, enquiry.asked))):
        return Answer.of(enquiry.for_staff("no source", "quote_for_staff"))
    if not enquiry.facts.place:
        has_rates = bool(enquiry.desk.rates)
        if has_rates and any(token.kind is Kind.UNKNOWN for token in enquiry.asked[-2:]):
            return Answer.of(enquiry.draft("ask").add("which_place"))  # it may be a place that we do not know
        return answer_policy(enquiry, 0.62) or (
            Answer.of(enquiry.draft("ask").add("which_place")) if has_rates else None
        )
    if enquiry.asks("time|today|minimum") and not enquiry.asks("free") and (quoted := answer_policy(enquiry, 0.45)):
        return quoted
    if not (rates := rates_for(enquiry)):
        return answer_policy(enquiry, 0.5) or Answer.of(enquiry.for_staff("no source"))
    items = enquiry.items or ([] if enquiry.asks("big|small") or enquiry.unlisted else enquiry.recalled())
    if all(map(is_courier, rates)) and (barred := barred_from_courier(enquiry, items)):
        return Answer.of(add_quotes(enquiry, enquiry.draft(), barred[:1]), intent="delivery_info")
    large = has_large(enquiry, enquiry.items)
    if large is None and enquiry.asks("big") != enquiry.asks("small"):
        large = enquiry.asks("big")
    draft = enquiry.draft()
    for rate in rates[:3]:
        if len(rates) > 1 and rate.method:
            draft.add("delivery_by", rate, method=rate.method)
        _add_rate(enquiry, draft, rate, charges_for(rate, large))
    return Answer.of(draft, intent="delivery_info")


def _add_rate(enquiry: Enquiry, draft: Draft, rate: DeliveryRate, charges: Sequence[RateCharge]) -> None:
    place = place_name(enquiry)
    if not charges or any(charge.amount is None and charge.is_offered for charge in charges):
        draft.extend(enquiry.for_staff("no price", "quote_for_staff"))
        return
    for charge in charges:
        if not charge.is_offered:
            if charge.kind == "other_charge":
                draft.add("delivery_not_offered", rate, place=f"{place} ({_label(charge)})")
            elif charge.kind == "large_charge" or not any(other.is_offered for other in charges):
                draft.add(
                    "delivery_large_not_offered" if charge.kind == "large_charge" else "delivery_not_offered",
                    rate,
                    place=place,
                )
        elif not charge.amount and len(charges) == 1:
            draft.add("delivery_is_free", rate, place=place)
        else:
            label, first = _label(charge), plain(_first_weight(charge))
            draft.add(f"delivery_{charge.kind}", rate, place=place, amount=charge.amount, label=label, weight=first)
    weight = next((token.value for token in enquiry.asked if token.unit == "kg"), None)
    if charges[0].kind == "first_kg" and weight and (amount := amount_for(charges, weight)):
        draft.add("delivery_other_charge", rate, amount, place=place, label=f"{plain(weight)} kg", amount=amount)
    if any(charge.is_offered for charge in charges):
        if rate.free_from:
            draft.add("delivery_free_from", rate, amount=rate.free_from)
        if rate.lead_time:
            draft.add("delivery_time", rate, time=lead_time(draft.language, rate.lead_time))
