"""Whether a message asks for a total, and of what."""

from collections.abc import Sequence
from dataclasses import replace

from routing.tiers import Tier
from supportbot.answering import cues
from supportbot.answering.basket import baskets
from supportbot.answering.drafts import EARLIER_TURNS, Answer, Option
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.answering.goods import ask_which
from supportbot.answering.pricing import quote

SECOND_READING = -0.1  # the prior of a less likely basket


def wants_quotation(enquiry: Enquiry) -> bool:
    items = enquiry.subjects()
    if not items or enquiry.asks(
        f"{cues.RETURN}|difference|vs|better|repair|claim|deposit|instalment|extend|rent|reserve"
    ):
        return False
    if enquiry.asks(cues.TOTAL):
        return not enquiry.asks("warranty") or enquiry.asks(f"price|{cues.DELIVERY}")
    counted = any(item.amount and item.amount.value > 1 for basket in baskets(enquiry)[:1] for item in basket)
    if not enquiry.asks(f"{cues.PRICE}|free|discount"):
        return counted and enquiry.is_about("quotation")
    extras = rf"{cues.ADD_ON}|{cues.DELIVERY}"
    with_extras = enquiry.asks(rf"(?:include|with|and|\+|all) (?:\w+ )?(?:{extras})|(?:{extras}) (?:\w+ )?include")
    is_free_asked = (
        enquiry.asks("free")
        and enquiry.asks(cues.DELIVERY)
        and bool(enquiry.facts.place)
        and all(len(i.numbers) == 1 for i in items)
    )
    is_order = (
        enquiry.is_about("quotation") and (len(items) > 1 or bool(enquiry.place)) and not enquiry.asks("each|which|or")
    )
    return counted or with_extras or is_free_asked or is_order


def answer_quotation(enquiry: Enquiry) -> Answer | None:
    if not wants_quotation(enquiry):
        return None
    readings = baskets(enquiry)
    # Part of a name is enough to show one price beside the full name, but not to build a total on.
    checked = [
        replace(item, is_exact=False) if item.is_guess and len(item.tokens) < 2 and not item.is_recalled else item
        for item in readings[0]
    ]
    if question := ask_which(enquiry, checked):
        return question
    if enquiry.asks(cues.DELIVERY) and not enquiry.facts.collects and not enquiry.facts.place:
        return Answer.of(enquiry.draft("ask").add("which_place"), intent="quotation")
    options = [
        Option(quote(enquiry, items), _claim(enquiry, items), SECOND_READING * rank)
        for rank, items in enumerate(readings)
        if all(len(item.numbers) == 1 for item in items)
    ]
    enquiry.facts.quoted = [enquiry.desk.products[item.numbers[0]].key for item in readings[0]]
    enquiry.facts.last_cues = "total"
    is_recalled = any(item.is_recalled for item in readings[0]) and len(enquiry.facts.products) > 1
    tier = Tier.LARGE if len(options) > 1 or is_recalled else Tier.LOOKUP
    return Answer(options, tier, "quotation", why_large=EARLIER_TURNS)


def _claim(enquiry: Enquiry, items: Sequence[Item]) -> str:
    names = [" ".join(token.gloss for token in enquiry.desk.index.names[item.numbers[0]]) for item in items]
    return f"Here is the total for the {' and the '.join(names)}."
