"""Comparisons and advice. Code lays out the rows; the large model may add a sentence that passes the check."""

import itertools
from collections.abc import Sequence

from routing.grounding import Evidence
from routing.lexicon import Kind
from routing.tiers import Tier
from routing.tokens import read, terms_of
from supportbot.answering import cues
from supportbot.answering.desk import text_of
from supportbot.answering.drafts import COMPARISON, Answer, Draft, Option, evidence_of
from supportbot.answering.enquiry import Enquiry, Item
from supportbot.answering.goods import ask_which, described_terms, details_of, is_sold_out, label
from supportbot.answering.guides import Sizing, bare_question, choose, conditions_of, may_be_an_exception, sizing
from supportbot.answering.items import wants_of
from supportbot.answering.policy import SURE, add_quotes, best_passages, speaks_to
from supportbot.answering.wording import say
from supportbot.knowledge.values.amounts import money

MOST_COMPARED = 4
SURE_PASSAGE = 0.42
ADVISORY = 0.15  # a passage that scores less than this as advice merely names the same goods


def answer_advice(enquiry: Enquiry) -> Answer | None:
    items = enquiry.subjects()
    if not enquiry.items and enquiry.asks(cues.COMPARISON) and len(items) == 1 and len(items[0].numbers) == 1:
        items = [
            Item([enquiry.desk.numbers[w.keys[0]]])
            for w in enquiry.facts.products[-2:]
            if w.keys[0] in enquiry.desk.numbers
        ]
    numbers = list(dict.fromkeys(number for item in items for number in item.numbers))
    is_comparison = enquiry.asks(cues.COMPARISON) or (len(items) > 1 and enquiry.asks("which|or"))
    is_advice = enquiry.asks(f"{cues.ADVICE}|which") or enquiry.is_about("product_advice")
    if not enquiry.items and is_advice and (suited := _suited(enquiry)):
        _add_rows(enquiry, draft := enquiry.draft().add("suggestion"), suited, with_details=True)
        draft.focus = wants_of(enquiry, [Item(suited)])
        return _for_large(enquiry, draft, suited)
    if len(numbers) == 1 and enquiry.items and enquiry.asks("difference|vs"):
        return Answer.of(enquiry.for_staff("no source"))
    if len(numbers) < 2 or not (is_comparison or is_advice):
        return None
    draft = enquiry.draft()
    if len(items) == 1 and not enquiry.asks("difference|vs|each"):
        hits = [hit for hit in best_passages(enquiry)[:1] if hit.score >= SURE_PASSAGE and speaks_to(enquiry, hit)]
        quotes = [
            hit.number for hit in hits if enquiry.desk.passage_intents[hit.number].scores["product_advice"] > ADVISORY
        ]
        sizes = sizing(enquiry, numbers)
        guide = next(iter(quotes), None) if sizes.guide is None else sizes.guide
        has_story = enquiry.earlier or enquiry.is_long
        if guide is not None and has_story and (answer := _by_conditions(enquiry, numbers, sizes, guide)):
            return answer
        fitting = _fitting(enquiry, sizes, draft) or _best_described(enquiry, numbers)
        if fitting or quotes:
            if fitting:
                _add_rows(enquiry, draft.add("suggestion"), fitting, with_details=not draft.sources)
                draft.focus = wants_of(enquiry, [Item(fitting)])
            add_quotes(enquiry, draft, [n for n in quotes if _names_any(enquiry, n, numbers) or not fitting])
            return _for_large(enquiry, draft, fitting)
    if len(numbers) > MOST_COMPARED:
        return ask_which(enquiry, items)
    _add_rows(enquiry, draft.add("compare_intro"), numbers, with_details=True)
    prices = [enquiry.desk.products[number].price for number in numbers]
    if len(prices) == 2 and prices[0] and prices[1] and (gap := abs(prices[0] - prices[1])):
        draft.add("price_difference", gap, amount=gap)
    return _for_large(enquiry, draft, numbers)


def _for_large(enquiry: Enquiry, draft: Draft, numbers: Sequence[int]) -> Answer:
    answer = Answer([Option(draft)], Tier.LARGE, "product_advice", why_large=COMPARISON)
    products = [enquiry.desk.products[number] for number in numbers]
    answer.advice_from = [
        Evidence(
            p.title,
            evidence_of(
                (p.details, p.price or "", f"{p.warranty_months} months warranty" if p.warranty_months else "")
            ),
        )
        for p in products
    ]
    return answer


def _add_rows(enquiry: Enquiry, draft: Draft, numbers: Sequence[int], *, with_details: bool) -> None:
    for number in numbers:
        product = enquiry.desk.products[number]
        facts = [money(product.price)] if product.price else []
        if product.warranty_months and (len(numbers) <= 2 or enquiry.asks("warranty")):
            facts.append(say(draft.language, "warranty_short", months=product.warranty_months))
        if is_sold_out(enquiry, product):
            facts.append(say(draft.language, "sold_out_short"))
        elif product.in_stock and enquiry.asks(cues.STOCK) and not enquiry.desk.is_stock_stale(product, enquiry.now):
            facts.append(
                say(
                    draft.language,
                    "in_stock_short",
                    day=enquiry.counted_on(product),
                )
            )
        if with_details and (details := details_of(enquiry, product)):
            facts.append(details)
        draft.add("compare_line", product, product=label(enquiry, number, numbers), facts="; ".join(facts))


def _names_any(enquiry: Enquiry, passage: int, numbers: Sequence[int]) -> bool:
    tokens = read(text_of(enquiry.desk.quotable[passage]))
    return any(set(numbers) & mention.fits for mention in enquiry.desk.index.find(tokens))


def _suited(enquiry: Enquiry) -> list[int]:
    """For "what keeps mosquitoes away?", the one product whose details speak to it, unless the FAQ does."""
    telling = terms_of(t for t in enquiry.asked if t.kind in (Kind.NOUN, Kind.ATTRIBUTE, Kind.UNKNOWN)) & enquiry.topic
    holders = [held for term in telling if 0 < len(held := enquiry.desk.described.get(term, ())) <= MOST_COMPARED]
    candidates = sorted({number for held in holders for number in held})
    is_recalled = enquiry.facts.focus and enquiry.asks("it|this|that")
    if not candidates or is_recalled or any(hit.score >= SURE for hit in best_passages(enquiry)[:1]):
        return []
    return _best_described(enquiry, candidates)


def _best_described(enquiry: Enquiry, numbers: Sequence[int]) -> list[int]:
    """The one product whose specifications speak to more of the question than any other's, unless they deny it."""
    counts = {number: len(described_terms(enquiry, number)) for number in numbers}
    best = [number for number, count in counts.items() if count == max(counts.values()) > 0]
    is_denied = any(
        token.gloss in ("not", "cannot") for n in best for token in read(details_of(enquiry, enquiry.desk.products[n]))
    )
    return best if len(best) == 1 and not is_denied else []


def _fitting(enquiry: Enquiry, sizes: Sizing, draft: Draft) -> list[int]:
    """The smallest products that are enough, unless the guide may make an exception for this customer."""
    if sizes.guide is not None:
        guide = enquiry.desk.quotable[sizes.guide]
        if may_be_an_exception(enquiry, guide):
            return []
        draft.sources.append(guide.source)
    return sizes.steps[0] if sizes.steps else []


def _by_conditions(enquiry: Enquiry, numbers: Sequence[int], sizes: Sizing, guide: int) -> Answer | None:
    """A draft for each way that the guide's conditions may fall. The large model judges which of them hold."""
    conditions = conditions_of(enquiry, guide, numbers)
    if not conditions or not (sizes.steps or any(not condition.goes_up for condition in conditions)):
        return None
    options = []
    for verdicts in itertools.product((False, True), repeat=len(conditions)):
        holding = list(itertools.compress(conditions, verdicts))
        chosen, draft = choose(numbers, sizes, holding), enquiry.draft()
        if not chosen and len(numbers) > MOST_COMPARED:
            draft = enquiry.for_staff("no source")
        else:
            draft.add("suggestion" if chosen else "compare_intro")
            _add_rows(enquiry, draft, chosen or numbers, with_details=not chosen)
            draft.focus = wants_of(enquiry, [Item(chosen or list(numbers))])
        # With the guide beside it, a customer can see if the model has misjudged her.
        options.append(Option(add_quotes(enquiry, draft, [guide]), assumes=[c.text for c in holding]))
    return Answer(options, Tier.LARGE, "product_advice", bare_question=bare_question(enquiry), why_large=COMPARISON)
