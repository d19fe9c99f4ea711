"""What the language models are told. A change here makes the handoff gate run again."""

from collections.abc import Sequence

from routing.grounding import Evidence
from routing.language import detect_language
from routing.tokens import gloss_of, read
from supportbot.answering.facts import Facts

INSTRUCTIONS = (
    "You are the assistant of a "
    "small shop in Malaysia. Answer "
    "the customer briefly, using only facts that you are given."
)
ADVICE_TOKENS = 40
ADVICE_STARTS = {"en": "The", "ms": "", "zh": ""}


def readable(text: str, languages: Sequence[str]) -> str:
    """A model that cannot read the language gets the word-by-word English gloss."""
    return text if detect_language(text) in languages else gloss_of(read(text))


def advice_question(rows: Sequence[Evidence]) -> str:
    listed = "\n".join(f"- {row.subject}: {row.text}" for row in rows)
    return f"Products:\n{listed}\nIn one sentence, name the product that suits me and one feature of it from the list."


def summary(facts: Facts) -> str:
    """Stands in for turns that no longer fit."""
    known = {"delivery place": facts.place, "floor": facts.floor, "orders": ", ".join(facts.orders), **facts.details}
    return (
        "Earlier in this conversation: "
        + ("; ".join(f"{name}: {value}" for name, value in known.items() if value) or "nothing to note")
        + "."
    )
