"""The words of a message that the shop's labels hold, in whatever language and spelling they come."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from routing.dictionary import LONGEST_WORD, meanings_of
from routing.facets import FacetIndex, Rows
from routing.labels import FIGURES, HAN_RUN, TELLING_FUNCTION_WORDS, Clue, digits_of, figure_term, is_lone_character
from routing.lexicon import Kind, lexicon
from routing.numerals import is_numeral, numeral_value
from routing.text import stem
from routing.tokens import SILENT, Token, read

# Words that ask. A header may have one too, but they never say which row is meant.
ASKING = frozenset({"price", "charge", "total", "quotation", "stock", "cheap", "expensive", "include", "buy", "sell"})
SHORTEST_HALF, LONGEST_RUN = 3, 20  # letters
LENGTHS = ("inch", "ft", "m", "cm", "mm")


@dataclass(frozen=True)
class Word:
    start: int  # among the message's tokens
    end: int
    clue: Clue
    rows: Rows
    is_weak: bool = False  # it can narrow what other words name, but seldom names a thing itself


def words_in(tokens: Sequence[Token], index: FacetIndex) -> list[Word]:
    words, position = [], 0
    while position < len(tokens):
        word = _joined(tokens, position, index) or _single(tokens, position, index)
        words += [word] if word else []
        position = word.end if word else position + 1
    return words


def _joined(tokens: Sequence[Token], start: int, index: FacetIndex) -> Word | None:
    """A word that was read as several tokens: Chinese that our vocabulary lacks, a size, or "CR-V"."""
    if tokens[start].kind in (Kind.PAUSE, Kind.STOP):
        return None
    if size := _slashed_size(tokens, start, index):
        return size
    for end in range(min(start + LONGEST_WORD, len(tokens)), start + 1, -1):
        run = tokens[start:end]
        if any(token.kind in (Kind.PAUSE, Kind.STOP) for token in run):
            continue
        text = "".join(token.text for token in run).replace(" ", "")
        is_chinese = bool(HAN_RUN.fullmatch(text))
        if (is_chinese or len(run) == 2) and (rows := index.describing((stem(text),))):
            return Word(start, end, (stem(text),), rows)
        if is_chinese and any(map(is_lone_character, run)) and (clue := _translated(text, index)):
            return Word(start, end, clue, index.describing(clue))
    return None


def _slashed_size(tokens: Sequence[Token], start: int, index: FacetIndex) -> Word | None:
    """ "205/55R16" is one word, and none of its numbers is a quantity."""
    if tokens[start].kind is not Kind.NUMBER or [token.text for token in tokens[start + 1 : start + 2]] != ["/"]:
        return None
    end = start + 2
    while end < min(start + 4, len(tokens)) and tokens[end].kind in (Kind.NUMBER, Kind.CODE):
        end += 1
        if tokens[end - 1].kind is Kind.CODE:
            break
    clue = tuple(f"~{digits}" for token in tokens[start:end] if token.text != "/" for digits in digits_of(token))
    rows = index.describing(clue)
    return Word(start, end, clue, rows) if rows and len(clue) > 1 else None


def _translated(chinese: str, index: FacetIndex) -> Clue | None:
    for meaning in meanings_of(chinese):
        tokens = [token for token in read(meaning) if token.terms and token.gloss not in ASKING]
        clue = tuple(term for token in tokens for term in token.terms)
        if clue and index.describing(clue):
            return clue
        if alike := index.sounding_like(meaning):
            return (alike,)
    return None


def _single(tokens: Sequence[Token], position: int, index: FacetIndex) -> Word | None:
    token = tokens[position]
    is_lacked = token.negated and tokens[position - 1].gloss == "without"
    is_of_trade = token.kind in (Kind.WORD, Kind.PLACE, Kind.FUNCTION)
    for clue in _opposites(token) if is_lacked else _clues(token, index):
        if rows := index.naming(clue) if is_of_trade else index.holding(clue):
            is_weak = is_of_trade or token.kind is Kind.NUMBER or is_lone_character(token) or not index.describing(clue)
            return Word(position, position + 1, clue, rows, is_weak)
    return None


def _opposites(token: Token) -> list[Clue]:
    """ "Without salt" is "no salt" or "unsalted"."""
    return [tuple(f"{prefix}{term}" for term in token.terms) for prefix in ("no ", "un") if token.terms]


def _clues(token: Token, index: FacetIndex) -> Iterator[Clue]:
    """What a token may be looking for, the likeliest first."""
    if token.gloss in TELLING_FUNCTION_WORDS:
        yield (token.gloss,)
    if token.kind in (*SILENT, Kind.MONEY) or token.gloss in ASKING:
        return
    if token.kind is Kind.NUMBER:
        yield (f"~{digits_of(token)[0]}",)
    elif is_numeral(token.text) and token.text != "一":  # the tokens count with one only before a unit that they know
        yield (f"~{numeral_value(token.text)}",)
    elif token.kind in FIGURES:
        yield (figure_term(token),)
        if token.unit in LENGTHS:  # a size is often listed without its unit
            yield (f"#{digits_of(token)[0]}",)
    elif is_lone_character(token):
        yield from filter(None, [_translated(token.text, index)])
    else:
        yield from _opposites(token) if token.negated else ()
        # The shop may tell apart two words that the vocabulary takes for one, so its own spelling comes first.
        if token.kind is Kind.NOUN and token.text.isascii() and _is_told_apart(token, index):
            yield (stem(token.text),)
        yield (" ".join(token.terms),)
        yield token.terms or (token.gloss,)
        if token.text.isascii():
            yield tuple(map(stem, token.text.split()))
        elif clue := _translated(token.text.replace(" ", ""), index):
            yield clue
        yield from _run_together(token.text) if token.kind is Kind.UNKNOWN else ()
        if token.kind is Kind.UNKNOWN and (respelt := index.respelt(token.text)):
            yield (respelt,)
        elif token.kind is not Kind.WORD and (alike := index.sounding_like(token.gloss)):
            yield (alike,)


def _is_told_apart(token: Token, index: FacetIndex) -> bool:
    """Whether this very word is all of some row's label."""
    spelt = index.naming((stem(token.text),))
    return bool(spelt) and index.share_named(spelt, [(stem(token.text),)]) == 1


def _run_together(word: str) -> Iterator[Clue]:
    """ "Dryclean" is "dry clean"."""
    for cut in range(SHORTEST_HALF, min(len(word), LONGEST_RUN) - SHORTEST_HALF + 1):
        if word[:cut] in lexicon().words and word[cut:] in lexicon().words:
            terms = tuple(term for token in read(f"{word[:cut]} {word[cut:]}") for term in token.terms)
            yield from [(" ".join(terms),), terms] if terms else ()
