"""A policy's percentage or instalment plan, worked out for the customer's product."""

import re
from decimal import ROUND_HALF_UP, Decimal

from routing.lexicon import Kind
from routing.tiers import Tier
from supportbot.answering import cues
from supportbot.answering.basket import NeedsStaff, baskets, quantity_of
from supportbot.answering.drafts import POLICY_APPLIED, Answer, Draft
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.answering.flat import Product, Rule
from supportbot.answering.goods import add_price
from supportbot.answering.pricing import percent_of
from supportbot.knowledge.values.amounts import plain

_TOP_UP = "difference|top|extra"
_PER_DAY = re.compile(r"RM[\d.]+ ?(per day|a day|/day|sehari|seminggu)", re.IGNORECASE)


def add_arithmetic(enquiry: Enquiry, answer: Answer) -> Answer:
    """A quoted rule does not answer "how much in all?". Where code cannot do that sum, staff do."""
    before = len(answer.options[0].draft.lines)
    _add_sums(enquiry, answer)
    is_top_up = enquiry.asks("exchange") and enquiry.asks("how much") and enquiry.asks(_TOP_UP)
    is_daily = any(token.unit == "day" for token in enquiry.asked) and _PER_DAY.search(answer.options[0].draft.text)
    is_counted = is_daily or any(token.kind is Kind.COUNT and token.value > 1 for token in enquiry.asked)
    if len(answer.options[0].draft.lines) == before and (
        is_top_up or enquiry.asks("total") or (is_counted and enquiry.asks(cues.PRICE))
    ):
        return Answer.of(answer.options[0].draft.extend(enquiry.for_staff("no price", "quote_for_staff")))
    return answer


def _add_sums(enquiry: Enquiry, answer: Answer) -> None:
    """Append the sums for any rule that a draft quotes, if the products are known."""
    items = next(iter(baskets(enquiry)), [])
    items = [item for item in items if len(item.numbers) == 1 or item.amount]  # "the box is sealed" names no product
    if len(items) == 1 and enquiry.asks("exchange") and enquiry.asks(_TOP_UP):
        items += [
            Item([enquiry.desk.numbers[key]])
            for key in enquiry.facts.mentioned[-2:]
            if enquiry.desk.numbers.get(key, items[0].numbers[0]) not in items[0].numbers
        ][-1:]
    products = [enquiry.desk.products[item.numbers[0]] for item in items]
    if (
        not items
        or any(len(item.numbers) > 1 for item in items)
        or not all(p.price and not p.promo_price for p in products)
    ):
        return
    try:
        counts = [quantity_of(enquiry, item) for item in items]
    except NeedsStaff:
        return
    if len(products) == 2 and enquiry.asks("exchange"):
        sums, gap = enquiry.draft(), abs((products[0].price or Decimal(0)) - (products[1].price or Decimal(0)))
        for product in products:
            add_price(enquiry, sums, product)
        sums.add("price_difference", gap, amount=gap)
        for option in answer.options:
            option.draft.lead_with(sums)
        return
    if enquiry.asks("exchange") and enquiry.asks(_TOP_UP):
        return
    price = Decimal(sum((product.price or 0) * count for product, count in zip(products, counts, strict=True)))
    name = " + ".join(
        p.title if count == 1 else f"{count} x {p.title}" for p, count in zip(products, counts, strict=True)
    )
    for option in answer.options:
        draft = option.draft
        rules = enquiry.desk.rules("instalment", "percent_charge", "percent_deducted")
        quoted = [rule for rule in rules if any(rule.quote in text for line in draft.lines for text in line.evidence)]
        sums = enquiry.draft()
        for rule in quoted:
            add = _add_instalment if rule.kind == "instalment" else _add_percentage
            add(enquiry, sums, rule, products, name, price)
        if sums.lines:
            draft.lead_with(sums)
            answer.tier, answer.why_large = Tier.LARGE, POLICY_APPLIED


def _add_instalment(
    enquiry: Enquiry, draft: Draft, rule: Rule, products: list[Product], name: str, price: Decimal
) -> None:
    asked = [
        token.value
        for token in enquiry.tokens
        if token.unit == "month" or token.gloss == plain(rule.threshold or price)
    ]
    offered = [other.threshold for other in enquiry.desk.rules("instalment")]
    if rule.amount and price < rule.amount:
        if not draft.lines:
            draft.add("instalment_too_small", rule, *products, price, product=name, price=price, minimum=rule.amount)
    elif rule.threshold and (rule.threshold in asked or not set(asked) & set(offered)):
        monthly = (price / rule.threshold).quantize(Decimal("0.01"), ROUND_HALF_UP)
        draft.add(
            "instalment",
            rule,
            *products,
            price,
            monthly,
            product=name,
            price=price,
            months=plain(rule.threshold),
            amount=monthly,
        )


def _add_percentage(
    enquiry: Enquiry, draft: Draft, rule: Rule, products: list[Product], name: str, price: Decimal
) -> None:
    if not rule.amount or not enquiry.asks("how much|price|charge|total"):
        return
    share = percent_of(price, rule.amount)
    draft.add(
        "percent_of", rule, *products, price, share, product=name, price=price, percent=plain(rule.amount), amount=share
    )
    if rule.threshold and len(products) == 1 and products[0].warranty_months:
        draft.add(
            "percent_adds",
            price + share,
            amount=price + share,
            months=products[0].warranty_months + int(rule.threshold),
        )
    elif any(tax.quote == rule.quote for tax in enquiry.desk.taxes):
        draft.add("quote_total", price + share, amount=price + share)
    elif not rule.threshold:
        draft.add("percent_leaves", price - share, amount=price - share)
