"""One turn of a conversation, read: what it asks, and about which products and place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from routing.intents import Prediction
from routing.lexicon import Kind
from routing.tokens import Token, has, read, split_at, terms_of
from supportbot.answering import cues
from supportbot.answering.desk import Desk
from supportbot.answering.drafts import Draft, Outcome
from supportbot.answering.facts import Facts
from supportbot.answering.flat import Product
from supportbot.answering.offer_reading import Reading
from supportbot.answering.wording import day_name
from supportbot.knowledge.model import Record, Source, TierPrice

SHORT_MESSAGE = 24  # tokens
QUESTION_WORDS = frozenset(
    {"?", "how much", "how many", "how long", "what", "which", "when", "where", "how", "can", "price", "total"}
)
_PARTICLES = re.compile(r"\b(ke|kah|tak|x|ka|or not|meh)\W*$|[吗嗎呢]")


def is_question(tokens: Sequence[Token]) -> bool:
    return any(t.gloss in QUESTION_WORDS for t in tokens) or bool(_PARTICLES.search(" ".join(t.text for t in tokens)))


def clauses(tokens: Sequence[Token]) -> list[list[Token]]:
    runs: list[list[Token]] = [[]]
    for token in tokens:
        runs[-1].append(token)
        if token.kind is Kind.STOP or token.gloss in (",", "-"):
            runs.append([])
    return [run for run in runs if run]


def question_part(tokens: list[Token]) -> list[Token]:
    """A long message tells a story and then asks; cues in the story would mislead."""
    if len(tokens) <= SHORT_MESSAGE:
        return tokens
    sentences = split_at(tokens, Kind.STOP)
    asking = (
        [s for s in sentences if s[-1].gloss == "?"] or [s for s in sentences[-2:] if is_question(s)] or sentences[-1:]
    )
    part = [token for sentence in asking for token in sentence]
    if len(part) > 2 * SHORT_MESSAGE:
        part = [token for clause in clauses(part)[-4:] for token in clause]
    return part


@dataclass
class Item:
    """Something that the customer named or pointed back to, and the products that it may be."""

    numbers: list[int]
    amount: Token | None = None  # a count, weight or volume
    quantity: int | None = None  # from an earlier turn
    is_exact: bool = True
    is_recalled: bool = False
    is_guess: bool = False  # from part of a name
    tokens: list[Token] = field(default_factory=list)


@dataclass
class Enquiry:
    desk: Desk
    text: str
    language: str
    tokens: list[Token]
    asked: list[Token]
    prediction: Prediction
    facts: Facts
    earlier: Sequence[str]  # the customer's earlier messages in this episode
    identities: Sequence[str]  # phone numbers or email addresses that the channel has verified as theirs
    now: datetime  # in the shop's zone
    offers: Reading
    items: list[Item] = field(default_factory=list)  # named in this message
    unlisted: list[Token] = field(default_factory=list)  # goods that it names and the shop does not list
    place: str = ""  # named in this message
    carried: list[Token] = field(default_factory=list)  # the last question's cues, when this one has none
    is_focus_given: bool = False  # by a message or advert that they are replying to

    def asks(self, pattern: str) -> bool:
        return has(self.carried + self.asked, pattern)

    def says(self, pattern: str) -> bool:
        return has(self.carried + self.tokens, pattern)

    def is_about(self, *intents: str, within: float = 0) -> bool:
        """Whether one of these is the best intent, or scores `within` that much of the best."""
        scores = self.prediction.scores
        return max(scores[intent] for intent in intents) >= max(scores.values()) - within

    def draft(self, outcome: Outcome = "answer") -> Draft:
        return Draft(self.language, outcome)

    def as_of(self, source: Source) -> str:
        return day_name(self.language, self.desk.as_of(source), "short_date")

    def for_staff(self, reason: str, key: str | None = "not_sure", **slots: str) -> Draft:
        draft = Draft(self.language, "human", reason)
        return draft.add(key, *slots.values(), **slots) if key else draft

    @property
    def is_long(self) -> bool:
        return len(self.tokens) > SHORT_MESSAGE

    @cached_property
    def rest(self) -> list[Token]:
        """The question without the products' names."""
        named = {token.gloss for item in self.items if not item.is_guess for token in item.tokens}
        return [token for token in self.carried + self.asked if token.gloss not in named]

    @cached_property
    def topic(self) -> set[str]:
        """What it asks about besides a listed product and the usual things that a row says of one."""
        telling = (Kind.NOUN, Kind.ATTRIBUTE, Kind.UNKNOWN, Kind.WORD)
        return terms_of(t for t in self.rest if t.kind in telling and not re.fullmatch(cues.COMMONPLACE, t.gloss))

    @cached_property
    def earlier_tokens(self) -> list[list[Token]]:
        return [read(text, names=self.desk.names) for text in self.earlier]

    @property
    def own_orders(self) -> list[Record]:
        return [record for record in self.own_records if not record.is_account]

    @property
    def own_records(self) -> list[Record]:
        return [record for known in self.identities for record in self.desk.records_by_identity.get(known, ())]

    def tier_price(self, product: Product) -> TierPrice | None:
        """Their own price, if their record puts them in a tier that has one."""
        prices = (self.desk.tier_prices.get((product.key, record.tier.casefold())) for record in self.own_records)
        return next(filter(None, prices), None)

    def counted_on(self, product: Product) -> str:
        return day_name(self.language, self.desk.counted_at(product), "short_date")

    def recalled(self) -> list[Item]:
        """What "it" refers to: the products last spoken of."""
        known = {want.keys: want.quantity for want in self.facts.products}
        items = [
            Item(
                [self.desk.numbers[key] for key in want.keys if key in self.desk.numbers],
                None,
                want.quantity or known.get(want.keys),
            )
            for want in self.facts.focus
        ]
        for item in items:
            item.is_recalled = True
        return [item for item in items if item.numbers]

    def subjects(self) -> list[Item]:
        """The products named now, or else the ones last spoken of, unless it names something else."""
        return self.items or ([] if self.unlisted else self.recalled())
