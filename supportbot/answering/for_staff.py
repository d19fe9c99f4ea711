"""What the files say about a message, for a person who will decide what to do with it."""

from copy import deepcopy
from dataclasses import dataclass, replace

from routing import guards
from routing.language import detect_language
from supportbot.answering import handover
from supportbot.answering.desk import Desk, text_of
from supportbot.answering.drafts import Draft
from supportbot.answering.from_files import from_files
from supportbot.answering.planner import LONGEST_MESSAGE, Turn
from supportbot.answering.policy import WEAKEST, best_passages
from supportbot.answering.reading import read_enquiry
from supportbot.knowledge.model import Passage

MOST_PASSAGES = 4


@dataclass(frozen=True)
class Help:
    draft: Draft
    passages: list[Passage]


def help_with(desk: Desk, turn: Turn, *, is_for_customer: bool) -> Help:
    """For a customer, it falls back on an opening line in their language."""
    text = turn.text[:LONGEST_MESSAGE]
    language = detect_language(text, turn.facts.language)
    enquiry = read_enquiry(desk, text, language, deepcopy(turn.facts), turn.earlier, turn.identities, turn.now)
    is_upset = enquiry.is_about("complaint", handover.SAFETY) or guards.is_complaint(text)
    is_about_people = is_for_customer and (is_upset or enquiry.is_about("wants_human"))
    answer = None if is_about_people or not text.strip() else from_files(enquiry)
    draft = answer.options[0].draft if answer else None
    if draft is None or draft.outcome not in ("answer", "ask") or draft.fault():
        opening = "staff_sorry" if is_upset else "staff_here" if is_about_people else "staff_checking"
        draft = Draft(language).add(opening) if is_for_customer else Draft(language)
    hits = best_passages(enquiry)[:MOST_PASSAGES] if text.strip() else []
    near = [desk.quotable[hit.number] for hit in hits if hit.score >= WEAKEST * 0.75]
    return Help(draft, [replace(p, text=text_of(p)) for p in near if p.source not in draft.sources])
