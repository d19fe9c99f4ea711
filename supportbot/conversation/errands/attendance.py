"""A customer's "I am coming", in answer to a reminder. `bookings.py` has the other answers: move and cancel."""

import re

from routing import assent
from routing.text import normalise
from supportbot.conversation.desk import Visit
from supportbot.conversation.errands.booking_requests import BOOK, CANCEL, MOVE, action_asked, coming_bookings
from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.errands.model import Deed, Known, Stage, Step, Terms
from supportbot.conversation.reasons import Reason
from supportbot.conversation.updating.facts import Pending
from supportbot.conversation.wording.drafts import Draft

COMING, LATE = "coming", "late"
ACTIONS: tuple[str, ...] = (COMING,)
TOPIC = "appointment"
MOST_WORDS = 10
_COMES = re.compile(
    r"\b(?:coming|will come|be there|see (?:you|u)|attend\w*|datang|dtg|hadir|jumpa)\b|会[来到去]|准时|到时见"
)
_IS_LATE = re.compile(r"\b(?:late|lambat|lewat)\b|迟到|晚[点一到]")
_DOUBTS = re.compile(
    r"\b(?:not|no|cant|cannot|wont|unable|maybe|late|later|but|if|instead|move|change|cancel|"
    r"tak|tidak|x|mungkin|lambat|lewat|tapi|kalau|pindah|tukar|batal)\b|[不没迟晚但改换]|可能|取消"
)


def is_on(visit: Visit) -> bool:
    return visit.desk.knowledge.shop.reminders.enabled


def _meant(heard: Heard) -> list[Known]:
    """One phone may have been reminded of several. A day or a time that is none of theirs asks for a move."""
    reminded = [e for e in coming_bookings(heard) if e.id in heard.facts.reminded and e.state is Stage.CONFIRMED]
    text, zone = heard.message.text.casefold(), heard.visit.now.tzinfo
    by_name = [each for each in reminded if each.terms.name and each.terms.name.casefold() in text]
    named = heard.named_among(reminded) if heard.numbers else by_name or reminded
    starts = [(each, each.terms.starts_at.astimezone(zone)) for each in named if each.terms.starts_at]
    starts = [(each, at) for each, at in starts if not heard.days or at.date() in heard.days]
    return [each for each, at in starts if not heard.times or any(at.time() in times for times in heard.times)]


def opened_by(heard: Heard) -> Pending | None:
    facts, text = heard.facts, normalise(heard.message.text)
    if facts.pending or not facts.reminded:
        return None
    # After an answer to something else, "ok" is about that answer.
    is_an_answer = facts.recorded in facts.reminded and not any(not word.is_weak for word in heard.goods.words)
    if is_an_answer and _IS_LATE.search(text):
        return Pending(COMING, details={LATE: "yes"})
    is_sure = not (heard.is_question or _DOUBTS.search(text.replace("no problem", "")))
    says_so = bool(_COMES.search(text)) and len(heard.message.tokens) <= MOST_WORDS
    if is_sure and (says_so or (is_an_answer and heard.is_yes)) and _meant(heard):
        return Pending(COMING)
    return _other_answer(heard, text) if is_an_answer and len(facts.reminded) == 1 else None


def _other_answer(heard: Heard, text: str) -> Pending | None:
    """Those that only a reminder makes clear: a bare "no", or "can I come at 4?". Each is read back."""
    if not heard.visit.desk.knowledge.shop.booking.enabled or not coming_bookings(heard):
        return None
    if assent.is_no(text, heard.message.tokens):
        return Pending(CANCEL, about=heard.facts.recorded)
    is_another_time = heard.has_a_when and not _meant(heard) and action_asked(heard) == BOOK
    return Pending(MOVE, about=heard.facts.recorded) if is_another_time and not heard.message.says("book") else None


def take_details(heard: Heard, pending: Pending) -> bool:
    return False


def next_step(heard: Heard, pending: Pending) -> Step:
    draft = Draft(heard.visit.language)
    if LATE in pending.details:  # whether that will do is for staff to say
        return Step(draft.hand_over(Reason.APPOINTMENT, None))
    terms = Terms(details={"errands": " ".join(str(each.id) for each in _meant(heard))})
    return Step(draft.add("outreach_coming"), deed=Deed(COMING, terms), needs_yes=False)
