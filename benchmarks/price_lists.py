"""Scores the importer on price lists whose right reading is known.

Usage: python benchmarks/price_lists.py FOLDER [--list]
Beside each file, NAME.json holds its offers and private figures.
"""

import json
import re
import sys
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path

from openpyxl.utils import coordinate_to_tuple

from routing.text import atoms, normalise
from supportbot.knowledge.reader import read_file
from supportbot.knowledge.reading import Reading
from supportbot.knowledge.reasons import Reason, Refused
from supportbot.knowledge.sheets.header_words import PRICE

TODAY = date(2026, 12, 15)


def words_of(text):
    text = re.sub(rf"{PRICE}|\brm\b", " ", normalise(text))
    return {atom for kind, atom in atoms(text) if kind not in ("stop", "pause")}


def column_of(reading, tab, cell):
    row, number = (index - 1 for index in coordinate_to_tuple(cell)) if cell else (None, None)
    layouts = [each for each in reading.layouts if cell and each.tab == tab and each.first_row <= row <= each.last_row]
    return next((column for layout in layouts for column in layout.columns if column.number == number), None)


def told_prices(reading):
    """Each price that a customer could be told today, the words that lead to it, and whether the owner is warned."""
    noted = {note.where for note in reading.notes if note.reason is not Reason.NOTE}
    for offer in reading.offers:
        labels = " ".join([*(facet.value for facet in offer.facets), offer.details, offer.code])
        for price in (offer.price_on(TODAY), *offer.others_on(TODAY)):
            column = column_of(reading, offer.source.tab, price.cell)
            # A header that was read into a unit, a quantity or a promotion is no longer among the labels.
            is_absorbed = price.unit or price.from_quantity or price.is_promotion or price.minimum or offer.other_prices
            header = column.header if column and (is_absorbed or price.currency != "MYR") else ""
            is_warned = offer.source.where in noted or bool(column and column.doubt)
            yield price, words_of(f"{labels} {header} {price.unit}"), is_warned, offer


def is_same(price, expected):
    amount, up_to = (expected[name] and Decimal(expected[name]) for name in ("amount", "up_to"))
    is_same_currency = amount is None or price.currency == expected["currency"]
    return (price.kind, price.amount, price.up_to) == (expected["kind"], amount, up_to) and is_same_currency


def public_figures(reading):
    texts = [text for offer in reading.offers for text in (offer.details, offer.remark)]
    texts += [passage.text for passage in reading.passages] + [entry.value for entry in reading.entries]
    written = re.findall(r"(?i)rm ?(\d[\d,]*(?:\.\d+)?)|(\d+\.\d\d\b)|^(\d+)$", "\n".join(texts), re.MULTILINE)
    figures = {Decimal("".join(parts).replace(",", "")) for parts in written}
    figures |= {amount for price, *_ in told_prices(reading) for amount in (price.amount, price.up_to)}
    return figures | {charge.amount for charge in reading.charges if charge.basis != "percent"}


def score(path, truth, say):
    try:
        reading = read_file(path.name, path.read_bytes(), TODAY)
    except Refused as refusal:
        say(f"{refusal}")
        reading = Reading()
    counts, told = Counter(), list(told_prices(reading))
    for expected in truth["offers"]:
        wanted = words_of(" ".join(expected["words"]))
        match = next((each for each in told if is_same(each[0], expected) and wanted <= each[1]), None)
        counts["right" if match else "missed"] += 1
        if match:
            told.remove(match)
        else:
            say(f"{path.name}: missed {expected['words']} {expected['kind']} {expected['amount']}")
    for price, _words, is_warned, offer in told:
        if price.amount is not None:
            counts["wrong, with a warning" if is_warned else "wrong, with no warning"] += 1
            say(f"{path.name}: wrong {offer.title} {price.kind} {price.amount} in {price.cell}")
    for figure in public_figures(reading) & set(map(Decimal, truth["private"])):
        counts["private figures made public"] += 1
        say(f"{path.name}: private {figure}")
    return counts


def main():
    folder, total = Path(sys.argv[1]), Counter()
    for label in sorted(folder.glob("*.json")):
        truth = json.loads(label.read_text(encoding="utf-8"))
        total += score(folder / truth["file"], truth, print if "--list" in sys.argv else lambda _line: None)
    print(json.dumps(dict(total) | {"share right": round(total["right"] / (total["right"] + total["missed"]), 3)}))


if __name__ == "__main__":
    main()
