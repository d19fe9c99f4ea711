"""Chooses the handler that answers a message from the owner's files."""

import re
from copy import deepcopy
from dataclasses import replace

from routing import guards
from routing.lexicon import Kind
from routing.products import PARTS
from routing.text import HAN
from routing.tokens import has, read, terms_of
from supportbot.answering import cues, handover
from supportbot.answering.add_ons import answer_add_on
from supportbot.answering.added import with_added_answer
from supportbot.answering.advice import answer_advice
from supportbot.answering.delivery import answer_delivery
from supportbot.answering.drafts import Answer
from supportbot.answering.enquiry import Enquiry, Item, clauses, is_question
from supportbot.answering.goods import add_price, answer_goods, ask_which, facts_draft
from supportbot.answering.hours import answer_hours
from supportbot.answering.offers import answer_offers
from supportbot.answering.orders import answer_order
from supportbot.answering.percentages import add_arithmetic
from supportbot.answering.policy import SURE, add_side_answers, answer_policy
from supportbot.answering.quotation import answer_quotation
from supportbot.answering.reading import read_enquiry
from supportbot.answering.requests import answer_request
from supportbot.answering.timetables import answer_timetable
from supportbot.answering.vetting import vetted
from supportbot.answering.warranty import answer_warranty

ROW_TERMS = terms_of(read("warranty cover restock width weight spec colour"))


def understood(enquiry: Enquiry) -> Answer | None:
    """Where the shop's own labels account for a message, the classifier's guess at it does not count."""
    reading = enquiry.offers
    rest = reading.request.other_clauses  # the other handlers answer more fully where it is about the same goods
    is_plain = reading.is_whole and (not rest or (bool(reading.request.things) and has(rest, "open|close|address")))
    is_named = reading.is_in_a_grid and bool(reading.request.things) and not rest
    is_for_staff = guards.is_complaint(enquiry.text) or guards.claims_payment(enquiry.text)
    if not (is_plain or is_named) or is_for_staff or _is_about_their_own(enquiry):
        return None
    answer = answer_timetable(enquiry) if not reading.request.asks else None
    answer = answer or _with_other_clauses(enquiry, answer_offers(enquiry))
    return with_added_answer(enquiry, vetted(enquiry, answer)) if answer else None


def _is_about_their_own(enquiry: Enquiry) -> bool:
    return bool(enquiry.own_records) and (enquiry.is_about("order_status") or enquiry.asks("balance"))


def from_files(enquiry: Enquiry) -> Answer | None:
    answer = _from_knowledge(enquiry)
    if answer is None or answer.options[0].draft.outcome == "ask" or _gives_no_row(enquiry, answer):
        answer = _with_other_clauses(enquiry, answer_offers(enquiry)) or answer
    lines = enquiry.offers.state.lines if enquiry.offers.is_safe and enquiry.offers.request.things else ()
    if answer and answer.options[0].draft.outcome == "ask" and len(lines) == 1 and not lines[0].amount:
        answer = ask_which(enquiry, [Item(sorted(lines[0].rows))]) or answer  # among all that its labels allow
    return with_added_answer(enquiry, answer and vetted(enquiry, answer))


def _gives_no_row(enquiry: Enquiry, answer: Answer) -> bool:
    """A question on the price of something that is listed is not answered by a passage, or by "not listed"."""
    request, draft = enquiry.offers.request, answer.options[0].draft
    passages = {passage.source for passage in enquiry.desk.quotable}
    is_corrected = any(thing.is_refused for thing in request.things)
    return (
        is_corrected
        or draft.reason == "no price"
        or (bool(request.things) and set(draft.sources) <= passages and answer.intent != "order_status")
    )


def _with_other_clauses(enquiry: Enquiry, answer: Answer | None) -> Answer | None:
    """Each question of a message is answered, and staff get the one that cannot be."""
    rest = enquiry.offers.request.other_clauses
    if answer is None or not (is_question(rest) or has(rest, "time|open|close")):
        return answer
    draft, facts = answer.options[0].draft, deepcopy(enquiry.facts)
    facts.note_reply(draft.outcome, draft.focus)
    text = re.sub(rf"(?<=[{HAN}]) (?=[{HAN}])", "", " ".join(token.text for token in rest))
    earlier = [*enquiry.earlier, enquiry.text]
    second = read_enquiry(enquiry.desk, text, enquiry.language, facts, earlier, enquiry.identities, enquiry.now)
    second.offers = replace(second.offers, is_safe=False)  # the offers have been answered
    found = _from_knowledge(second)
    is_answered = found is not None and found.options[0].draft.outcome == "answer"
    draft.extend(found.options[0].draft if found and is_answered else enquiry.for_staff("no source"))
    return answer


def _from_knowledge(enquiry: Enquiry) -> Answer | None:
    is_named = any(not item.is_guess for item in enquiry.items)
    is_reply = enquiry.facts.collecting or enquiry.carried
    if (
        enquiry.is_about("out_of_scope")
        and enquiry.prediction.confidence >= handover.SURE
        and not (is_named or is_reply)
    ):
        return answer_policy(enquiry, SURE)
    if answer := answer_order(enquiry):
        return answer
    is_priced = bool(enquiry.offers.request.asks and enquiry.offers.request.things)
    if is_priced and enquiry.offers.is_in_a_grid and (answer := answer_offers(enquiry)):
        return _with_other_clauses(enquiry, answer)
    if answer := answer_timetable(enquiry) or answer_hours(enquiry) or answer_request(enquiry):
        return answer
    if answer := answer_quotation(enquiry) or answer_add_on(enquiry) or answer_delivery(enquiry):
        return _with_side_answers(enquiry, answer)
    if answer := answer_warranty(enquiry):
        return add_arithmetic(enquiry, _with_goods(enquiry, _with_spare_part(enquiry, answer)))
    is_policy = has(enquiry.rest, f"{cues.POLICY}|{cues.ADD_ON}|{cues.DELIVERY}|discount|bulk|stair|lift|book|slot")
    if is_policy and (answer := answer_policy(enquiry)):
        return add_arithmetic(enquiry, _with_goods(enquiry, answer))
    # "How much to repair my fridge" must never be answered with the price of a fridge.
    if has(enquiry.rest, f"{cues.RETURN}|{cues.ADD_ON}|repair|rent|service|wash|deposit|instalment|part|labour"):
        return answer_policy(enquiry)
    if answer := answer_advice(enquiry):
        return answer
    is_pointing = not enquiry.items and enquiry.asks("it|this|that") and not enquiry.topic - ROW_TERMS
    if is_pointing and (answer := answer_goods(enquiry)):
        return answer
    is_row = is_named and (enquiry.asks(f"{cues.PRICE}|{cues.STOCK}|{cues.WARRANTY}|have") or bool(enquiry.carried))
    if (enquiry.topic - ROW_TERMS if is_row else enquiry.topic) and (
        answer := answer_policy(enquiry, SURE if is_row else 0.46)
    ):
        return _with_goods(enquiry, answer)
    return answer_goods(enquiry) or answer_policy(enquiry)


def _with_spare_part(enquiry: Enquiry, answer: Answer) -> Answer:
    """ "Is the battery covered, and if not how much is one?", where the shop lists that product's battery."""
    index = enquiry.desk.index
    wholes = [index.named_by(t) for item in enquiry.items for t in item.tokens if t.kind is Kind.NOUN]
    parts = {n for token in enquiry.asked for n in index.headed_by(token) if token.terms[-1] in PARTS}
    for number in parts & frozenset().union(*wholes) if enquiry.asks(cues.PRICE) else ():
        for option in answer.options:
            add_price(enquiry, option.draft, enquiry.desk.products[number])
    return answer


def _with_side_answers(enquiry: Enquiry, answer: Answer) -> Answer:
    for option in answer.options:
        if option.draft.outcome == "answer":
            add_side_answers(enquiry, option.draft)
    return _with_goods(enquiry, answer) if answer.intent == "delivery_info" else answer


def _with_goods(enquiry: Enquiry, answer: Answer) -> Answer:
    """Put the product's own facts first, if a separate clause asks for them."""
    parts = [
        part
        for part in clauses(enquiry.asked)
        if not has(part, f"{cues.POLICY}|{cues.DELIVERY}|{cues.ADD_ON}|discount")
    ]
    is_asked = any(
        has(part, "price|stock") or (has(part, "how much") and any(t.kind is Kind.NOUN for t in part)) for part in parts
    )
    is_clear = enquiry.items and all(len(item.numbers) == 1 and item.is_exact for item in enquiry.items)
    if is_asked and is_clear and (facts := facts_draft(enquiry, enquiry.items)).outcome == "answer":
        for option in answer.options:
            option.draft.lead_with(facts)
    return answer
