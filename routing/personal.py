"""Separates what a customer asks from what they say of who they are."""

import re
from collections.abc import Sequence

from routing.lexicon import Kind
from routing.masking import mask
from routing.questions import is_question
from routing.tokens import Token, has, read

_CLAUSE = re.compile(r".+?(?:(?<!\bNo)[.,!?;](?=\s|$)|[，。！？；\n]|$)\s*", re.DOTALL | re.IGNORECASE)
_CONTACT = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<![\w.])\+?\d(?:[ -]?\d){8,14}", re.ASCII)
# Where a question begins in a sentence that has no comma before it.
_OPENER = re.compile(
    r"\b(?:(?:do|does|can|could|is|are|will|may) (?:you|u|i|we|there|it)|how|what|when|where|which|"
    r"boleh|berapa|ada|adakah|bila|nak tanya)\b|请问|可以|有没有",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(
    r"\b(?:i'?m|i’m|i am|my name|this is|nama saya|saya (?:nama|ni|dari)|jalan|jln|lorong|taman|tmn|kampung)\b|"
    r"我(?:是|叫|姓|住)|^\W*住",
    re.IGNORECASE,
)
_PRIVATE_KINDS = (Kind.UNKNOWN, Kind.NUMBER, Kind.CODE, Kind.PLACE)


def without_personal(text: str) -> str:
    """Leaves out greetings, thanks, introductions and contact details. A condition on the question stays."""
    kept = [part for part in _parts(text) if not _is_aside(part)]
    return " ".join(mask(_CONTACT.sub("", "".join(kept))).split()).strip(",，;； ")


def names_in(text: str) -> set[str]:
    """The words of an introduction that no dictionary knows."""
    return unknown_words(" ".join(part for part in _parts(text) if _is_introduction(part)))


def unknown_words(text: str) -> set[str]:
    return {token.spelling for token in read(text) if token.kind is Kind.UNKNOWN and len(token.spelling) > 2}


def may_identify(text: str, public: str) -> bool:
    """Whether it has a name, a figure or a place that the public text does not."""
    known = {token.gloss for token in read(public)}
    return any(token.kind in _PRIVATE_KINDS and token.gloss not in known for token in read(text))


def _parts(text: str) -> list[str]:
    parts = []
    for clause in _CLAUSE.findall(text):
        introduction = _INTRODUCTION.search(clause)
        opener = introduction and _OPENER.search(clause, introduction.end())
        is_run_on = introduction and opener and not _OPENER.search(clause, 0, introduction.start())
        parts += [clause[: opener.start()], clause[opener.start() :]] if opener and is_run_on else [clause]
    return parts


def _is_introduction(clause: str) -> bool:
    tokens = read(clause)
    is_a_name = has(tokens[:2], "i|hello") and any(token.kind is Kind.UNKNOWN for token in tokens)
    is_of_themselves = _INTRODUCTION.search(clause) and any(token.kind in _PRIVATE_KINDS for token in tokens)
    return not is_question(tokens) and bool(
        is_of_themselves or (is_a_name and _has_only_names(tokens)) or _CONTACT.search(clause)
    )


def _has_only_names(tokens: Sequence[Token]) -> bool:
    return all(token.kind in _PRIVATE_KINDS or not token.terms for token in tokens)


def _is_aside(clause: str) -> bool:
    tokens = read(clause)
    is_courtesy = has(tokens, "hello|thanks|ok") and not is_question(tokens) and not any(t.terms for t in tokens)
    return is_courtesy or _is_introduction(clause)
