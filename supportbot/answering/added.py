"""Answers that the owner added for one question. They go before the files, except over what a sheet says."""

from functools import lru_cache

from kvtransfer.files import fingerprint
from routing.lexicon import Kind
from routing.tokens import read
from supportbot.answering import cues
from supportbot.answering.drafts import Answer, Draft
from supportbot.answering.enquiry import QUESTION_WORDS, Enquiry
from supportbot.answering.policy import add_quotes
from supportbot.knowledge.edits import MOST_ADDED
from supportbot.translation import N_

LONGEST_GIST = 1_000  # characters
DISAGREES = N_("an added answer disagrees with a sheet")
_FILLER = {"hello", "thanks", "please", "ask", "want ask", "ok", "sorry"}
_ASKING = QUESTION_WORDS - {"?", "can", "what", "which"}


def gist_of(text: str) -> str:
    """The same for questions that have the same meaningful words, in any order or language. Empty if it has none."""
    tokens = [token for token in read(text[:LONGEST_GIST]) if token.gloss not in _FILLER]
    words = {("not " if token.negated else "") + term for token in tokens for term in token.terms}
    asking = {"price" if token.gloss == "how much" else token.gloss for token in tokens if token.gloss in _ASKING}
    return fingerprint(sorted((words - {"how much"}) | asking)) if words else ""


_gist_of_added = lru_cache(maxsize=MOST_ADDED)(gist_of)


def with_added_answer(enquiry: Enquiry, answer: Answer | None) -> Answer | None:
    added = {number: passage for number, passage in enumerate(enquiry.desk.quotable) if passage.is_added}
    gist = gist_of(enquiry.text) if added else ""
    number = next((n for n in reversed(added) if gist and _gist_of_added(added[n].question) == gist), None)
    if number is None or (answer and answer.intent == "order_status"):
        return answer
    quoted = add_quotes(enquiry, enquiry.draft(), [number])
    if answer and _rests_on_sheets(enquiry, usual := answer.options[0].draft):
        if _amounts(quoted.text) - _amounts(usual.text):
            return Answer.of(enquiry.for_staff(DISAGREES))
        if enquiry.asks(cues.STOCK) or not (enquiry.items or enquiry.place):  # "it" is another product each time
            return answer
    return Answer.of(quoted)


def _rests_on_sheets(enquiry: Enquiry, draft: Draft) -> bool:
    rows = set(draft.sources) - {passage.source for passage in enquiry.desk.quotable}
    return (
        bool(rows) or draft.outcome == "ask" or (bool(enquiry.items) and draft.reason in ("no price", "stale source"))
    )


def _amounts(text: str) -> set[object]:
    return {token.value for token in read(text) if token.kind is Kind.MONEY}
