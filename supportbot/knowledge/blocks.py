"""DOCX, PDF, Markdown and text files as paragraphs and tables."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from supportbot.knowledge.grids import Grid, Row, cell_text
from supportbot.knowledge.limits import MOST_PAGES, Refused, check_archive, decode

_STARTS_ITEM = re.compile(
    r"(\d{1,2}(\.\d{1,2})+\.?|\d{1,2}[.)、]|[-*•]|\(?[a-z]\))\s|(?i:[qasj]\d*|soalan|jawapan|[问答問])\s*[:：]|#"
)
_PAGE_NUMBER = re.compile(r"\b(page|muka surat|halaman|m/s) \d+|第 ?\d+ ?页|^\W*\d+( ?/ ?\d+)?\W*$", re.IGNORECASE)
_SENTENCE_ENDS = tuple(".!?:。！？：")


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_heading: bool = False
    is_bold: bool = False


Block = Paragraph | Grid


def _grid(rows: Sequence[Sequence[object]], number: int) -> Grid:
    return Grid(f"table {number}", [Row(n, [cell_text(cell) for cell in row]) for n, row in enumerate(rows, 1)])


def read_docx(content: bytes) -> list[Block]:
    import docx  # slow to import, and most processes read no files
    from docx.table import Table

    check_archive(content, "DOCX")
    blocks: list[Block] = []
    try:
        for item in docx.Document(io.BytesIO(content)).iter_inner_content():
            if isinstance(item, Table):
                rows = [[" ".join(map(_visible_text, cell.paragraphs)) for cell in row.cells] for row in item.rows]
                blocks.append(_grid(rows, 1 + sum(isinstance(block, Grid) for block in blocks)))
                continue
            is_heading = bool(item.style and re.match("Heading|Title", item.style.name or ""))
            is_bold = all(run.bold for run in item.runs if run.text.strip())
            lines = [" ".join(line.split()) for line in _visible_text(item).splitlines()]
            blocks += [Paragraph(line, is_heading, is_bold) for line in lines if line]
    except Exception as error:  # python-docx lets its XML and zip libraries' errors through
        raise Refused("it is damaged or is not really a DOCX file. Open it and save it again") from error
    return blocks


def _visible_text(paragraph: Any) -> str:
    """With tracked insertions and links, and without what is struck out, hidden or deleted."""
    kept = "not(w:rPr/*[self::w:strike or self::w:dstrike or self::w:vanish][not(@w:val='0' or @w:val='false')])"
    return "".join(run.text for run in paragraph._p.xpath(f".//w:r[not(ancestor::w:del) and {kept}]"))


def read_pdf(content: bytes) -> list[Block]:
    import pdfplumber  # likewise

    pages, tables = [], []
    try:
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            if len(pdf.pages) > MOST_PAGES:
                raise Refused(f"it has more than {MOST_PAGES} pages. Split it")
            for page in pdf.pages:
                prose: Any = page
                for table in page.find_tables():
                    if len(rows := table.extract()) > 1 and len(rows[0]) > 1:
                        tables.append(rows)
                        prose = prose.outside_bbox(table.bbox, strict=False)
                pages.append(_spaced_lines(prose.extract_text_lines(return_chars=False)))
                page.close()
    except Refused:
        raise
    except Exception as error:  # pdfminer has many error types and no common one
        raise Refused("it is damaged or has a password. Save it again without one") from error
    if not tables and not any(line for page in pages for line in page):
        raise Refused("it is a scan, with no text to read. Use the Word or Excel file that it was printed from")
    margins = Counter(line for page in pages for line in {*page[:1], *page[-1:]})
    lines = [
        line
        for page in pages
        for position, line in enumerate(page)
        if not (position in (0, len(page) - 1) and (margins[line] > 1 or _PAGE_NUMBER.search(line)))
    ]
    return [*_paragraphs(lines), *(_grid(rows, number) for number, rows in enumerate(tables, 1))]


def _spaced_lines(lines: list[dict[str, Any]]) -> list[str]:
    """With an empty line wherever the page leaves a gap."""
    spaced = []
    for above, line in zip([None, *lines], lines, strict=False):
        if above and line["top"] - above["bottom"] > 0.8 * (line["bottom"] - line["top"]):
            spaced.append("")
        spaced.append(line["text"])
    return spaced


def read_text(content: bytes) -> list[Block]:
    blocks: list[Block] = []
    text = re.sub(r"<!--.*?(-->|\Z)|~~[^~\n]*~~", "", decode(content), flags=re.DOTALL)
    for number, part in enumerate(re.split(r"((?:^\|.*\n?){2,})", text, flags=re.MULTILINE)):
        if number % 2:
            rows = [line.strip().strip("|").split("|") for line in part.splitlines() if line.strip("|-: ")]
            blocks.append(_grid([[cell.replace("**", "") for cell in row] for row in rows], number // 2 + 1))
        else:
            blocks += _paragraphs(part.splitlines())
    return blocks


def _paragraphs(lines: Sequence[str]) -> Iterator[Paragraph]:
    """Joins lines that were wrapped at the margin."""
    lines = ["" if re.fullmatch(r"[-=_*~ ]*", line) else " ".join(line.split()) for line in lines]
    margin = min(max(map(len, lines), default=0), 100)
    joined: list[list[str]] = []
    for above, line in zip(["", *lines], lines, strict=False):
        is_open = not above.endswith(_SENTENCE_ENDS) and (len(above) > 0.6 * margin or line[:1].islower())
        is_full = len(above) + len(line.partition(" ")[0]) >= 0.9 * margin and not above.endswith(("?", "？"))
        if (
            above
            and line
            and (is_open or is_full)
            and not _STARTS_ITEM.match(line)
            and not above.startswith(("#", "**"))
        ):
            joined[-1].append(line)
        elif line:
            joined.append([line])
    for text in map(" ".join, joined):
        is_bold = bool(re.fullmatch(r"\*\*[^*]+\*\*", text))
        yield Paragraph(text.lstrip("# ").replace("**", ""), text.startswith("#"), is_bold)
