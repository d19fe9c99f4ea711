"""The built-in vocabulary: each concept's English, Malay and Chinese forms, and its one English gloss."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from routing.text import atoms, normalise, stem

FOLDER = Path(__file__).parent / "data" / "vocabulary"
LANGUAGES = ("en", "ms", "zh")
MODIFIERS = ("attributes", "everyday")
MALAY_PREFIXES = ("", "di", "ber", "ter", "se", "me", "mem", "men", "meng")
MALAY_SUFFIXES = ("", "nya", "kan", "lah", "kah", "kn", "an")

Form = tuple[str, ...]


class Kind(StrEnum):
    NOUN = "noun"  # something that a shop might sell
    ATTRIBUTE = "attribute"  # tells variants apart
    WORD = "word"  # the language of trade: price, deliver, refund
    FUNCTION = "function"
    PLACE = "place"
    NUMBER = "number"
    COUNT = "count"  # a number of pieces or packs
    MEASURE = "measure"
    MONEY = "money"
    CODE = "code"
    PAUSE = "pause"
    STOP = "stop"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Concept:
    kind: Kind
    gloss: str


def _form(text: str) -> Form:
    return tuple(atom for _, atom in atoms(normalise(text)))


def _entries(text: str) -> Iterator[tuple[str, str, Form]]:
    """(gloss, language, form) for every form in lines of `English | Malay | Chinese`."""
    for line in text.splitlines():
        if line.strip() and not line.startswith("#"):
            columns = [[form.strip() for form in column.split(",")] for column in line.split("|")]
            for language, forms in zip(LANGUAGES, columns, strict=False):
                yield from ((columns[0][0], language, _form(form)) for form in forms if form)


def _skeleton(word: str) -> str:
    return word[0] + re.sub("[aeiou]", "", word[1:])


class Lexicon:
    def __init__(self) -> None:
        self.senses: dict[Form, dict[str, Concept]] = {}
        self.forms: dict[str, list[Form]] = defaultdict(list)
        self.states: dict[str, str] = {}
        self.units = {form: gloss for gloss, _, form in _entries(self._read("units.txt"))}
        # The first file to give a form keeps it.
        for name, kind in (("function", Kind.FUNCTION), ("numbers", Kind.NUMBER), ("shop", Kind.WORD)):
            self._add(self._read(f"{name}.txt"), kind)
        for path in sorted(FOLDER.glob("goods/*.txt"), key=lambda path: (path.stem != "attributes", path.stem)):
            self._add(path.read_text(encoding="utf-8"), Kind.ATTRIBUTE if path.stem in MODIFIERS else Kind.NOUN)
        for paragraph in self._read("places.txt").split("\n\n"):
            self._add(paragraph, Kind.PLACE)
            places = [gloss for gloss, _, _ in _entries(paragraph)]
            self.states |= {place: places[0] for place in places if place not in self.states}
        self.words = {word for form in (*self.senses, *self.units) for word in form}
        self.reach = {form[0]: len(form) for form in sorted(self.senses, key=len)}  # longest form by first word
        self._english_stems: dict[Form, Concept] = {}
        self._malay_skeletons: dict[str, list[str]] = defaultdict(list)
        for form, senses in self.senses.items():
            if "en" in senses and senses["en"].kind in (Kind.NOUN, Kind.ATTRIBUTE, Kind.WORD):
                self._english_stems.setdefault((*form[:-1], stem(form[-1])), senses["en"])
            if "ms" in senses and len(form) == 1:
                self._malay_skeletons[_skeleton(form[0])].append(form[0])

    @staticmethod
    def _read(name: str) -> str:
        return (FOLDER / name).read_text(encoding="utf-8")

    def _add(self, text: str, kind: Kind) -> None:
        for gloss, language, form in _entries(text):
            self.senses.setdefault(form, {}).setdefault(language, Concept(kind, gloss))
            self.forms[gloss].append(form)

    def look_up(self, form: Form, language: str) -> Concept | None:
        """`language` settles words that English and Malay share, such as "cat" and "air"."""
        if senses := self.senses.get(form):
            return senses.get(language) or next(iter(senses.values()))
        last = form[-1]
        if len(form) == 1 and not last.isascii():  # compounds drop these endings: 黑(色), 盖(子)
            return next((self.senses[last, end]["zh"] for end in "色子" if (last, end) in self.senses), None)
        if last.endswith(("s", "ed", "ing")):
            concept = self._english_stems.get((*form[:-1], stem(last)))
            # "Canned" is not a can, but "cans" are.
            if concept and (concept.kind is Kind.WORD or last.endswith("s")):
                return concept
        return None

    def malay_spelling(self, word: str) -> str | None:
        """The known word behind an affixed or shortened one: "dihantarkan", "hantr", "kene"."""
        for prefix in MALAY_PREFIXES:
            for suffix in MALAY_SUFFIXES:
                root = word.removeprefix(prefix).removesuffix(suffix)
                if len(root) >= 4 and "ms" in self.senses.get((root,), ()):
                    return root
        if len(word) < 3:
            return None
        pattern = "[aeiou]*".join(word[:-1]) + "[aeiou]*" + ("[ae]" if word[-1] == "e" else word[-1]) + "[aeiou]?"
        return next(
            (full for full in self._malay_skeletons.get(_skeleton(word), ()) if re.fullmatch(pattern, full)), None
        )


@cache
def lexicon() -> Lexicon:
    return Lexicon()
