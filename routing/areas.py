"""Finds the place that a message names, and the rows of a delivery table that cover it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from routing.lexicon import Kind, lexicon
from routing.text import atoms, normalise
from routing.tokens import Token, read

EAST_MALAYSIA = ("sabah", "sarawak", "labuan")
ABROAD = ("singapore", "brunei", "thailand", "indonesia")
_REGIONS = {
    "west": re.compile(r"semenanjung|peninsul|west malaysia|西马"),
    "east": re.compile(r"east malaysia|malaysia timur|borneo|东马"),
    "all": re.compile(r"nationwide|seluruh malaysia|全马"),
}


@dataclass(frozen=True)
class Place:
    name: str
    position: int  # of its first token


def _phrase(text: str) -> str:
    return " ".join(atom for _, atom in atoms(normalise(text)))


class AreaIndex:
    def __init__(self, areas: Sequence[str]) -> None:
        self._rows: dict[str, list[int]] = defaultdict(list)
        self._own_names: dict[str, str] = {}  # places that the built-in list lacks, by spelling
        for row, area in enumerate(areas):
            names = {region for region, pattern in _REGIONS.items() if pattern.search(normalise(area))}
            for part in re.split(r"[,;/()&、，（）]| and | dan ", area):
                tokens = [token for token in read(part) if token.kind is not Kind.STOP]
                places = [token.gloss for token in tokens if token.kind is Kind.PLACE]
                # "Bandar Kota Bharu" is Kota Bharu, but "Pulau Ketam Klang" is not all of Klang.
                if places and len(tokens) <= len(places) + 1:
                    names.update(places)
                elif len(phrase := _phrase(part)) > 2:
                    # In a Malay message an unknown word may have been taken for shorthand and spelt out.
                    spellings = {phrase, " ".join(token.text for token in read(f"ke {part}", "ms")[1:])}
                    names.add(phrase)
                    self._own_names |= dict.fromkeys(spellings, phrase)
            for name in names:
                self._rows[name].append(row)

    def places_in(self, tokens: Sequence[Token]) -> list[Place]:
        places, position = [], 0
        while position < len(tokens):
            spans = ((n, " ".join(t.text for t in tokens[position : position + n])) for n in (5, 4, 3, 2, 1))
            length, name = next(((n, text) for n, text in spans if text in self._own_names), (1, ""))
            if name or tokens[position].kind is Kind.PLACE:
                places.append(Place(self._own_names.get(name, tokens[position].gloss), position))
            position += length
        # In "Kuching, Sarawak" the state only says where the town is.
        states = {lexicon().states.get(p.name) for p in places if lexicon().states.get(p.name) != p.name}
        return [place for place in places if place.name not in states]

    def rows_for(self, place: str) -> list[int]:
        """The rows that name the place, then those that name its state, then its half of the country."""
        state = lexicon().states.get(place, "")
        if place not in self._rows and (not state or state in ABROAD):
            return []
        names = [place, state]
        if state and state not in ABROAD:
            names += ["east" if state in EAST_MALAYSIA else "west", "all"]
        return next((self._rows[name] for name in names if name in self._rows), [])
