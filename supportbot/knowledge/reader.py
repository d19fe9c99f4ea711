"""Reads any supported file into its public facts."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from supportbot.knowledge import blocks, grids
from supportbot.knowledge.documents import read_document
from supportbot.knowledge.limits import LARGEST_FILE, Refused
from supportbot.knowledge.records import Reading
from supportbot.knowledge.rules import propose_rules
from supportbot.knowledge.sheets import SheetReader

SHEETS = {".xlsx": grids.read_xlsx, ".xlsm": grids.read_xlsx, ".csv": grids.read_csv, ".tsv": grids.read_csv}
DOCUMENTS = {".docx": blocks.read_docx, ".pdf": blocks.read_pdf, ".md": blocks.read_text, ".txt": blocks.read_text}


def file_content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Refused(f"{path} cannot be opened: {error.strerror}.") from error


def read_file(name: str, content: bytes, today: date, chosen: Mapping[str, str] | None = None) -> Reading:
    """`chosen` maps headers to the roles that the owner gave them. The reading may be empty: see `require_facts`."""
    suffix = Path(name).suffix.casefold()
    reading = Reading(is_document=suffix in DOCUMENTS)
    sheets = SheetReader(name, reading, chosen or {}, today)
    try:
        if len(content) > LARGEST_FILE:
            raise Refused(f"it is larger than {LARGEST_FILE // 2**20} MB. Remove pictures or split it")
        if not content.strip():
            raise Refused("it is empty")
        if suffix in SHEETS:
            for grid in SHEETS[suffix](content):
                sheets.read(grid)
        elif suffix in DOCUMENTS:
            read_document(name, DOCUMENTS[suffix](content), reading, sheets)
        else:
            raise Refused("its type is not supported. Save it as XLSX, CSV, DOCX, PDF, Markdown or text")
    except Refused as error:
        raise Refused(f"{name} was not imported: {error}.") from error
    propose_rules(reading, today)
    return reading


def require_facts(name: str, reading: Reading) -> None:
    if reading.is_empty and not reading.rules:
        raise Refused(
            f"{name} was not imported: no rows or text were understood. A sheet needs a header with a product name "
            "and one price, an order number and phone, or an area "
            "and its charge; the preview lets you name the columns."
        )
