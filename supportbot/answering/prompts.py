"""What the language models are told. A change here makes the handoff gate run again."""

from collections.abc import Sequence
from functools import lru_cache

from routing.grounding import Evidence
from routing.language import detect_language
from routing.tokens import gloss_of, read

INSTRUCTIONS = (
    "You are the assistant of a small shop in Malaysia. "
    "Answer the customer briefly, using only facts that you are given."
)
CONDITION_START = "From what you told me,"
ADVICE_TOKENS = 40
ADVICE_STARTS = {"en": "The", "ms": "", "zh": ""}


@lru_cache(maxsize=1_024)  # every turn of a conversation is laid out again for each new one
def readable(text: str, languages: tuple[str, ...]) -> str:
    """A model that cannot read the language gets the word-by-word English gloss."""
    return text if detect_language(text) in languages else gloss_of(read(text))


def bare_question(goods: str) -> str:
    return f"Which {goods} should I get?\n"


def advice_question(rows: Sequence[Evidence]) -> str:
    listed = "\n".join(f"- {row.subject}: {row.text}" for row in rows)
    return f"Products:\n{listed}\nIn one sentence, name the product that suits me and one feature of it from the list."
