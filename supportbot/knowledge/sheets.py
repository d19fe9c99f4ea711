"""Finds the tables in a grid and turns their rows into products, orders and delivery rates."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from itertools import zip_longest
from typing import cast

from channels.mail.mime import is_address
from routing.lexicon import Kind
from routing.text import normalise
from routing.tokens import read
from supportbot.knowledge import values
from supportbot.knowledge.columns import CHARGES, PRIVATE, header_key, is_price_header, recognise, variant_of
from supportbot.knowledge.grids import NO_VALUE, Grid, Row
from supportbot.knowledge.records import (
    Charge,
    ChargeKind,
    Column,
    DeliveryRate,
    Order,
    Passage,
    Product,
    Reading,
    SheetKind,
    Skipped,
    Source,
)

_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|NO VALUE)|#{3,}$|Err:\d+|=[A-Z]+[\d(]")
_TOTAL = re.compile(r"(sub|grand )?total|jumlah( besar)?|[合总]计")
_NOT_OFFERED = re.compile(r"not |n/?a\b|\bno\b|tiada|tidak|tak |[不无没]|^[-–x]$")
_WITHDRAWN = re.compile(r"discontinued|no longer|(tak|tidak|x) (di)?jual (lagi|dah)|dah (tak|x) jual|停[产售]")
_FOR_STAFF = re.compile(
    r"\brm ?\d|\d\.\d\d|\d ?%|\b\d{3,}\b(?! ?[a-z])|cost|\bkos\b|"
    r"modal|margin|untung|supplier|pembekal|kilang|dealer|nego|"
    r"price|harga|disc|diskaun|customer|pelanggan|\bask\b|tanya|boss|\bbos\b|push|slow|laku|internal|[成底]本|供应|价"
)


@dataclass
class _Table:
    kind: SheetKind
    headers: list[str]
    roles: list[str]
    name: str
    category: str = ""

    def cells(self, row: Row, *roles: str) -> list[tuple[str, str, str]]:
        """(role, header, text) for the row's cells in those roles. An error cell reads as empty."""
        columns = zip(self.roles, self.headers, row.cells, strict=False)
        return [(role, header, "" if _ERROR.match(text) else text) for role, header, text in columns if role in roles]

    def text(self, row: Row, role: str) -> str:
        return ", ".join(text for _, _, text in self.cells(row, role) if text.strip("-– "))

    def header(self, role: str) -> str:
        return self.headers[self.roles.index(role)] if role in self.roles else ""


def _heads_prices(row: Row) -> bool:
    filled = [text for text in row.cells if text]
    return (
        len(filled) > 1
        and all(values.parse_amount(text) is None for text in filled)
        and any(map(is_price_header, filled))
    )


def _under(above: Row, row: Row) -> Row:
    """A header in two rows, as one: "Harga" merged across "Modal" and "Jual"."""
    cells, spanning = [], ""
    for top, bottom in zip_longest(above.cells, row.cells, fillvalue=""):
        spanning = top or spanning
        cells.append(f"{spanning} {bottom}".strip() if bottom and bottom != top else top)
    return replace(row, cells=cells)


class SheetReader:
    def __init__(self, file: str, reading: Reading, chosen: Mapping[str, str], today: date) -> None:
        self._file = file
        self._reading = reading
        self._chosen = chosen
        self._today = today

    def read(self, grid: Grid) -> bool:
        """Add the grid's tables to the reading. False if it has none."""
        if grid.is_hidden:
            self._skip(grid.name, "the tab is hidden")
            return False
        table = None
        for above, row in zip([None, *grid.rows], grid.rows, strict=False):
            filled = [text for text in row.cells if text]
            where = f"{grid.name}, row {row.number}" if grid.name else f"row {row.number}"
            if not filled:
                continue
            if row.is_hidden:
                self._skip(where, "the row is hidden")
            elif headed := self._table_headed_by(row, grid, table):
                table = headed
            elif _heads_prices(row):
                # Read under the last header, these columns could pass a cost off as a price.
                table = self._table_headed_by(_under(above, row), grid, None) if above else None
                if table is None:
                    self._skip(where, "it looks like a header, but its columns were not understood")
            elif table is None:
                self._skip(where, "it is above the header")
            elif len(filled) == 1:
                self._read_lone_cell(table, row, Source(self._file, where))
            elif any(table.roles[c] in ("name", "number", "area") for c in row.struck if c < len(table.roles)):
                self._skip(where, "the row is struck out")
            elif any(row.cells[len(table.roles) :]) and not grid.name:
                self._skip(where, "it has more cells than the header, so its columns may have slipped")
            else:
                row = replace(row, cells=["" if c in row.struck else text for c, text in enumerate(row.cells)])
                add = {"prices": self._add_product, "orders": self._add_order, "delivery": self._add_rate}[table.kind]
                add(table, row, Source(self._file, where))
        if table is None:
            self._offer_columns(grid)
        return table is not None

    def _skip(self, where: str, reason: str) -> None:
        self._reading.skipped.append(Skipped(where, reason))

    def _table_headed_by(self, row: Row, grid: Grid, current: _Table | None) -> _Table | None:
        filled = [text for text in row.cells if text]
        if len(filled) < 2 or any(values.parse_amount(text) is not None for text in filled):
            return None
        headers = ["" if column in grid.hidden_columns else text for column, text in enumerate(row.cells)]
        if not (found := recognise(headers, self._chosen)):
            return None
        kind, roles = found
        # A row of words such as "no tracking yet" and "status unknown" is not a second header.
        if current and kind != "prices" and sum(role != PRIVATE for role in roles) < min(3, len(filled)):
            return None
        columns = [Column(grid.name, text, role) for text, role in zip(row.cells, roles, strict=True) if text]
        self._reading.columns += [column for column in columns if column not in self._reading.columns]
        return _Table(kind, row.cells, roles, grid.name)

    def _offer_columns(self, grid: Grid) -> None:
        """List the likeliest header's cells, so that the owner can say what they are."""
        wordy = [row for row in grid.rows[:20] if all(values.parse_amount(text) is None for text in row.cells)]
        if header := max(wordy, key=lambda row: sum(map(bool, row.cells)), default=None):
            self._reading.columns += [
                Column(grid.name, text, self._chosen.get(header_key(text), PRIVATE)) for text in header.cells if text
            ]

    def _read_lone_cell(self, table: _Table, row: Row, source: Source) -> None:
        text = next(text for text in row.cells if text)
        if (
            table.kind == "delivery"
            and len(text.split()) > 4
            and not _FOR_STAFF.search(re.sub(r"rm ?\d", "", normalise(text)))
        ):
            self._reading.passages.append(Passage(text.lstrip("* "), source, section=table.name))
            return
        if not text.startswith("*") and len(text) < 80:
            table.category = text
        self._skip(source.where, "it is a heading or a note")

    def _add_product(self, table: _Table, row: Row, source: Source) -> None:
        name, remark, stock = table.text(row, "name"), table.text(row, "remark"), table.text(row, "stock")
        if not name or _TOTAL.fullmatch(normalise(name)):
            return self._skip(source.where, "it names no product")
        if _WITHDRAWN.search(normalise(f"{name} {remark} {stock} {table.category}")):
            return self._skip(source.where, "it is marked as no longer sold")
        brand, size, details = table.text(row, "brand"), table.text(row, "size"), table.text(row, "details")
        if size and (re.search(r"\d ?x ?\d", size) or size.casefold() in name.casefold() or len(size) > 20):
            size, details = "", ", ".join(filter(None, [size, details]))
        units, in_stock, to_order = values.parse_stock(stock)
        restock = values.find_dates(f"{stock} ; {remark}", self._today) if in_stock is False else []
        break_at = re.search(r"\d+", f"{table.header('bulk_price')} {table.text(row, 'bulk_from')}")
        product = Product(
            name if brand.casefold() in name.casefold() else f"{brand} {name}",
            source,
            code=table.text(row, "code"),
            size=size,
            details=details,
            category=table.text(row, "category") or table.category,
            remark="" if restock or _FOR_STAFF.search(normalise(remark)) else remark,
            promo_price=values.parse_price(table.text(row, "promo_price"))[0],
            bulk_price=values.parse_price(table.text(row, "bulk_price"))[0] if break_at else None,
            bulk_from=int(break_at[0]) if break_at else 0,
            stock=units,
            in_stock=in_stock,
            to_order=to_order,
            restock=restock[0].isoformat() if restock else "",
            warranty_months=values.parse_months(table.text(row, "warranty"), table.header("warranty")),
        )
        for role, header, text in table.cells(row, "price", "variant_price") or [("price", "", "")]:
            price, per = values.parse_price(text)
            priced = replace(product, price=price, pack=table.text(row, "pack") or per)
            if role == "variant_price":
                if price:
                    self._reading.products.append(replace(priced, code="", size=f"{size} {variant_of(header)}".strip()))
                continue
            if self._reading.is_document and values.is_free(text):
                priced = replace(priced, price=values.parse_amount("0"))
            elif price is None:
                cause = (
                    "a formula with no saved value" if NO_VALUE in row.cells else "missing, zero or not a plain amount"
                )
                self._skip(source.where, f"its price is {cause}, so staff will quote it")
            self._reading.products.append(priced)
        return None

    def _add_order(self, table: _Table, row: Row, source: Source) -> None:
        phones = values.parse_phones(table.text(row, "phone"))
        emails = tuple(filter(is_address, re.split(r"[\s,;/<>]+", table.text(row, "email").casefold())))
        if not phones and not emails:
            self._skip(
                source.where, "it has no readable phone number or email address, so only staff can answer about it"
            )
        if phones or emails or table.text(row, "number"):
            self._reading.orders.append(
                Order(
                    table.text(row, "number"),
                    source,
                    phones,
                    items=table.text(row, "items"),
                    status=table.text(row, "status"),
                    total=values.parse_price(table.text(row, "total"))[0],
                    courier=table.text(row, "courier"),
                    tracking=table.text(row, "tracking"),
                    due=values.parse_date(table.text(row, "due"), self._today),
                    placed=values.parse_date(table.text(row, "placed"), self._today),
                    emails=emails,
                )
            )

    def _add_rate(self, table: _Table, row: Row, source: Source) -> None:
        if not (area := table.text(row, "area")) or _TOTAL.fullmatch(normalise(area)):
            return self._skip(source.where, "it names no area")
        charges = tuple(
            Charge(
                cast(ChargeKind, role),
                header,
                values.parse_amount("0") if values.is_free(text) else values.parse_price(text)[0],
                not _NOT_OFFERED.search(normalise(text)),
            )
            for role, header, text in table.cells(row, *CHARGES)
        )
        free_from = values.parse_price(table.text(row, "free_from"))[0]
        # The note itself stays private. An amount in it is a free-delivery minimum, or else a charge for staff.
        note = read(table.text(row, "note"))
        if amounts := [token.value for token in note if token.kind is Kind.MONEY]:
            if len(amounts) == 1 and any(token.gloss == "free" for token in note):
                free_from = free_from or amounts[0]
            else:
                self._skip(source.where, "its note has an amount that was not understood, so staff will quote it")
                charges = ()
        method = table.text(row, "method") or (
            "" if re.fullmatch(r"(sheet|helaian|table) ?\d*", table.name.casefold()) else table.name
        )
        self._reading.rates.append(DeliveryRate(area, source, charges, free_from, table.text(row, "lead_time"), method))
        return None
