"""A product's warranty, with the clauses that make an exception for this customer."""

from dateutil.relativedelta import relativedelta

from routing.lexicon import Kind
from routing.products import PARTS
from routing.tiers import Tier
from routing.tokens import read, terms_of
from supportbot.answering import cues
from supportbot.answering.drafts import POLICY_APPLIED, Answer, Draft, Option
from supportbot.answering.enquiry import Enquiry
from supportbot.answering.flat import Product
from supportbot.answering.goods import add_warranty
from supportbot.answering.policy import add_quotes, answer_policy, claim_of
from supportbot.answering.wording import day_name
from supportbot.knowledge.values.dates import find_dates

# Said at any time in a conversation, these can change a warranty.
LASTING_CONDITIONS = terms_of(read("business, second hand"))
WARRANTY_TERMS = terms_of(read("warranty cover"))


def answer_warranty(enquiry: Enquiry) -> Answer | None:
    if not enquiry.asks("warranty|cover") or (len(enquiry.items) > 1 and enquiry.asks(f"{cues.COMPARISON}|which")):
        return None
    desk, items = enquiry.desk, enquiry.subjects()
    product = desk.products[items[0].numbers[0]] if len(items) == 1 and len(items[0].numbers) == 1 else None
    clauses = [number for number, terms in enumerate(desk.passages.terms) if terms & WARRANTY_TERMS]
    named = terms_of(token for item in enquiry.items for token in item.tokens)
    parts = terms_of(t for t in enquiry.tokens if t.kind is Kind.NOUN) - (named - PARTS)
    has_exception = any(desk.passages.terms[number] & parts for number in clauses)
    if has_exception or enquiry.says(f"{cues.POLICY}|business|install|self|other"):
        answer = answer_policy(enquiry, about=WARRANTY_TERMS)
        if answer and product and product.warranty_months and not parts & PARTS:
            for option in answer.options:
                add_warranty(enquiry, lead := enquiry.draft(), product)
                option.draft.lead_with(lead)
        return answer or Answer.of(enquiry.for_staff("no source"))
    if not product or not product.warranty_months:
        return (
            answer_policy(enquiry, 0.45)
            if (product or enquiry.topic - WARRANTY_TERMS) and not (items and not product)
            else None
        )
    said = terms_of(token for tokens in enquiry.earlier_tokens for token in tokens) & LASTING_CONDITIONS
    options = []
    for number in [number for number in clauses if desk.passages.terms[number] & said][:2]:
        add_warranty(enquiry, draft := enquiry.draft(), product)
        options.append(Option(add_quotes(enquiry, draft, [number]), claim_of(enquiry, number), 0.1))
    # No model may leave the exception out: a clause states its own condition, and the row alone would be a promise.
    if options:
        return Answer(options, Tier.LARGE, "warranty_repair", why_large=POLICY_APPLIED)
    if not enquiry.asks("when|end|expired|until|date|still"):
        return None
    add_warranty(enquiry, draft := enquiry.draft(), product)
    _add_end_date(enquiry, draft, product)
    return Answer.of(draft, intent="warranty_repair")


def _add_end_date(enquiry: Enquiry, draft: Draft, product: Product) -> None:
    today = enquiry.now.date()
    past = [day for text in (*enquiry.earlier, enquiry.text) for day in find_dates(text, today) if day < today]
    if len(past) == 1:
        end = past[0] + relativedelta(months=product.warranty_months or 0)
        start, finish = (day_name(draft.language, day, "full_date") for day in (past[0], end))
        draft.add("warranty_ends", product, start=start, end=finish)
