"""What a new file would change."""

from collections.abc import Sequence
from dataclasses import dataclass

from supportbot.knowledge.records import Reading, key_of


@dataclass(frozen=True)
class Change:
    subject: str
    before: str | None  # None: it is new
    after: str | None  # None: it is gone


def _rows(readings: Sequence[Reading]) -> dict[str, tuple[str, str]]:
    rows = {}
    for reading in readings:
        for product in reading.products:
            stock = (
                product.stock
                if product.stock is not None
                else {True: "yes", False: "none", None: "not given"}[product.in_stock]
            )
            rows[product.key] = product.title, f"{f'RM{product.price}' if product.price else 'no price'}, stock {stock}"
        for order in reading.orders:
            rows[key_of(order.number, order.items)] = (
                order.number,
                ", ".join(map(str, filter(None, [order.status, order.due, order.tracking]))),
            )
        for rate in reading.rates:
            charges = " / ".join("none" if charge.amount is None else f"RM{charge.amount}" for charge in rate.charges)
            rows[key_of(rate.area, rate.method)] = (
                rate.area,
                charges + (f", free from RM{rate.free_from}" if rate.free_from else ""),
            )
        for passage in reading.passages:
            rows[key_of(passage.question or passage.text)] = passage.question or passage.source.where, passage.text
    return rows


def changes(old: Sequence[Reading], new: Reading) -> list[Change]:
    before, after = _rows(old), _rows([new])
    found = [
        Change(
            (after.get(key) or before[key])[0],
            before[key][1] if key in before else None,
            after[key][1] if key in after else None,
        )
        for key in after | before
    ]
    return sorted((c for c in found if c.before != c.after), key=lambda c: (c.before is None, c.after is None))
