"""A customer's purchase order: a list whose lines carry the customer's own idea of each price."""

import re
from dataclasses import replace
from decimal import Decimal

from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.reading.message import read_message
from supportbot.conversation.updating.facts import Facts

_FIGURE = r"\d[\d,]*(?:\.\d+)?"
_PRICE = re.compile(
    rf"(?:@ ?(?:rm ?)?|\b(?:at )?rm ?)(?P<price>{_FIGURE})(?: ?(?:each|ea|/ ?\w+|per \w+))?(?: ?= ?(?:rm ?)?{_FIGURE})?"
)


def without_prices(heard: Heard) -> tuple[Heard, dict[str, Decimal]]:
    """And the price that they gave for each offer, by its key. It is compared with ours, and never used."""
    desk, prices, kept = heard.visit.desk, {}, []
    for line in heard.rest.splitlines():
        kept.append(_PRICE.sub(" ", line))
        found = list(_PRICE.finditer(line))
        for start, given in zip([0, *(each.end() for each in found)], found, strict=False):
            things = read_message(heard.visit, line[start : given.start()], Facts()).request.things
            if things and len(things[-1].rows) == 1:
                prices[desk.catalogue.offers[min(things[-1].rows)].key] = Decimal(given["price"].replace(",", ""))
    rest = "\n".join(kept)
    return (heard if rest == heard.rest else replace(heard, rest=rest)), prices
