"""Finds the products that a message names, by the glosses that its words share with their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from rapidfuzz import process
from rapidfuzz.distance import OSA

from routing.lexicon import Kind, lexicon
from routing.text import normalise, stem
from routing.tokens import Token, latin_votes, read, terms_of

NOTHING: frozenset[int] = frozenset()
SEPARATORS = ("and", "or", "vs", "but")
# Words of trade that are still worth matching against specifications.
DESCRIPTIVE = ("big", "small", "high", "low", "business")
WORK = ("service", "repair", "wash", "class", "rent")
UPKEEP = {"servic", "wash"}  # customers say either for both
CLASSIFIERS = ("machine", "powder", "plant", "set")
_PARTS = """remote battery filter cover case bag box jug blade hose tube pipe bracket stand holder charger cable
    adapter lid strap belt pad protector refill cartridge cleaner brush rack frame kit oil"""
PARTS = {stem(part) for part in _PARTS.split()}
LONGEST_MENTION = 20  # tokens; each further one is compared with all of them
WIDEST_GAP = 2  # unmatched words that one mention may span


@dataclass(frozen=True)
class Listing:
    name: str
    code: str = ""
    details: str = ""
    nicknames: Sequence[str] = ()


@dataclass
class Mention:
    """A run of tokens and the listings that fit all of them."""

    start: int
    end: int
    tokens: list[Token]
    fits: frozenset[int]
    is_strong: bool = False  # it says what kind of thing the product is, or gives its code or nickname
    is_exact: bool = True  # false when it gives a size that no fitting product has
    borrowed: list[Token] = field(default_factory=list)  # a neighbour's noun: "the 260L or the 420L fridge"


def _keys(token: Token) -> tuple[str, ...]:
    return tuple(f"no {term}" for term in token.terms) if token.negated else token.terms


def _is_malay(text: str) -> bool:
    votes = latin_votes(re.findall("[a-z]+", text.casefold()))
    return votes["ms"] > votes["en"]


def _is_work(token: Token) -> bool:
    return token.gloss in WORK or token.gloss in ("chemical wash", "car wash")


def head_terms(tokens: Sequence[Token], language: str) -> tuple[set[str], set[str]]:
    """What kind of thing a name describes, and what it may describe if the shop sells others of that kind.

    A Malay name leads with that noun and an English or Chinese one ends with it, but owners also append
    features ("Fridge Ice Maker").
    """
    end = next((i for i, t in enumerate(tokens) if i and t.gloss in ("with", "for", "(", "+", ",")), len(tokens))
    if work := {token.terms[-1] for token in tokens[:end] if _is_work(token)}:
        return (UPKEEP | work if work & UPKEEP else work), set()
    nouns = [t for t in tokens[:end] if t.kind is Kind.NOUN and not t.negated]
    nouns = [t for t in nouns if t.gloss not in CLASSIFIERS] or nouns
    if not nouns:
        return terms_of(t for t in tokens[:end] if t.kind is not Kind.MEASURE), set()
    if _is_malay(nouns[0].text):
        return {nouns[0].terms[-1]}, set()
    if language == "ms":  # a borrowed noun may stand in either order
        return {nouns[0].terms[-1]} | {noun.terms[-1] for noun in nouns[-1:] if not _is_malay(noun.text)}, set()
    if nouns[-1].terms[-1] in PARTS:
        return {nouns[-1].terms[-1]}, set()
    compounds = {noun.terms[-1] for noun in nouns if len(noun.terms) > 1}
    return {nouns[-1].terms[-1]} | compounds, {noun.terms[-1] for noun in nouns}


class ProductIndex:
    def __init__(self, listings: Sequence[Listing]) -> None:
        self._anywhere: dict[str, set[int]] = defaultdict(set)
        self._in_name: dict[str, set[int]] = defaultdict(set)
        self._as_head: dict[str, set[int]] = defaultdict(set)
        self._as_possible_head: dict[str, set[int]] = defaultdict(set)
        self._spellings: set[str] = set()
        self.names: list[list[Token]] = []
        self.details: list[list[Token]] = []
        self._language = "ms" if _is_malay(" ".join(listing.name for listing in listings[:200])) else "en"
        for listing in listings:
            self.add(listing)

    def add(self, listing: Listing) -> None:
        number, language = len(self.names), self._language
        name, details = read(listing.name, language), read(listing.details, language)
        nicknames = [token for nickname in listing.nicknames for token in read(nickname, language)]
        self.names.append(name)
        self.details.append(details)
        parts = re.findall("[a-z0-9]+", normalise(listing.code))
        codes = {code for code in ("".join(parts), *parts[-1:]) if len(code) > 2 and not code.isalpha()}
        # A word of trade stands for its whole line of the vocabulary, so it is kept under its own spelling too.
        as_spelt = {stem(token.text) for token in name if token.kind is Kind.WORD and not token.negated}
        heads, possible_heads = head_terms(name, language)
        for term in possible_heads:
            self._as_possible_head[term].add(number)
        for term in heads | terms_of(nicknames) | codes:
            self._as_head[term].add(number)
        for term in {key for token in name + nicknames for key in _keys(token)} | codes | heads | as_spelt:
            self._in_name[term].add(number)
            self._anywhere[term].add(number)
        for token in name + details:
            for key in (
                *_keys(token),
                *([f"#{token.text.split()[0]}"] if token.kind in (Kind.MEASURE, Kind.NUMBER) else []),
            ):
                self._anywhere[key].add(number)
        for token in name + nicknames:
            forms = lexicon().forms.get(token.gloss, [(token.text,)])
            self._spellings.update(word for form in forms for word in form if word.isalpha() and len(word) > 3)

    @staticmethod
    def _holding(postings: dict[str, set[int]], keys: Sequence[str]) -> frozenset[int]:
        if not keys or any(key not in postings for key in keys):
            return NOTHING
        return frozenset(set.intersection(*(postings[key] for key in keys)))

    def matching(self, token: Token) -> frozenset[int]:
        """The listings that this one token describes."""
        if token.kind in (Kind.MONEY, Kind.COUNT):
            return NOTHING
        if token.kind is Kind.NUMBER:
            return self._holding(self._as_head, token.terms)
        is_trade_word = token.kind in (Kind.WORD, Kind.PLACE) and token.gloss not in DESCRIPTIVE
        postings = self._in_name if is_trade_word else self._anywhere
        if not token.negated:
            return self._holding(postings, token.terms)
        # "Without salt" is "unsalted", and never "salted". Before a product's own noun, "not" only asks.
        opposite = self._holding(postings, _keys(token)) or self._holding(
            postings, [f"un{term}" for term in token.terms]
        )
        return opposite or (self._holding(postings, token.terms) & self._holding(self._as_head, token.terms[-1:]))

    def named_by(self, token: Token) -> frozenset[int]:
        return self._holding(self._in_name, _keys(token)) or self._holding(self._in_name, token.terms)

    def headed_by(self, token: Token) -> frozenset[int]:
        matching = NOTHING if token.gloss in CLASSIFIERS else self.matching(token)
        sure = self._holding(self._as_head, token.terms[-1:]) & matching
        return sure and sure | (self._holding(self._as_possible_head, token.terms[-1:]) & matching)

    def same_kind(self, token: Token) -> frozenset[int]:
        """Listings with the same last word: other flours, for "rye flour"."""
        return self._holding(self._as_head, token.terms[-1:])

    def respell(self, text: str) -> str:
        """Correct words that are one slip from a word of this shop's products (two slips if they are long)."""

        def closest(match: re.Match[str]) -> str:
            word = match[0]
            if word in lexicon().words or word in self._spellings:
                return word
            found = process.extractOne(word, spellings, scorer=OSA.distance, score_cutoff=1 + (len(word) > 7))
            return found[0] if found and found[0][0] == word[0] else word

        spellings = sorted(self._spellings)
        return re.sub(r"(?<![a-z0-9-])[a-z]{4,}(?![a-z0-9])", closest, normalise(text))

    def find(self, tokens: Sequence[Token]) -> list[Mention]:
        """Strong mentions and weak ones, in order. A weak one fits by a modifier alone: "the 50L"."""
        mentions = self._runs(tokens)
        for mention in mentions:
            self._settle(mention)
        mentions = self._attach_modifiers(mentions, tokens)
        for mention in mentions:
            self._use_nearby_numbers(mention, tokens)
            mention.fits = self._best_named(mention)
        return mentions

    def _runs(self, tokens: Sequence[Token]) -> list[Mention]:
        runs: list[Mention] = []
        gap: float = WIDEST_GAP + 1
        for position, token in enumerate(tokens):
            if token.kind is Kind.STOP or token.gloss in (*SEPARATORS, ",", "、", "+", "&"):
                gap = WIDEST_GAP + 1
            elif not (fits := self.matching(token)):
                gap += 0.5 if token.kind is Kind.FUNCTION else 1
            else:
                if (
                    gap <= WIDEST_GAP
                    and len(runs[-1].tokens) < LONGEST_MENTION
                    and self._continues(runs[-1], token, fits)
                ):
                    runs[-1].tokens.append(token)
                    runs[-1].end, runs[-1].fits = position + 1, runs[-1].fits & fits
                else:
                    runs.append(Mention(position, position + 1, [token], fits))
                gap = 0
        return runs

    def _continues(self, run: Mention, token: Token, fits: frozenset[int]) -> bool:
        shared = run.fits & fits
        if not shared or (token.kind is not Kind.NOUN and any(token.gloss == held.gloss for held in run.tokens)):
            return False
        if shared.intersection(*(self.named_by(held) for held in (*run.tokens, token))):
            return True
        # "Muffin cups oven" names two things, though the cups' notes mention an oven.
        heads = [heads for held in (*run.tokens, token) if held.kind is Kind.NOUN and (heads := self.headed_by(held))]
        return not heads or any(shared & held for held in heads)

    def _settle(self, mention: Mention) -> None:
        heads = [self.headed_by(token) & mention.fits for token in mention.tokens]
        if len(mention.tokens) == 1 and mention.tokens[0].gloss in WORK:  # "I wash blankets" asks for no service
            return
        if any(heads):
            mention.is_strong, mention.fits = True, NOTHING.union(*heads)
            return
        # Half of a name is as good as its noun: "cocoa" for "cocoa powder", "musang king" for a durian.
        said = terms_of(t for t in mention.tokens if t.kind in (Kind.NOUN, Kind.UNKNOWN, Kind.ATTRIBUTE))
        if any(token.kind in (Kind.NOUN, Kind.UNKNOWN) for token in mention.tokens) and len(mention.fits) < 50:
            wordy = {n: terms_of(t for t in self.names[n] if t.kind is not Kind.MEASURE) for n in mention.fits}
            if most := frozenset(
                n for n, terms in wordy.items() if len(terms & said) >= max(len(terms) / 2, min(2, len(terms)))
            ):
                mention.is_strong, mention.fits = True, most

    def _attach_modifiers(self, mentions: list[Mention], tokens: Sequence[Token]) -> list[Mention]:
        """A weak mention beside a strong one narrows it, or names another product of the same kind."""
        kept = []
        for index, mention in enumerate(mentions):
            before = [m for m in mentions[max(index - 3, 0) : index] if m.is_strong]
            neighbours = before[-1:] + [m for m in mentions[index + 1 : index + 4] if m.is_strong][:1]
            for neighbour in neighbours if not mention.is_strong else ():
                first, second = sorted((mention, neighbour), key=lambda m: m.start)
                between = tokens[first.end : second.start]
                nouns = [token for token in neighbour.tokens + neighbour.borrowed if self.headed_by(token)]
                siblings = mention.fits.intersection(*(self.headed_by(noun) for noun in nouns[:1]))
                if len(between) > 6 or not nouns or not siblings:
                    continue
                is_list = any(token.gloss in ("and", "or", "vs", "with", "+", "&") for token in between)
                if mention.fits & neighbour.fits and not is_list:
                    neighbour.fits &= mention.fits
                    neighbour.tokens = neighbour.tokens + mention.tokens
                    break
                is_variant = any(t.kind is Kind.MEASURE or self.named_by(t) & siblings for t in mention.tokens)
                if is_variant and siblings != neighbour.fits and not any(t.kind is Kind.STOP for t in between):
                    mention.fits, mention.is_strong, mention.borrowed = siblings, True, nouns
                    kept.append(mention)
                    break
            else:
                kept.append(mention)
        return kept

    def _use_nearby_numbers(self, mention: Mention, tokens: Sequence[Token]) -> None:
        for position in range(max(mention.start - 1, 0), min(mention.end + 1, len(tokens))):
            token = tokens[position]
            if token in mention.tokens or token.kind is Kind.PAUSE:
                continue
            # "Kipas siling 56" gives a size without its unit, and "kad nama 2 muka" with one that we do not know.
            is_size = (
                token.value >= 50
                or (position >= mention.end and token.value > 5)
                or mention.start < position < mention.end
            )
            is_number = token.kind is Kind.NUMBER or (token.kind is Kind.MEASURE and not self.matching(token))
            sized = (
                self._holding(self._anywhere, [f"#{token.text.split()[0]}"]) & mention.fits if is_number else NOTHING
            )
            is_name = len(mention.fits) == 1 and any(token.gloss == t.gloss for t in self.names[min(mention.fits)])
            if sized and (is_name or ((is_size or token.unit) and sized != mention.fits)):
                mention.fits = sized
                mention.tokens.append(token)
            elif token.kind is Kind.MEASURE and not self.matching(token) & mention.fits:
                units = {t.unit for n in list(mention.fits)[:50] for t in self.names[n] + self.details[n][:2]}
                mention.is_exact &= token.unit not in units or token.unit in ("month", "day")

    def _best_named(self, mention: Mention) -> frozenset[int]:
        """Prefer a name said in full, and never prefer a word in the notes to the same word in a name."""
        fits = mention.fits
        for token in mention.tokens:
            if token.kind in (Kind.NOUN, Kind.UNKNOWN):
                fits = fits & self.named_by(token) or fits
        if 1 < len(fits) < 50:
            said = terms_of(mention.tokens)
            whole = frozenset(number for number in fits if terms_of(self.names[number]) <= said)
            return whole if whole and len(said) > 1 else fits
        return fits
