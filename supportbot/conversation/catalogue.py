"""The shop's offers and the rows of its plain tables, each indexed by its labels."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from routing.facets import FacetIndex, Row
from supportbot.knowledge.model import AROUND, Entry, FacetKind, Offer


class Catalogue:
    def __init__(self, offers: Sequence[Offer], nicknames: Mapping[str, Sequence[str]]) -> None:
        self.offers = offers
        self.numbers = {offer.key: number for number, offer in enumerate(offers)}
        self.index = FacetIndex([_row_of(offer, nicknames.get(offer.key, ())) for offer in offers])


def _row_of(offer: Offer, nicknames: Sequence[str]) -> Row:
    return Row(
        [facet.value for facet in offer.facets if facet.kind not in AROUND],
        [offer.code, *nicknames, *re.split("[,，、;]", offer.details)],
        [offer.price.unit, *(facet.value for facet in offer.facets if facet.kind in AROUND)],
    )


class Tables:
    """Rosters and timetables. A row is found by its name, and narrowed by any of its cells or their headers."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        by_row: dict[object, list[Entry]] = defaultdict(list)
        for entry in entries:
            if not entry.is_delivery:
                by_row[entry.source.version, entry.source.file, entry.source.where, name_of(entry)].append(entry)
        self.rows = list(by_row.values())
        self.index = FacetIndex([Row([name_of(row[0])], [cell.value for cell in row]) for row in self.rows])


def name_of(entry: Entry) -> str:
    return " ".join(facet.value for facet in entry.facets if facet.kind in (FacetKind.NAME, FacetKind.SIZE))


def header_of(entry: Entry) -> str:
    return " ".join(facet.value for facet in entry.facets if facet.kind is FacetKind.COLUMN)
