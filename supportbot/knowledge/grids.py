"""XLSX and CSV files as rows of text."""

import csv
import io
import re
import unicodedata
import warnings
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import openpyxl

from supportbot.knowledge.limits import LONGEST_CELL, MOST_COLUMNS, MOST_ROWS, Refused, check_archive, decode

NO_VALUE = "#NO VALUE"  # stands for a formula that was saved without its result
SEPARATORS = ",;\t|"


@dataclass
class Row:
    number: int
    cells: list[str]
    is_hidden: bool = False
    struck: frozenset[int] = frozenset()


@dataclass
class Grid:
    name: str
    rows: list[Row]
    hidden_columns: set[int] = field(default_factory=set)
    is_hidden: bool = False


def cell_text(value: object) -> str:
    if isinstance(value, datetime | date):
        return value.strftime("%Y-%m-%d")
    if isinstance(value, float):
        return f"{value:.6f}".rstrip("0").rstrip(".")
    text = re.sub("[\u200b\ufeff]", "", "" if value is None else str(value))
    return " ".join(unicodedata.normalize("NFC", text).split())[:LONGEST_CELL]


def read_csv(content: bytes) -> list[Grid]:
    text = decode(content)
    declared = re.match(r'"?sep=(.)"?\n', text)
    separator = declared[1] if declared else max(SEPARATORS, key=lambda mark: _regularity(text[:50_000], mark))
    rows: list[Row] = []
    try:
        for number, cells in enumerate(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 1):
            if number > MOST_ROWS or any(cells[MOST_COLUMNS:]):
                raise Refused(f"it has more than {MOST_ROWS:,} rows or {MOST_COLUMNS} columns. Split it")
            if any("\n" in cell and cell.count(separator) >= max(len(rows[-1].cells) - 1, 2) for cell in cells if rows):
                raise Refused(f"row {number} opens a quotation mark that swallows the next rows. Close or remove it")
            rows.append(Row(number, [cell_text(cell) for cell in cells[:MOST_COLUMNS]]))
    except csv.Error as error:
        raise Refused(f"row {len(rows) + 1} cannot be read ({error}). Check its quotation marks") from error
    return [Grid("", rows)]


def _regularity(sample: str, separator: str) -> int:
    """The separator is the mark that gives the most rows the same number of cells."""
    try:
        widths = Counter(len(row) for row in csv.reader(io.StringIO(sample), delimiter=separator))
    except csv.Error:
        return 0
    return max((count * 100 + width for width, count in widths.items() if width > 1), default=0)


def read_xlsx(content: bytes) -> list[Grid]:
    check_archive(content, "XLSX")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions that we do not read
            values = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
            formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
            return [_grid(sheet, formulas[sheet.title]) for sheet in values.worksheets]
    except Refused:
        raise
    except Exception as error:  # openpyxl lets its XML and zip libraries' errors through
        raise Refused("it is damaged or is not really an XLSX file. Open it and save it again") from error


def _grid(sheet: Any, formulas: Any) -> Grid:
    # Walking the sheet's stated size would create every empty cell up to one stray format at the far corner.
    filled = {place: cell for place, cell in sheet._cells.items() if cell.value is not None}
    if any(row > MOST_ROWS or column > MOST_COLUMNS for row, column in filled):
        raise Refused(f'the tab "{sheet.title}" has more than {MOST_ROWS:,} rows or {MOST_COLUMNS} columns. Split it')
    texts = {place: cell_text(cell.value) for place, cell in filled.items()}
    height, width = (max((place[axis] for place in filled), default=0) for axis in (0, 1))
    for row, cells in enumerate(formulas.iter_rows(max_row=height, max_col=width, values_only=True), 1):
        for column, value in enumerate(cells, 1):
            if (row, column) not in texts and str(value).startswith("=") and sheet.cell(row, column).data_type == "n":
                texts[row, column] = NO_VALUE
    for merged in sheet.merged_cells.ranges:  # a cell merged downwards speaks for each row that it spans
        for row in range(merged.min_row + 1, min(merged.max_row, height) + 1):
            texts[row, merged.min_col] = texts.get((merged.min_row, merged.min_col), "")
    rows = [
        Row(
            row,
            [texts.get((row, column), "") for column in range(1, width + 1)],
            row in sheet.row_dimensions and bool(sheet.row_dimensions[row].hidden),
            frozenset(c - 1 for c in range(1, width + 1) if (row, c) in filled and filled[row, c].font.strike),
        )
        for row in sorted({row for row, _ in texts})
    ]
    spans = (range(d.min - 1, min(d.max, width)) for d in sheet.column_dimensions.values() if d.hidden and d.min)
    return Grid(sheet.title, rows, {column for span in spans for column in span}, sheet.sheet_state != "visible")
