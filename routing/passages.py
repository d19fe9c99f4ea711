"""Ranks FAQ answers and policy clauses by shared glosses and by the encoder's similarity."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from routing.encoding import Encoder, Vectors
from routing.lexicon import Kind
from routing.tokens import Token, gloss_of, read, terms_of

TITLE_WEIGHT = 1.4
SECTION_WEIGHT = 0.6
# Products are named in passing far more often than they are the point of a policy question.
KIND_WEIGHTS = {
    Kind.NOUN: 0.8,
    Kind.ATTRIBUTE: 0.6,
    Kind.UNKNOWN: 0.7,
    Kind.NUMBER: 0.2,
    Kind.COUNT: 0.2,
    Kind.PLACE: 0.4,
}
LEXICAL_SHARE = 0.55


@dataclass(frozen=True)
class Entry:
    title: str  # the FAQ's question, if it has one
    text: str
    section: str = ""


@dataclass(frozen=True)
class Hit:
    number: int
    score: float  # about 1 for a restatement of the title, and under 0.3 for a stranger
    shared: frozenset[str]


def search_terms(tokens: Sequence[Token]) -> dict[str, float]:
    weights = {term: KIND_WEIGHTS.get(t.kind, 1) / len(t.terms) ** 0.5 for t in tokens for term in t.terms}
    # "30 days" also answers "how many days" and "how long".
    weights |= {token.unit: 0.5 for token in tokens if token.kind is Kind.MEASURE}
    if any(token.unit in ("hour", "day", "week", "month") for token in tokens):
        weights.setdefault("how long", 0.5)
    return weights


class PassageIndex:
    def __init__(self, entries: Sequence[Entry], encoder: Encoder | None) -> None:
        self._encoder = encoder
        self._size = len(entries)
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        self.terms: list[set[str]] = []
        self.glosses: list[str] = []
        titles = []
        for number, entry in enumerate(entries):
            title, text = read(entry.title), read(entry.text)
            fields = ((read(entry.section), SECTION_WEIGHT), (text, 1), (title, TITLE_WEIGHT))
            damping = 1 / (0.85 + 0.15 * len(terms_of(text)) / 15)
            repeats = Counter(term for token in text for term in token.terms)
            for tokens, weight in fields:
                for term in search_terms(tokens):
                    self._postings[term][number] = weight * damping * (1.15 if repeats[term] > 1 else 1)
            self.terms.append(terms_of(title + text))
            self.glosses.append(gloss_of(title + text))
            titles.append(gloss_of(title or text))
        self._vectors: list[Vectors] = []
        if encoder and entries:
            originals = [f"{entry.title} {entry.text}" for entry in entries], [e.title or e.text for e in entries]
            self._vectors = [encoder.encode(texts) for texts in (*originals, self.glosses, titles)]

    def rarity(self, term: str) -> float:
        held = len(self._postings.get(term, ()))
        return math.log(1 + (self._size + 10) / (held + 0.5)) if held else 0

    def holders(self, term: str) -> int:
        return len(self._postings.get(term, ()))

    def search(self, text: str, tokens: Sequence[Token], faint: Collection[str] = (), limit: int = 8) -> list[Hit]:
        """Terms in `faint` count for half."""
        lexical = np.zeros(self._size, dtype=np.float32)
        # A fixed amount in the divisor keeps one shared word from counting as a perfect match.
        possible = 2.0
        terms = {term: weight / 2 if term in faint else weight for term, weight in search_terms(tokens).items()}
        for term, weight in terms.items():
            possible += weight * (self.rarity(term) or 1)
            for number, strength in self._postings.get(term, {}).items():
                lexical[number] += weight * self.rarity(term) * strength
        scores = lexical / possible
        if self._encoder and self._vectors:
            original, gloss = self._encoder.encode([text, gloss_of(tokens)])
            whole, title, whole_gloss, title_gloss = self._vectors
            similarity = np.maximum(whole @ original, title @ original) + np.maximum(
                whole_gloss @ gloss, title_gloss @ gloss
            )
            scores = LEXICAL_SHARE * scores + (1 - LEXICAL_SHARE) * similarity / 2
        best = np.argsort(-scores, kind="stable")[:limit]
        return [
            Hit(int(n), float(scores[n]), frozenset(t for t in terms if n in self._postings.get(t, ()))) for n in best
        ]
