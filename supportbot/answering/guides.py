"""The owner's buying guides: which products are big enough, and what each of a guide's "if"s would change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from routing.lexicon import Kind
from routing.tokens import Token, gloss_of, has, read, split_at
from supportbot.answering.desk import text_of
from supportbot.answering.enquiry import Enquiry, clauses, is_question
from supportbot.knowledge.model import Passage

MOST_CONDITIONS = 2  # each doubles the number of drafts
LONGEST_QUESTION = 200  # characters
NOT_SIZES = ("month", "day", "week", "hour", "oclock", "floor")


@dataclass(frozen=True)
class Sizing:
    """The products that are enough for a size that the customer gave, grouped from the smallest up."""

    steps: list[list[int]]
    guide: int | None = None  # the passage that says so, where the rows do not


@dataclass(frozen=True)
class Condition:
    text: str  # in English
    goes_up: bool
    products: frozenset[int]  # those that it leaves


def sizing(enquiry: Enquiry, numbers: Sequence[int]) -> Sizing:
    """For a size given now or earlier: "180 sq ft", "8 people"."""
    said = [token for tokens in (*enquiry.earlier_tokens, enquiry.tokens) for token in tokens]
    named = {id(token) for item in enquiry.items for token in item.tokens}
    needs = {
        t.unit: t.value
        for t in said
        if (t.kind is Kind.MEASURE or t.unit == "person") and id(t) not in named and t.unit not in NOT_SIZES
    }

    def enough(pattern: str, tokens: Sequence[Token]) -> list[Decimal]:
        stated = re.findall(pattern + r" ([\d.]+) ([a-z]+)", gloss_of(tokens))
        return [Decimal(value) for value, unit in stated if unit in needs and Decimal(value) >= needs[unit]]

    index = enquiry.desk.index
    if limits := [(limit, n) for n in numbers for limit in enough(r"(?:maximum|\d)(?: [a-z]+)?", index.details[n])]:
        return Sizing(_steps(limits))
    guide = None
    for position, passage in enumerate(enquiry.desk.quotable if needs else ()):
        for clause in clauses(read(text_of(passage))):
            sized = [n for t in clause[:1] if t.kind is Kind.MEASURE for n in index.named_by(t) if n in numbers]
            limits += [(limit, number) for limit in enough("maximum", clause) for number in sized]
        guide = position if limits and guide is None else guide
    return Sizing(_steps(limits), guide)


def _steps(limits: Sequence[tuple[Decimal, int]]) -> list[list[int]]:
    return [[n for limit, n in limits if limit == step] for step in sorted({limit for limit, _ in limits})]


def may_be_an_exception(enquiry: Enquiry, guide: Passage) -> bool:
    """Whether a sizing guide's "if ..." shares a word with this customer, so that its table alone might mislead."""
    sentences = [s for s in split_at(read(text_of(guide)), Kind.STOP) if has(s, "if")]
    words = {t.unit or t.gloss for s in sentences for t in s if t.kind in (Kind.NOUN, Kind.ATTRIBUTE, Kind.MEASURE)}
    said = {token.unit or token.gloss for tokens in (*enquiry.earlier_tokens, enquiry.tokens) for token in tokens}
    return bool(words & said - {token.gloss for item in enquiry.items for token in item.tokens})


def bare_question(enquiry: Enquiry) -> str:
    """Their own words, without the clauses that tell a story. Any other wording would sway a model by itself."""
    parts = [(part, read(part)) for part in re.findall(r"[^,.;!?，。；！？\n]+[,.;!?，。；！？\n]*", enquiry.text)]
    asking = [part for part, tokens in parts if is_question(tokens) or enquiry.desk.index.find(tokens)]
    return "".join(asking).strip()[-LONGEST_QUESTION:]


def premise_of(passage: Passage) -> list[Token]:
    """What an FAQ's question says of the customer before it asks: "I am left-handed. Which scissors?"."""
    sentences = split_at(read(passage.question), Kind.STOP)
    return sentences[0] if len(sentences) > 1 and not is_question(sentences[0]) else []


def conditions_of(enquiry: Enquiry, guide: int, numbers: Sequence[int]) -> list[Condition]:
    """Empty unless the effect of every one is understood, since a rule that is left out may be the one that applies."""
    passage = enquiry.desk.quotable[guide]
    sentences = split_at(read(text_of(passage)), Kind.STOP)
    rules = [(premise, sentences[0])] if sentences and (premise := premise_of(passage)) else []
    for sentence in (sentence for sentence in sentences if has(sentence, "if")):
        start = next(position for position, token in enumerate(sentence) if has([token], "if"))
        condition = clauses(sentence[start:])[0]
        rules.append((condition[1:], sentence[:start] + sentence[start + len(condition) :]))
    conditions = []
    for condition, effect in rules:
        words = [token for token in condition if token.kind is not Kind.STOP and token.gloss != ","]
        is_english = enquiry.desk.passage_languages[guide] == "en"
        text = " ".join(token.text for token in words) if is_english else gloss_of(words)
        goes_up = bool(re.search(r"size up|size (?:bigger|larger)", " ".join(t.text for t in effect))) or has(
            effect, r"(?:next|big) size|size (?:\w+ )?big"
        )
        named = [fits for m in enquiry.desk.index.find(effect) if 0 < len(fits := m.fits & set(numbers)) < len(numbers)]
        if not text or not (goes_up or named):
            return []
        conditions.append(Condition(text, goes_up, frozenset(numbers if goes_up else min(named, key=len))))
    return conditions if len(conditions) <= MOST_CONDITIONS else []


def choose(numbers: Sequence[int], sizes: Sizing, holding: Sequence[Condition]) -> list[int]:
    """What the guide recommends when those conditions hold, or nothing if it does not say."""
    step = sum(condition.goes_up for condition in holding)
    if step >= max(len(sizes.steps), 1):
        return []
    chosen = [n for n in (sizes.steps[step] if sizes.steps else numbers) if all(n in c.products for c in holding)]
    return chosen if len(chosen) < len(numbers) else []
