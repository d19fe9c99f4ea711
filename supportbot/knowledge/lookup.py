"""A plain lookup by facets: the offers whose labels share the most telling words with a question."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from routing.lexicon import Kind
from routing.text import stem
from routing.tokens import Token, read
from supportbot.knowledge.model import FacetKind, Offer

AROUND_WEIGHT = 0.5  # of a word in an offer's section, tab or description, beside one in its name
CLOSE = 0.02  # scores this near the best are as good


def search_terms(tokens: Sequence[Token]) -> set[str]:
    """Each word's meaning, and its spelling too, since a name may be in a language that the vocabulary lacks."""
    terms = {term for token in tokens if token.kind is not Kind.MONEY for term in token.terms}
    terms |= {f"#{token.text.split()[0]}" for token in tokens if token.kind in (Kind.MEASURE, Kind.NUMBER, Kind.COUNT)}
    return terms | {stem(token.text) for token in tokens if token.kind is Kind.WORD and " " not in token.text}


@dataclass(frozen=True)
class Found:
    numbers: list[int]  # of the offers that fit best
    terms: set[str]  # of the question, that they hold
    is_named: bool  # one of them has every label touched by the question
    is_named_in_full: bool  # the question has every word of one's labels


class OfferLookup:
    def __init__(self, offers: Sequence[Offer], nicknames: Mapping[str, Sequence[str]]) -> None:
        terms_in = lru_cache(maxsize=None)(lambda text: search_terms(read(text)))
        self._holders: dict[str, dict[int, float]] = defaultdict(dict)
        self._labels: list[list[set[str]]] = []
        self._titles: list[set[str]] = []
        for number, offer in enumerate(offers):
            is_own = [facet.kind not in (FacetKind.SECTION, FacetKind.TAB) for facet in offer.facets]
            labels = [terms_in(facet.value) for facet, own in zip(offer.facets, is_own, strict=True) if own]
            aliases = set().union(*map(terms_in, [offer.code, *nicknames.get(offer.key, ())]))
            around = [facet.value for facet, own in zip(offer.facets, is_own, strict=True) if not own]
            for term in set().union(*map(terms_in, [*around, offer.details])):
                self._holders[term][number] = AROUND_WEIGHT
            for term in aliases.union(*labels):
                self._holders[term][number] = 1
            self._titles.append(set().union(*labels))
            # A description may list what the first label covers: "SUV" beside "Alza, X50".
            self._labels.append([labels[0] | terms_in(offer.details) | aliases, *labels[1:]] if labels else [])

    def find(self, tokens: Sequence[Token]) -> Found:
        terms, scores = search_terms(tokens) & self._holders.keys(), defaultdict[int, float](float)
        for term in terms:
            rarity = math.log(1 + len(self._labels) / len(self._holders[term]))
            for number, weight in self._holders[term].items():
                scores[number] += rarity * weight
        best = max(scores.values(), default=0)
        numbers = sorted(number for number, score in scores.items() if score >= best * (1 - CLOSE))
        # Of "Phone 13" and "Phone 13 Pro", someone who did not say "Pro" means the first.
        whole = [n for n in numbers if not any(self._is_wider(n, other, terms) for other in numbers[:50])]
        held = {term for term in terms if whole and whole[0] in self._holders[term]}
        is_named = any(all(label & terms for label in self._labels[number]) for number in whole)
        return Found(whole, held, is_named, any(self._titles[number] <= terms for number in whole))

    def _is_wider(self, number: int, other: int, terms: set[str]) -> bool:
        ours, theirs = self._labels[number], self._labels[other]
        if len(ours) != len(theirs) or ours == theirs:
            return False
        return all(mine == its or (mine > its and bool(its & terms)) for mine, its in zip(ours, theirs, strict=True))
