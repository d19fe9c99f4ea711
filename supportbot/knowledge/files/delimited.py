"""CSV and TSV files."""

import csv
import io
import re

from supportbot.knowledge.files.grid import Grid, grid_of
from supportbot.knowledge.files.limits import MOST_COLUMNS, CellBudget, check_size, decode
from supportbot.knowledge.reasons import Refused

SEPARATORS = [",", ";", "\t", "|"]
SAMPLE_LINES = 60
LONGEST_SAMPLE = 20_000


def read_csv(content: bytes) -> list[Grid]:
    text = decode(content)
    declared = re.match(r'"?sep=(.)"?\n', text)  # Excel's own way of saying it
    separator = declared[1] if declared else _separator(text)
    rows: list[list[str]] = []
    try:
        for cells in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True):
            if _swallows_rows(cells, separator, len(rows[-1]) if rows else 0):
                raise Refused(
                    "row {row} opens a quotation mark that swallows the next rows. Close or remove it",
                    row=len(rows) + 1,
                )
            if any(cells):
                check_size(len(rows) + 1, MOST_COLUMNS + any(cells[MOST_COLUMNS:]))
            rows.append(cells[:MOST_COLUMNS])
    except csv.Error as error:
        raise Refused("row {row} cannot be read. Check its quotation marks", row=len(rows) + 1) from error
    if declared:
        rows[0] = []
    while rows and not any(rows[-1]):
        rows.pop()
    CellBudget().spend(len(rows) * max(map(len, rows), default=0))
    grid = grid_of("", rows)
    grid.is_delimited = True
    return [grid]


def _separator(text: str) -> str:
    import clevercsv  # slow to import, and most processes read no files

    sample = "\n".join(text[:LONGEST_SAMPLE].split("\n")[:SAMPLE_LINES])
    dialect = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _swallows_rows(cells: list[str], separator: str, width_above: int) -> bool:
    """An answer may run over several lines, but those lines do not each have a cell for every column."""
    if width_above < 2:
        return False
    for cell in cells:
        if "\n" in cell:
            later_lines = cell.split("\n")[1:]
            counts = [len(re.findall(rf"{re.escape(separator)}(?! )", line)) for line in later_lines]
            if sum(count >= width_above - 1 for count in counts) > len(later_lines) / 2 or not later_lines[-1]:
                return any(count >= width_above - 1 for count in counts)
    return False
