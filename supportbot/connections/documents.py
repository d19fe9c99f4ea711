"""The text of a PDF, Word or Excel file that a customer attached. Any other file is for staff to look at."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from channels.messages import Enclosure
from supportbot.answering.planner import LONGEST_MESSAGE
from supportbot.knowledge.blocks import Paragraph
from supportbot.knowledge.grids import Grid
from supportbot.knowledge.limits import Refused
from supportbot.knowledge.reader import DOCUMENTS, SHEETS

LARGEST_READ = 2 * 2**20
MOST_READ = 5  # files in one mail
SUFFIXES = {
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}
_QUANTITY = re.compile(r"(qty|quantity|kuantiti|bilangan|[数數]量)\W*(\(.*\))?", re.IGNORECASE)
_FIGURES = re.compile(r"^(no|bil|s/n|#|序[号號]|unit|uom)\W*$|price|harga|amount|total|jumlah|\brm\b|[价價额額]", re.I)

log = logging.getLogger(__name__)


def with_text(files: Sequence[Enclosure]) -> tuple[Enclosure, ...]:
    return tuple(replace(file, text=_text_of(file)) if n < MOST_READ else file for n, file in enumerate(files))


def _text_of(file: Enclosure) -> str:
    suffix = SUFFIXES.get(file.type) or Path(file.name).suffix.casefold()
    reader = SHEETS.get(suffix) or DOCUMENTS.get(suffix)
    if reader is None or not file.content or len(file.content) > LARGEST_READ:
        return ""
    try:
        blocks = reader(file.content)
    except Refused as error:
        log.info("An attachment goes to staff unread: %s.", str(error).partition(".")[0])
        return ""
    lines = []
    for block in blocks:
        if isinstance(block, Paragraph):
            lines.append(block.text)
        elif not block.is_hidden:
            lines += _table_lines(block)
    # One character over the limit is enough to send it to a person.
    return "\n".join(filter(None, lines))[: LONGEST_MESSAGE + 1]


def _table_lines(grid: Grid) -> list[str]:
    """Under a header that names a quantity, each row as "2 x hammer": its other figures must not pass for one."""
    lines: list[str] = []
    quantity, wordy = None, []
    for row in (row for row in grid.rows if not row.is_hidden and not row.struck):
        if quantity is None and (found := [n for n, cell in enumerate(row.cells) if _QUANTITY.fullmatch(cell)]):
            quantity, wordy = found[0], [n for n, cell in enumerate(row.cells) if not _FIGURES.search(cell)]
        elif quantity is not None and quantity < len(row.cells) and row.cells[quantity]:
            words = " ".join(row.cells[n] for n in wordy if n < len(row.cells) and n != quantity)
            lines.append(f"{row.cells[quantity]} x {words}," if words.strip() else "")
        else:
            lines.append(" ".join(filter(None, row.cells)))
    return lines
