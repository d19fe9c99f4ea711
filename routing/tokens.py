"""Reads Malay, English, Chinese or a mix into tokens with English glosses, so that one rule serves all three."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from routing.lexicon import Concept, Kind, lexicon
from routing.numerals import is_numeral, numeral_value
from routing.text import atoms, normalise, stem

COUNTERS = ("unit", "pack", "carton", "pair", "person")
BASE_UNITS = {
    "g": ("kg", Decimal("0.001")),
    "ml": ("l", Decimal("0.001")),
    "year": ("month", Decimal(12)),
    "dozen": ("unit", Decimal(12)),
}
SILENT = (Kind.FUNCTION, Kind.PAUSE, Kind.STOP)
LONGEST_NUMBER = 15
ORDINAL = "ordinal"  # the unit of "25th", which counts nothing


@dataclass(frozen=True, slots=True)
class Token:
    kind: Kind
    gloss: str
    text: str
    value: Decimal = Decimal(0)
    unit: str = ""
    negated: bool = False

    @property
    def terms(self) -> tuple[str, ...]:
        """What an index stores and looks up for this token."""
        if self.kind in SILENT:
            return ()
        if self.kind in (Kind.NOUN, Kind.ATTRIBUTE, Kind.UNKNOWN):
            return tuple(stem(word) for word in re.findall(r"[^\s-]+", self.gloss))
        return (stem(self.gloss) if self.kind is Kind.WORD else self.gloss,)


def gloss_of(tokens: Iterable[Token]) -> str:
    return " ".join(token.gloss for token in tokens if token.gloss != "lah")


def has(tokens: Sequence[Token], pattern: str) -> bool:
    """Whether their gloss holds the pattern, as whole words."""
    return bool(re.search(rf"(?<!\w)(?:{pattern})(?!\w)", gloss_of(tokens)))


def terms_of(tokens: Iterable[Token]) -> set[str]:
    return {term for token in tokens for term in token.terms}


def split_at(tokens: Sequence[Token], *kinds: Kind) -> list[list[Token]]:
    """Runs of tokens, each ending with the mark that closed it."""
    runs: list[list[Token]] = [[]]
    for token in tokens:
        runs[-1].append(token)
        if token.kind in kinds:
            runs.append([])
    return [run for run in runs if run]


def latin_votes(words: Iterable[str]) -> dict[str, float]:
    """Evidence for English and for Malay. Malay chat borrows English nouns freely, so those count for little."""
    votes = {"en": 0.0, "ms": 0.0}
    for word in words:
        senses = lexicon().senses.get((word,), {})
        if len(senses) == 1 and len(word) > 1:
            [(language, concept)] = senses.items()
            if language in votes and concept.kind is not Kind.PLACE and concept.gloss not in ("lah", "boss", "ok"):
                votes[language] += 1 if concept.kind is Kind.FUNCTION or language == "ms" else 0.3
    return votes


def read(text: str, language: str = "en", names: Container[str] = ()) -> list[Token]:
    """`language` is assumed where the words do not tell English from Malay. `names` are never taken for shorthand."""
    pieces = atoms(normalise(text))
    votes = latin_votes(piece for _, piece in pieces)
    if votes["ms"] != votes["en"]:
        language = "ms" if votes["ms"] > votes["en"] else "en"
    words = [_respell(kind, piece) if language == "ms" and piece not in names else piece for kind, piece in pieces]
    tokens: list[Token] = []
    position = 0
    while position < len(pieces):
        token, length = _next_token(pieces[position][0], words, position, language)
        position += length
        if token.kind is Kind.NUMBER:
            token, length = _with_unit(token, words, position, tokens)
            position += length
        tokens.append(replace(token, negated=True) if not token.value and _negates(tokens) else token)
    return tokens


def _respell(kind: str, word: str) -> str:
    if kind == "word" and word.isascii() and word.isalpha() and word not in lexicon().words:
        return lexicon().malay_spelling(word) or word
    return word


def _negates(before: list[Token]) -> bool:
    # "Ada tak kipas" asks for a fan; it does not refuse one.
    return bool(before) and before[-1].gloss in ("not", "without") and gloss_of(before[-2:-1]) not in ("have", "can")


def _next_token(kind: str, words: list[str], start: int, language: str) -> tuple[Token, int]:
    word = words[start]
    concept, length = _longest_concept(words, start, language)
    numeral = _numeral_length(words, start)
    if numeral and (numeral > max(length, 1) or numeral + _unit_at(words, start + numeral)[1] > max(length, numeral)):
        text = "".join(words[start : start + numeral])
        return _number(numeral_value(text), text), numeral
    if concept and (length > 1 or kind != "number"):
        text = " ".join(words[start : start + length])
        if measure := re.fullmatch(r"(\d+) ([a-z]+)", concept.gloss):
            return _measure(Decimal(measure[1]), measure[2], text), length
        if concept.kind is Kind.NUMBER:
            return _number(Decimal(concept.gloss), text), length
        return Token(concept.kind, concept.gloss, text), length
    if kind in ("number", "money") and len(word) <= LONGEST_NUMBER:
        value = Decimal(re.sub(r"[^\d.]", "", word))
        return (_number(value, word) if kind == "number" else _measure(value, "ringgit", word)), 1
    if kind in ("stop", "pause"):
        # Chinese chat marks its clauses with spaces, which are glossed as a dash.
        return Token(Kind(kind), "?" if "?" in word else "." if kind == "stop" else word.strip() or "-", word), 1
    if kind in ("code", "link", "size", "date", "number", "money"):
        return Token(Kind.CODE, word.replace("-", "") if kind == "code" else word, word), 1
    return Token(Kind.FUNCTION, "lah", word) if word == '"' else Token(Kind.UNKNOWN, word, word), 1


def _longest_concept(words: list[str], start: int, language: str) -> tuple[Concept | None, int]:
    for length in range(min(lexicon().reach.get(words[start], 1), len(words) - start), 0, -1):
        if concept := lexicon().look_up(tuple(words[start : start + length]), language):
            return concept, length
    return None, 0


def _numeral_length(words: list[str], start: int) -> int:
    run = words[start : start + 8]
    return next((i for i, word in enumerate(run) if not is_numeral(word)), len(run))


def _unit_at(words: list[str], start: int) -> tuple[str, int]:
    forms = (tuple(words[start : start + length]) for length in (4, 3, 2, 1))
    return next(((lexicon().units[form], len(form)) for form in forms if form in lexicon().units), ("", 0))


def _with_unit(number: Token, words: list[str], start: int, before: list[Token]) -> tuple[Token, int]:
    ordinal = int(words[start : start + 1] in (["st"], ["nd"], ["rd"], ["th"]))
    unit, length = _unit_at(words, start + ordinal)
    length += ordinal
    if words[start : start + 1] == ["x"] and "".join(words[start + 1 : start + 2])[:1].isdigit():  # "2x3 ft"
        return number, 0
    if before and before[-1].gloss == "floor" and unit in ("", "unit"):  # "tingkat 3"
        before.pop()
        return _measure(number.value, "floor", number.text), ordinal
    if (
        not unit and before and before[-1].text == "x" and not (len(before) > 1 and before[-2].kind is Kind.NUMBER)
    ):  # "x2"
        before.pop()
        unit = "unit"
    if not unit:
        return (replace(number, unit=ORDINAL) if ordinal else number), ordinal
    # In "2 kotak kek" the counter is the start of the product's name.
    named, named_length = _longest_concept(words, start, "ms") if start < len(words) else (None, 0)
    if named and named_length > length > 0 and (unit in COUNTERS or named.kind is Kind.NOUN):
        return number, 0
    half = int(words[start + length : start + length + 1] == ["半"])
    text = " ".join([number.text, *words[start : start + length]])
    return _measure(number.value + Decimal("0.5") * half, unit, text), length + half


def _plain(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _number(value: Decimal, text: str) -> Token:
    return Token(Kind.NUMBER, _plain(value), text, value)


def _measure(value: Decimal, unit: str, text: str) -> Token:
    if unit == "ringgit":
        return Token(Kind.MONEY, f"rm{_plain(value)}", text, value, unit)
    unit, factor = BASE_UNITS.get(unit, (unit, Decimal(1)))
    kind = Kind.COUNT if unit in COUNTERS else Kind.MEASURE
    return Token(kind, f"{_plain(value * factor)} {unit}", text, value * factor, unit)
