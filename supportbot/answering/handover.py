"""What must go to a person whatever the files say, and the notice that tells the customer so."""

from datetime import datetime

from routing import guards
from routing.dangers import Danger, danger_in
from routing.lexicon import LANGUAGES
from supportbot.answering import cues
from supportbot.answering.drafts import Answer, Draft, Line
from supportbot.answering.enquiry import Enquiry, is_question
from supportbot.answering.wording import say
from supportbot.knowledge.calendar import Calendar
from supportbot.knowledge.shop import Shop

SAFETY = "safety"
OPT_OUT = "opt_out"
OPT_IN = "opt_in"
LONGEST_FRAGMENT = 6  # tokens
LIKELY = 0.35
SURE = 0.8  # confidence at which the classifier alone may act in place of a rule


def notice(language: str, calendar: Calendar, now: datetime) -> Line:
    opening = calendar.next_opening(now)
    # With no templates for their language, give it in the two that they are likeliest to read.
    languages = [language] if language in LANGUAGES else ["en", "ms"]
    if opening is None or opening <= now:
        return Line("\n".join(say(each, "to_staff_now") for each in languages), [])
    return Line(
        "\n".join(say(each, "to_staff_later", day=opening.date(), time=f"{opening:%H:%M}") for each in languages), []
    )


def _safety(shop: Shop, language: str, danger: Danger | None) -> Answer:
    """Her own advice takes the place of ours, but nothing takes the place of 999."""
    draft = Draft(language, "human", SAFETY)
    if shop.safety_advice and danger is not Danger.HARM:
        draft.add_text(shop.safety_advice, shop.safety_advice)
    else:
        draft.add(f"safety_{danger or 'unsure'}")
    draft.add("call_999")
    if shop.emergency_phone:
        draft.add("our_emergency_line", shop.emergency_phone, phone=shop.emergency_phone)
    return Answer.of(draft, intent=SAFETY)


def _opt_out(language: str) -> Answer:
    return Answer.of(Draft(language).add("opted_out"), intent=OPT_OUT)


def by_rules(
    shop: Shop, text: str, language: str, has_attachment: bool = False, has_opted_out: bool = False
) -> Answer | None:
    """Needs no model and no index."""
    intent = guards.guarded_intent(text)
    if intent in (SAFETY, OPT_OUT):
        return _safety(shop, language, danger_in(text)) if intent == SAFETY else _opt_out(language)
    if has_opted_out and guards.is_opt_in(text):
        return Answer.of(Draft(language).add("opted_in"), intent=OPT_IN)
    if intent:
        return Answer.of(Draft(language, "human", "asked for a person"), intent=intent)
    if has_attachment:
        return Answer.of(Draft(language, "human", "attachment").add("attachment"))
    return None if language in LANGUAGES else Answer.of(Draft(language, "human", "language"))


def by_meaning(enquiry: Enquiry) -> Answer | None:
    intent, confidence = enquiry.prediction.intent, enquiry.prediction.confidence
    # Small talk around a question resembles many things a little; the rules have already looked for real danger.
    if enquiry.is_long and confidence < LIKELY and is_question(enquiry.asked):
        intent = ""
    is_plain_question = enquiry.asks(f"{cues.PRICE}|{cues.STOCK}|warranty|cover|how long")
    is_follow_up = bool(enquiry.offers.state.asks) and len(enquiry.tokens) <= LONGEST_FRAGMENT
    if intent == SAFETY and (confidence >= SURE or not (is_plain_question or is_follow_up)):
        return _safety(enquiry.desk.knowledge.shop, enquiry.language, None)
    if (
        intent == OPT_OUT
        and confidence >= SURE
        and not is_plain_question
        and not enquiry.items
        and not enquiry.says("order|delivery thing")
    ):
        return _opt_out(enquiry.language)
    if (
        intent in ("wants_human", OPT_OUT)
        and not guards.declines_person(enquiry.text)
        and not (enquiry.items and is_plain_question)
    ):
        return Answer.of(enquiry.for_staff("asked for a person", None))
    is_about_terms = is_question(enquiry.asked) and enquiry.asks(f"{cues.WARRANTY}|how long|how much|price")
    is_story = enquiry.is_long and is_question(enquiry.asked) and not enquiry.is_about("complaint", within=0.1)
    is_angry = guards.is_complaint(enquiry.text, is_story=is_story)
    if is_angry or (intent == "complaint" and (confidence >= SURE or not is_about_terms)):
        return Answer.of(enquiry.for_staff("complaint", "sorry"))
    if guards.claims_payment(enquiry.text) and (not enquiry.is_long or enquiry.is_about("payment", within=0.1)):
        return Answer.of(enquiry.for_staff("claim of payment", "payment_noted"), intent="payment")
    is_demand = enquiry.asks(r"(?:want|please|get) (?:\w+ ){0,2}(?:refund|cancel|return|exchange)|refund (?:i|my)")
    if is_demand and not is_question(enquiry.asked) and not enquiry.says("if"):
        return Answer.of(enquiry.for_staff("a refund to be decided", None), intent="return_refund")
    is_bargaining = enquiry.asks(
        r"(?:special|\d+ percent) discount|discount \d+ percent|"
        r"dealer price|price dealer|better price|ago price|price ago|"
        r"can (?:\w+ )?(?:less|cheap|discount)|"
        r"(?:get|have) discount|cheap bit"
    )
    is_bulk = enquiry.says("bulk|member|many") or any(item.amount and item.amount.value >= 5 for item in enquiry.items)
    if enquiry.subjects() and (
        (is_bargaining and not is_bulk) or (enquiry.asks("dealer") and enquiry.asks(cues.PRICE))
    ):
        return Answer.of(enquiry.for_staff("a discount to be decided", None))
    return None
