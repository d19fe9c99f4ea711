"""One itemised quotation. Code does all the arithmetic, and staff get any quotation with a part that has no price."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from functools import partial

from routing.commands import NAMING
from routing.labels import FIGURES
from routing.lexicon import Kind
from routing.quantities import is_quantity
from routing.tokens import Token, has, read, split_at, terms_of
from supportbot.answering import cues
from supportbot.answering.add_ons import count_of_old, may_need_more_length, requested_add_ons, rules_for
from supportbot.answering.basket import NeedsStaff, quantity_of, weight_of
from supportbot.answering.delivery import (
    amount_for,
    barred_from_courier,
    charges_for,
    has_large,
    is_courier,
    is_large,
    place_name,
    rates_for,
)
from supportbot.answering.drafts import Cited, Draft
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.answering.facts import Want
from supportbot.answering.flat import ADD_ONS, DeliveryRate, Rule
from supportbot.answering.goods import add_stock, add_warranty, is_sold_out
from supportbot.answering.offers import items_of
from supportbot.answering.wording import lead_time
from supportbot.conversation.doubts import CHANGING, is_near, leaves_something_out, opens_an_item
from supportbot.knowledge.model import LARGE_ITEMS, FacetKind
from supportbot.knowledge.values.amounts import plain

_CHANGING = {*CHANGING, "more", "extra", "day", "bought"}
_EXTRAS = f"{cues.DELIVERY}|{cues.ADD_ON}|stair|lift|pickup"


def percent_of(amount: Decimal, percent: Decimal) -> Decimal:
    return (amount * percent / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)


def _require_on(rule: Rule) -> None:
    """Her documents still state a charge that she has switched off, so no total may quietly leave it out."""
    if not rule.is_on or rule.amount is None:
        raise NeedsStaff("a charge that applies is switched off")


def _has_stray_words(enquiry: Enquiry, is_ours: Callable[[Token], bool]) -> bool:
    """In a short message about goods alone, any word with no role may change the total."""
    request = enquiry.offers.request
    is_a_list = sum(thing.amount is not None for thing in request.things) > 2
    if (enquiry.is_long and not is_a_list) or enquiry.asks(_EXTRAS) or enquiry.place:
        return False
    is_read_alike = bool(enquiry.items) and items_of(enquiry) == enquiry.items
    if is_read_alike and not request.topics:
        return leaves_something_out(request, enquiry.offers.state)
    ours = {position for position, token in enumerate(enquiry.tokens) if is_ours(token)}
    for position, token in enumerate(enquiry.tokens):
        if position in ours or token.gloss == "1":
            continue
        may_matter = is_near(enquiry.tokens, position, ours) or opens_an_item(request, position)
        is_unknown = token.kind in NAMING and may_matter
        if token.kind in (*FIGURES, Kind.CODE) or (ours and (is_unknown or token.gloss in _CHANGING)):
            return True
    return False


def quote(enquiry: Enquiry, items: Sequence[Item]) -> Draft:
    try:
        return _Quotation(enquiry, items).draft
    except NeedsStaff as reason:
        return enquiry.for_staff(str(reason), "quote_for_staff")


class _Quotation:
    def __init__(self, enquiry: Enquiry, items: Sequence[Item]) -> None:
        self._enquiry = enquiry
        self._items = items
        self._rules = partial(enquiry.desk.rules, even_if_off=True)
        self._counts = {item.numbers[0]: quantity_of(enquiry, item) for item in items}
        self._total = Decimal(0)
        self.draft = enquiry.draft().add("quote_intro")
        self._refuse_what_is_not_priced()
        for number, count in self._counts.items():
            self._add_goods(number, count)
        self._add_spend_discount()
        goods = self._total
        rate = self._rate()
        self._add_work(rate)
        if rate:
            self._add_stairs()
            self._add_delivery(rate, goods)
        self.draft.add("quote_total", self._total, amount=self._total)
        self.draft.is_total = True
        self._add_notes(rate)
        self.draft.focus = [Want((enquiry.desk.products[n].key,), count) for n, count in self._counts.items()]

    def _refuse_what_is_not_priced(self) -> None:
        enquiry, tokens = self._enquiry, self._enquiry.asked
        if enquiry.says("(?<!not )member|voucher|dealer|trade in"):
            raise NeedsStaff("a discount to be decided")
        if _has_stray_words(enquiry, self._is_ours):
            raise NeedsStaff("a quantity belongs to no listed product")
        is_explained = has(tokens, f"{cues.ADD_ON}|each")
        for before, token in zip([None, *tokens], tokens, strict=False):
            is_listed_with = before is not None and before.gloss in ("and", "+", "&", "with", ",", "、")
            if token in enquiry.unlisted and is_listed_with and not is_explained:
                raise NeedsStaff("a product is not in the price list")
            if is_quantity(token) and token.text != "one" and not self._is_ours(token) and not is_explained:
                raise NeedsStaff("a quantity belongs to no listed product")
        for sentence in split_at(enquiry.tokens, Kind.STOP):
            counts = [
                t
                for t in sentence
                if t.kind is Kind.COUNT and t.unit != "person" and t.value > 1 and not self._is_ours(t)
            ]
            if counts and not is_explained and any(self._is_ours(token) for token in sentence):
                raise NeedsStaff("a quantity belongs to no listed product")
        # "With planting" or "express" may be a charge that only the FAQ knows.
        topic = enquiry.topic - terms_of(
            t for t in tokens if t.kind is Kind.WORD and t.gloss not in ("service", "wash")
        )
        topic -= terms_of(
            token for n in self._counts for token in enquiry.desk.index.names[n] + enquiry.desk.index.details[n]
        )
        passages = enquiry.desk.passages
        priced = [terms for terms in passages.terms if any(re.fullmatch(r"rm[\d.]+", term) for term in terms)]
        if not is_explained and any(passages.holders(term) <= 2 for terms in priced for term in terms & topic):
            raise NeedsStaff("it asks for something that is priced only in the FAQ")

    def _is_ours(self, token: object) -> bool:
        return any(token is held for item in self._items for held in (item.amount, *item.tokens))

    def _charge(self, record: Cited, label: str, price: Decimal, count: int) -> Decimal:
        if isinstance(record, Rule):
            _require_on(record)
        amount = price * count
        self._total += amount
        self.draft.add(
            "quote_line" if count > 1 else "quote_single",
            record,
            amount,
            label=label,
            count=count,
            price=price,
            amount=amount,
        )
        return amount

    def _add_goods(self, number: int, count: int) -> None:
        product = self._enquiry.desk.products[number]
        if product.price is None or product.promo_price:
            raise NeedsStaff("no price" if product.price is None else "a promotion to be confirmed")
        label = f"{product.title} ({product.pack})" if product.pack else product.title
        price, others = product.offer.price, product.offer.others_on(self._enquiry.now.date())
        is_in_a_grid = bool(product.offer.labels(FacetKind.COLUMN))
        if (
            price.minimum
            or price.is_set
            or is_in_a_grid
            or any(each.is_set and count >= each.from_quantity for each in others)
        ):
            raise NeedsStaff("no price")
        lower = [each for each in others if each.from_quantity and count >= each.from_quantity]
        lower += [own.price] if (own := self._enquiry.tier_price(product)) else []
        if not all(each.is_plain for each in lower):
            raise NeedsStaff("no price")
        if lower:
            unit_price = min(each.amount or product.price for each in lower)
            self._charge(replace(product, price=unit_price), label, unit_price, count)
            return
        amount = self._charge(product, label, product.price, count)
        earned = [
            rule
            for rule in self._rules("bulk_discount")
            if rule.threshold and count >= rule.threshold
            if not rule.applies_to or self._enquiry.desk.is_among(number, rule.applies_to)
        ]
        if rule := max(earned, key=lambda rule: rule.threshold or 0, default=None):
            self._take_off(rule, amount)

    def _rate(self) -> DeliveryRate | None:
        enquiry = self._enquiry
        is_work_only = all(
            has(enquiry.desk.index.names[n], "service|wash|repair|class|chemical wash") for n in self._counts
        )
        is_wanted = enquiry.place or enquiry.asks(cues.DELIVERY) or enquiry.facts.is_place_stated
        if enquiry.facts.collects or not enquiry.facts.place or not is_wanted or is_work_only:
            return None
        if not (rates := rates_for(enquiry)):
            raise NeedsStaff("no delivery rate for the place")
        return min(rates, key=is_courier)

    def _add_work(self, rate: DeliveryRate | None) -> None:
        actions = requested_add_ons(self._enquiry)
        earlier = [action for tokens in self._enquiry.earlier_tokens for action in ADD_ONS if has(tokens, action)]
        if set(earlier) - set(actions) and self._enquiry.asks("all") and not self._enquiry.says(cues.ADD_ON):
            raise NeedsStaff("work that was spoken of earlier may be wanted")
        if actions and rate and is_courier(rate):
            raise NeedsStaff("work outside the shop's own delivery area")
        for action in actions:
            priced = {n: rules for n in self._counts if (rules := rules_for(self._enquiry, action, [n]))}
            if action == "disposal" and (old := count_of_old(self._enquiry)) and priced:
                [rule, *others] = {rule for rules in priced.values() for rule in rules}
                if rule.amount is not None and not others:
                    self._charge(rule, rule.applies_to or "Disposal", rule.amount, old)
                    continue
            if action == "disposal" and len(priced) > 1:
                priced = {n: rules for n, rules in priced.items() if is_large(self._enquiry, n)}
            if not priced or (action == "disposal" and len(priced) > 1):
                raise NeedsStaff(f"no single price to {action}")
            for number, [rule, *others] in priced.items():
                if rule.amount is None or any(other.amount != rule.amount for other in others):
                    raise NeedsStaff(f"no single price to {action}")
                self._charge(rule, rule.applies_to or action.capitalize(), rule.amount, self._counts[number])
                self._add_length(rule, self._counts[number])

    def _add_length(self, work: Rule, count: int) -> None:
        lengths = [t for t in self._enquiry.tokens if t.unit in ("ft", "m") and not self._is_ours(t)]
        if not lengths and may_need_more_length(self._enquiry, work):
            raise NeedsStaff("a length given earlier may be charged")
        if work.kind != "install" or not lengths or not work.threshold:
            return
        rules = [
            rule
            for rule in self._rules("per_length")
            if rule.amount and read(f"1 {rule.quote.split()[-1]}")[0].unit == lengths[0].unit
        ]
        if len(rules) != 1 or len(lengths) > 1 or not rules[0].amount:
            raise NeedsStaff("no price for the extra length")
        is_extra = self._enquiry.says(rf"extra (?:\w+ ){{0,2}}{lengths[0].gloss}|{lengths[0].gloss} extra")
        if (extra := (lengths[0].value - (0 if is_extra else work.threshold)) * count) > 0:
            amount = extra * rules[0].amount
            self._total += amount
            slots = {
                "label": rules[0].applies_to,
                "count": plain(extra),
                "unit": lengths[0].unit,
                "price": rules[0].amount,
            }
            self.draft.add("quote_length", rules[0], amount, amount=amount, **slots)

    def _add_stairs(self) -> None:
        facts, rules = self._enquiry.facts, self._rules("floor_charge")
        if facts.has_lift or not rules or (facts.has_lift is None and not facts.floor):
            return
        charged = [
            n for n in self._counts if rules[0].applies_to != LARGE_ITEMS or is_large(self._enquiry, n) is not False
        ]
        carried = sum(self._counts[number] for number in charged) if rules[0].applies_to else 1
        if carried and (
            facts.floor is None or facts.has_lift is None or facts.floor > (rules[0].threshold or facts.floor)
        ):
            raise NeedsStaff("no price for carrying to that floor")
        if facts.floor and carried:
            _require_on(rules[0])
        if amount := (rules[0].amount or Decimal(0)) * (facts.floor or 0) * carried:
            self._total += amount
            self.draft.add("quote_stairs", rules[0], amount, floor=facts.floor, amount=amount)

    def _add_spend_discount(self) -> None:
        earned = [rule for rule in self._rules("spend_discount") if rule.threshold and self._total >= rule.threshold]
        if rule := max(earned, key=lambda rule: rule.threshold or 0, default=None):
            if (
                rule.applies_to
                or has(read(rule.quote), "member")
                or any(line.text.count("%") for line in self.draft.lines)
            ):
                raise NeedsStaff("a discount to be decided")
            self._take_off(rule, self._total)

    def _take_off(self, rule: Rule, amount: Decimal) -> None:
        _require_on(rule)
        percent = rule.amount or Decimal(0)
        discount = percent_of(amount, percent)
        self._total -= discount
        self.draft.add("quote_discount", rule, discount, percent=plain(percent), amount=discount)

    def _is_delivered_free(self, rate: DeliveryRate, goods: Decimal) -> bool:
        if rate.free_from:
            return goods >= rate.free_from
        rules = [rule for rule in self._rules("free_delivery") if rule.threshold and goods >= rule.threshold]
        if any(rule.is_on and self._enquiry.facts.place in rule.applies_to.casefold().split(", ") for rule in rules):
            return True
        if rules:
            raise NeedsStaff("free delivery may apply")
        return False

    def _add_delivery(self, rate: DeliveryRate, goods: Decimal) -> None:
        enquiry, place = self._enquiry, place_name(self._enquiry)
        if is_courier(rate) and barred_from_courier(enquiry, self._items):
            raise NeedsStaff("a product cannot be posted")
        if not is_courier(rate) and any(rule.amount and goods < rule.amount for rule in self._rules("minimum_order")):
            raise NeedsStaff("the order is under the minimum for delivery")
        if any(enquiry.desk.is_among(n, rule.applies_to) for rule in self._rules("staff_quote") for n in self._counts):
            raise NeedsStaff("a further delivery charge may apply")
        charges = charges_for(rate, has_large(enquiry, self._items))
        if charges and not any(charge.is_offered for charge in charges):
            self.draft.add(
                "delivery_large_not_offered" if charges[0].kind == "large_charge" else "delivery_not_offered",
                rate,
                place=place,
            )
            return
        amount = (
            Decimal(0) if self._is_delivered_free(rate, goods) else amount_for(charges, weight_of(enquiry, self._items))
        )
        if amount is None:
            raise NeedsStaff("no single delivery charge applies")
        if amount and len(self.draft.lines) > 2:
            self.draft.add("quote_subtotal", self._total, amount=self._total)
        self._total += amount
        self.draft.add("quote_delivery" if amount else "quote_free_delivery", rate, amount, place=place, amount=amount)

    def _add_notes(self, rate: DeliveryRate | None) -> None:
        enquiry, draft = self._enquiry, self.draft
        if rate and rate.lead_time and enquiry.asks("how long|when|day"):
            draft.add("delivery_time", rate, time=lead_time(draft.language, rate.lead_time))
        for number, count in self._counts.items():
            product = enquiry.desk.products[number]
            if is_sold_out(enquiry, product) or (enquiry.asks("stock") and product.in_stock):
                add_stock(enquiry, draft, product)
            elif product.stock and product.stock < count:
                day = enquiry.counted_on(product)
                draft.add("short_stock", product, product=product.title, count=product.stock, day=day)
            if enquiry.asks("warranty") and product.warranty_months:
                add_warranty(enquiry, draft, product)
