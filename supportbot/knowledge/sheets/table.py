"""One table of a grid: its header, its rows and the text around them."""

from dataclasses import dataclass, field

from supportbot.knowledge.files.grid import Grid, cell_name
from supportbot.knowledge.model import Source


@dataclass(slots=True)
class Row:
    number: int  # in the grid, from 0
    cells: list[str]  # one for each of the table's columns
    is_heading: bool = False  # it has one cell, so it is a section's heading or a note
    follows_gap: bool = False


@dataclass
class Table:
    file: str
    grid: Grid
    columns: range  # of the grid
    headers: list[str]
    header_rows: list[int] = field(default_factory=list)
    titles: list[Row] = field(default_factory=list)  # the rows between it and the table above
    rows: list[Row] = field(default_factory=list)
    footnotes: list[Row] = field(default_factory=list)
    context: list[str] = field(default_factory=list)  # the sheet's own titles, or the document's heading
    has_neighbours: bool = False  # other tables on its sheet, or text around it in a document
    is_on_the_only_tab: bool = True  # or in a document, which is all for customers
    has_own_title: bool = False  # the line above it heads this table, and is not the sheet's letterhead

    @property
    def items(self) -> list[Row]:
        return [row for row in self.rows if not row.is_heading]

    @property
    def title_texts(self) -> list[str]:
        return [text_of(row) for row in self.titles]

    @property
    def surroundings(self) -> list[str]:
        """What is written around it, the nearest first."""
        return [*reversed(self.title_texts), *map(text_of, self.footnotes), *reversed(self.context)]

    def cell(self, row: Row, column: int) -> str:
        return cell_name(row.number, self.columns[column])

    def source(self, row: Row, column: int) -> Source:
        return Source(self.file, self.grid.where(row.number), 0, self.grid.name, self.cell(row, column))


def text_of(row: Row) -> str:
    return " ".join(dict.fromkeys(filter(None, row.cells)))
