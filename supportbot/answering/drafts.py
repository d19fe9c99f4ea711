"""A reply as lines that each carry their evidence, and the plan that offers one or more of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from decimal import Decimal
from typing import Literal, Self

from routing.grounding import Evidence, line_fault
from routing.tiers import Tier
from supportbot.answering.facts import Facts, Want
from supportbot.answering.flat import DeliveryRate, Product, Rule
from supportbot.answering.wording import say
from supportbot.knowledge.model import Charge, Closure, Entry, Passage, Record, Source
from supportbot.knowledge.values.amounts import money
from supportbot.translation import N_

Outcome = Literal["answer", "ask", "human", "decline", "silent"]
Cited = Product | Record | DeliveryRate | Passage | Rule | Closure | Entry | Charge


POLICY_APPLIED, COMPARISON = N_("a policy applied to a situation"), N_("a comparison or advice")
EARLIER_TURNS = N_("a reference to earlier turns")


@dataclass(frozen=True)
class Line:
    text: str
    evidence: list[str]


def evidence_of(value: object) -> str:
    """A record's fields, or a computed amount, as text for the grounding check."""
    if isinstance(value, Decimal):
        return money(value)
    if isinstance(value, tuple):
        return " ; ".join(map(evidence_of, value))
    if is_dataclass(value):
        unsaid = ("source", "phones", "emails", "balance", "key", "cell")
        return evidence_of(tuple(getattr(value, f.name) for f in fields(value) if f.name not in unsaid))
    return str(value)


@dataclass
class Draft:
    language: str
    outcome: Outcome = "answer"
    reason: str = ""  # why a person is needed
    lines: list[Line] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    focus: list[Want] | None = None  # what "it" means from here on, if this draft settles that
    is_total: bool = False

    def add(self, key: str, /, *basis: Cited | Decimal | str, **slots: object) -> Self:
        """Append a sentence. `basis` is what it may take figures from: rows, passages and computed amounts."""
        return self.add_text(say(self.language, key, **slots), *basis)

    def add_text(self, text: str, *basis: Cited | Decimal | str) -> Self:
        self.lines.append(Line(text, [evidence_of(item) for item in basis]))
        cited = [item.source for item in basis if not isinstance(item, Decimal | str)]
        self.sources = list(dict.fromkeys([*self.sources, *cited]))
        return self

    def extend(self, other: "Draft") -> Self:
        self.lines += [line for line in other.lines if line not in self.lines]
        self.sources = list(dict.fromkeys([*self.sources, *other.sources]))
        if other.outcome == "human":
            self.outcome, self.reason = other.outcome, other.reason
        return self

    def lead_with(self, other: "Draft") -> None:
        self.lines = other.lines + [line for line in self.lines if line not in other.lines]
        self.sources = list(dict.fromkeys([*other.sources, *self.sources]))

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def fault(self) -> str | None:
        return next((fault for line in self.lines if (fault := line_fault(line.text, line.evidence))), None)


@dataclass(frozen=True)
class Option:
    draft: Draft
    claim: str = ""  # in English; a model judges how well it follows from the conversation
    prior: float = 0  # what retrieval or the rules think of it
    assumes: Sequence[str] = ()  # in place of a claim: what must be true of the customer, for a model to judge


@dataclass
class Answer:
    options: list[Option]  # the likeliest first
    tier: Tier = Tier.LOOKUP
    intent: str | None = None  # where the answer knows better than the classifier
    advice_from: list[Evidence] = field(default_factory=list)  # rows that the large model may write a sentence on
    bare_question: str = ""  # what the options' assumptions are judged against
    why_large: str = ""  # what makes it a question for the large model, if it is one

    @classmethod
    def of(cls, draft: Draft, *, intent: str | None = None) -> "Answer":
        return cls([Option(draft)], intent=intent)


@dataclass
class Plan:
    """All that a model worker needs to finish a reply, without the shop's knowledge."""

    answer: Answer
    language: str
    intent: str
    confidence: float
    triaged_by: str
    facts: Facts
    handover: Line  # the notice to add if a person takes over
    summary: str = ""  # for a model that has no room for the whole conversation
    revision: int = 0  # of the knowledge


@dataclass
class Handoff:
    """How a model came by a conversation that the other one had read."""

    method: Literal["kv", "reread", "summary"]
    reason: str
    tokens_mapped: int = 0
    tokens_read: int = 0  # of its prompt: any history that it re-read, and the question
    tokens_decoded: int = 0
    tokens_processed: int = 0  # those, and the options that it scored


@dataclass
class Decision:
    draft: Draft
    tier: Tier
    handoff: Handoff | None = None
    dropped: str | None = None  # why a model's sentence failed the grounding check
