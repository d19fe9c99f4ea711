"""Sales leads and appointments. Their details are asked for once, and then staff take over."""

from routing.lexicon import Kind
from supportbot.answering import cues
from supportbot.answering.basket import baskets
from supportbot.answering.delivery import place_name
from supportbot.answering.drafts import Answer, Draft
from supportbot.answering.enquiry import Enquiry, is_question
from supportbot.answering.goods import ask_which
from supportbot.answering.hours import days_named
from supportbot.answering.pricing import quote
from supportbot.answering.wording import say

DETAILS = {"lead": ("product", "quantity", "place", "timing"), "appointment": ("service", "address", "time")}
_BUYS = r"(?:want|please|i will|i|ok|can i) (?:to )?(?:order|buy|take|decide)|decide order|order (?:now|it|this)"
_BOOKS = r"(?:want|please|must|can|i) (?:\w+ ){0,2}(?:book|technician|visit|get|service|register)|book"


def answer_request(enquiry: Enquiry) -> Answer | None:
    facts = enquiry.facts
    is_only_asking = enquiry.asks(f"{cues.PRICE}|{cues.TOTAL}|how|how many|how long|how much|what|which|time")
    if facts.collecting and not (is_only_asking and is_question(enquiry.asked)):
        kind, facts.collecting = facts.collecting, ""
        _note_details(enquiry, kind)
        facts.details["their reply"] = enquiry.text
        return Answer.of(enquiry.for_staff(kind, "details_noted"), intent="quotation" if kind == "lead" else kind)
    if is_only_asking:
        return None
    if enquiry.is_about("appointment") and enquiry.asks(_BOOKS):
        return Answer.of(_collect(enquiry, "appointment", enquiry.draft("ask")), intent="appointment")
    if (
        enquiry.asks(_BUYS)
        and enquiry.subjects()
        and not enquiry.asks(f"{cues.POLICY}|{cues.STOCK}|have|if|recommend|warranty")
    ):
        items = baskets(enquiry)[0]
        return ask_which(enquiry, items) or Answer.of(
            _collect(enquiry, "lead", quote(enquiry, items)), intent="quotation"
        )
    return None


def _collect(enquiry: Enquiry, kind: str, draft: Draft) -> Draft:
    _note_details(enquiry, kind)
    missing = [name for name in DETAILS[kind] if name not in enquiry.facts.details]
    if draft.outcome == "human" or not missing or f"{kind} asked" in enquiry.facts.details:
        return draft.extend(enquiry.for_staff(draft.reason or kind, "details_noted"))
    enquiry.facts.collecting = kind
    enquiry.facts.details[f"{kind} asked"] = ", ".join(missing)
    wanted = say(draft.language, "list_separator").join(say(draft.language, f"detail_{name}") for name in missing)
    return draft.add("ask_details", details=wanted)


def _note_details(enquiry: Enquiry, kind: str) -> None:
    facts, items = enquiry.facts, enquiry.subjects()
    days = days_named(enquiry, enquiry.tokens, enquiry.text)
    when = ", ".join(
        [f"{day:%a %d %b}" for day in days[:2]]
        + [t.text for t in enquiry.tokens if t.unit == "oclock" or t.gloss in ("morning", "afternoon", "night")]
    )
    goods = [
        token.gloss
        for token in enquiry.tokens
        if token.kind is Kind.NOUN or token.gloss in ("service", "repair", "install", "wash", "class")
    ]
    counts = [int(item.amount.value) if item.amount else item.quantity for item in items]
    found = {
        "product": ", ".join(enquiry.desk.products[item.numbers[0]].title for item in items if len(item.numbers) == 1),
        "quantity": ", ".join(str(count) for count in counts if count) or str(facts.quantity or ""),
        "place": "collects from the shop" if facts.collects else place_name(enquiry),
        "timing": when,
        "time": when,
        "service": " ".join(dict.fromkeys(goods)),
        "address": enquiry.text if enquiry.says(r"jalan|jln|lorong|taman|tmn|kampung|persiaran|\d{5}") else "",
    }
    facts.details |= {name: found[name] for name in DETAILS[kind] if found[name] and name not in facts.details}
