"""Triage: decides what a message needs, and drafts the reply or the options that a model will choose among."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime

from routing.dangers import is_safety_report
from routing.language import detect_language
from routing.lexicon import Kind
from routing.quantities import is_quantity
from routing.text import HAN
from routing.tiers import Tier
from routing.tokens import has, read
from supportbot.answering import cues, handover
from supportbot.answering.desk import Desk
from supportbot.answering.drafts import Answer, Plan
from supportbot.answering.enquiry import Enquiry, Item, is_question
from supportbot.answering.facts import Facts, Want
from supportbot.answering.from_files import from_files, understood
from supportbot.answering.goods import ask_which
from supportbot.answering.reading import read_enquiry
from supportbot.answering.summary import summarise
from supportbot.knowledge.model import key_of
from supportbot.translation import N_

LONGEST_MESSAGE = 4_000  # characters; a person reads anything longer
SHORT_AGREEMENT = 10  # tokens
GO_AHEAD = N_("they want to go ahead")
SMALL_TALK = ("greeting", "thanks")


@dataclass(frozen=True)
class Turn:
    text: str
    now: datetime
    facts: Facts
    earlier: Sequence[str] = ()
    identities: Sequence[str] = ()
    has_attachment: bool = False
    has_opted_out: bool = False
    context: str = ""  # an advert or an earlier message that they are replying to
    subject: str = ""  # of a thread's first mail


def plan_reply(desk: Desk, turn: Turn) -> Plan:
    turn = _with_subject(desk, turn)
    facts = deepcopy(turn.facts)
    text = turn.text[:LONGEST_MESSAGE]
    language = facts.language = detect_language(text, facts.language)
    notice = handover.notice(language, desk.knowledge.calendar, turn.now)
    if answer := handover.by_rules(desk.knowledge.shop, turn.text, language, turn.has_attachment, turn.has_opted_out):
        intent, confidence = (answer.intent, 1.0) if answer.intent else ("out_of_scope", 0.0)
        return Plan(answer, language, intent, confidence, "rules", facts, notice)
    earlier = [message[:LONGEST_MESSAGE] for message in turn.earlier]
    if given := _focus_of_context(desk, turn):
        facts.attend_to(given)
    enquiry = read_enquiry(desk, text, language, facts, earlier, turn.identities, turn.now)
    enquiry.is_focus_given = bool(given)
    if len(turn.text) > LONGEST_MESSAGE:
        answer = Answer.of(enquiry.for_staff("the message is too long", None))
    else:
        answer = _go_ahead(enquiry) or understood(enquiry) or _small_talk(enquiry) or handover.by_meaning(enquiry)
        answer = answer or from_files(enquiry) or _no_answer(enquiry)
    _require_an_amount(enquiry, answer)
    prediction = enquiry.prediction
    triaged_by = "encoder" if desk.classifier.has_encoder else "word counts"
    # "Thanks, and is it in stock?" is about stock.
    topics = {name: score for name, score in prediction.scores.items() if name not in SMALL_TALK}
    intent = answer.intent or (
        max(topics, key=lambda t: topics[t]) if prediction.intent in SMALL_TALK else prediction.intent
    )
    summary = "" if answer.tier is Tier.LOOKUP else summarise(desk, facts, intent)
    return Plan(
        answer, language, intent, prediction.confidence, triaged_by, facts, notice, summary, desk.knowledge.revision
    )


def _with_subject(desk: Desk, turn: Turn) -> Turn:
    """A subject is read as the mail's first line if it adds anything. The body's own quantities win."""
    if not turn.subject:
        return turn
    subject, body = read(turn.subject), read(turn.text[:LONGEST_MESSAGE])
    in_subject, in_body = ([m.fits for m in desk.index.find(tokens) if m.is_strong] for tokens in (subject, body))
    adds_goods = any(all(not fits >= named for named in in_body) for fits in in_subject)
    adds_quantity = in_subject and any(map(is_quantity, subject)) and not any(map(is_quantity, body))
    adds_place = desk.areas.places_in(subject) and not desk.areas.places_in(body)
    adds_question = not in_body and (is_question(subject) or not is_question(body))
    is_order = any(key_of(token.gloss) in desk.order_keys for token in subject)
    if adds_goods or adds_quantity or adds_place or adds_question or is_order or is_safety_report(turn.subject):
        return replace(turn, text=f"{turn.subject}\n{turn.text}".strip())
    return turn


def _focus_of_context(desk: Desk, turn: Turn) -> list[Want]:
    """It says what "this one" means, and nothing else: its figures are neither a source nor a quantity."""
    text, scratch = turn.context[:LONGEST_MESSAGE], Facts()
    if text:
        read_enquiry(desk, text, detect_language(text, turn.facts.language), scratch, (), (), turn.now)
    return [Want(want.keys) for want in scratch.focus]


def is_thanks(text: str) -> bool:
    """The intent of that name also covers a bare "yes" or any emoji, which need no reply but may not be content."""
    return has(read(text[:LONGEST_MESSAGE]), "thanks") or any(sign in text for sign in "🙏👍")


def _go_ahead(enquiry: Enquiry) -> Answer | None:
    """ "Ok confirm" after a price is an order, which only staff can take. It must not pass for thanks."""
    is_agreed = enquiry.says("decide|proceed|teruskan") or (bool(enquiry.facts.quoted) and enquiry.says("order|book"))
    is_bare = len(enquiry.tokens) <= SHORT_AGREEMENT and not enquiry.items and not enquiry.offers.request.amounts
    is_unsure = is_question(enquiry.tokens) or enquiry.says("not|later|no need|cannot|first")
    if enquiry.facts.focus and is_agreed and is_bare and not is_unsure:
        return Answer.of(enquiry.for_staff(GO_AHEAD, "go_ahead_noted"), intent="quotation")
    return None


def _small_talk(enquiry: Enquiry) -> Answer | None:
    is_bare = not any(token.terms for token in enquiry.tokens)
    if enquiry.items or enquiry.place or enquiry.says(cues.ANY) or (enquiry.facts.collecting and not is_bare):
        return None
    is_closing = ((is_bare or enquiry.is_about("thanks")) and enquiry.says("ok|thanks|yes|good")) or not enquiry.tokens
    if is_closing and not is_question(enquiry.tokens) and not (enquiry.says("hello") and not enquiry.says("thanks")):
        return Answer.of(enquiry.draft("silent"), intent="thanks")
    if enquiry.is_about("greeting", "thanks") or (
        is_bare and enquiry.says("hello") and not enquiry.says("how much|where|when")
    ):
        name = enquiry.desk.knowledge.shop.name
        return Answer.of(enquiry.draft().add("greeting", name, shop=name), intent="greeting")
    return None


def _require_an_amount(enquiry: Enquiry, answer: Answer) -> None:
    """A quoted passage is half an answer to a question on price if it has no amount, or leaves a sum to be done."""
    is_priced = enquiry.is_about("price", "quotation", "product_advice")
    wants_sum = (
        is_priced
        and enquiry.asks(cues.PRICE)
        and enquiry.asks(f"{cues.TOTAL}|after discount|trade in .* pay|all .* how much")
    )
    passages = {passage.source for passage in enquiry.desk.quotable}
    for draft in (option.draft for option in answer.options if option.draft.outcome == "answer"):
        tokens = read(draft.text)
        has_amount = any(t.kind is Kind.MONEY or t.unit == "percent" for t in tokens) or has(tokens, "free|cannot")
        if (is_priced and enquiry.asks("price") and not has_amount) or (wants_sum and set(draft.sources) <= passages):
            draft.extend(enquiry.for_staff("no price", None))


def _no_answer(enquiry: Enquiry) -> Answer:
    if enquiry.is_about("out_of_scope") and not enquiry.items:
        return Answer.of(enquiry.draft("decline").add("off_topic"))
    if (
        not is_question(enquiry.tokens)
        and (enquiry.place or enquiry.facts.quantity or enquiry.says("want ask"))
        and len(enquiry.tokens) < 15
    ):
        return Answer.of(enquiry.draft("ask").add("how_can_we_help"))
    if enquiry.is_about("price", "availability") and not (enquiry.items or enquiry.unlisted or enquiry.is_long):
        words = " ".join(token.text for token in enquiry.asked if token.kind in (Kind.UNKNOWN, Kind.ATTRIBUTE))
        guesses = enquiry.desk.similar.closest(re.sub(rf"(?<=[{HAN}]) (?=[{HAN}])", "", words))
        if guesses and (question := ask_which(enquiry, [Item(guesses, is_exact=False)])):
            return question
    is_unlisted = enquiry.unlisted and not enquiry.items and enquiry.is_about("price", "availability", "quotation")
    return Answer.of(enquiry.for_staff("no source", "not_listed" if is_unlisted else "not_sure"))
