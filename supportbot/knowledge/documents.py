"""Turns a document's paragraphs into FAQ answers and policy clauses."""

import re
from collections.abc import Sequence
from dataclasses import replace

from routing.text import sentences
from supportbot.knowledge.blocks import Block, Paragraph
from supportbot.knowledge.grids import Grid
from supportbot.knowledge.limits import MOST_CHARACTERS, Refused
from supportbot.knowledge.records import Passage, Reading, Skipped, Source
from supportbot.knowledge.sheets import SheetReader

LONGEST_PASSAGE = 480
_QUESTION_MARK = re.compile(r"(?:q|s|question|soalan|[问問])\s*\d*\s*[:：.)]\s*", re.IGNORECASE)
_ANSWER_MARK = re.compile(r"(?:a|j|answer|jawapan|jawab|答)\s*\d*\s*[:：]\s*", re.IGNORECASE)
_NUMBERING = re.compile(r"(\d{1,2}(?:\.\d{1,2})+)\.?\s+|(\d{1,2})[.)、]\s*(?!\d)")
_BULLET = re.compile(r"[-*•]\s+")
_FOR_STAFF = re.compile(
    r"\binternal\b|\bdalaman\b|staff only|staf sahaja|untuk staf|do not (tell|"
    r"share|forward)|jangan (bagitahu|beritahu|bagitau|kongsi)|内部",
    re.IGNORECASE,
)


def _is_heading(paragraph: Paragraph, text: str) -> bool:
    if paragraph.is_heading:
        return True
    if len(text) > 60 or text.endswith(tuple(".!。！")) or re.search(r"RM ?\d|[:：].", text):
        return False
    numbering = _NUMBERING.match(paragraph.text)
    return paragraph.is_bold or text.isupper() or bool(numbering and numbering[2] and len(text.split()) <= 7)


def _split_inline_answers(blocks: Sequence[Block]) -> list[Block]:
    """ "Q: Open Sunday? A: No." on one line is a question and an answer."""
    split: list[Block] = []
    for block in blocks:
        if isinstance(block, Paragraph) and (
            both := re.fullmatch(r"(.{5,160}?[?？])\s*([AJ答]\s*[:：].+)", block.text)
        ):
            split += [Paragraph(both[1]), Paragraph(both[2])]
        else:
            split.append(block)
    return split


def read_document(file: str, blocks: Sequence[Block], reading: Reading, sheets: SheetReader) -> None:
    if sum(len(block.text) for block in blocks if isinstance(block, Paragraph)) > MOST_CHARACTERS:
        raise Refused(f"it has more than {MOST_CHARACTERS:,} characters. Split it")
    found: list[Passage] = []
    section, question, is_answering = "", "", False
    for count, block in enumerate(_split_inline_answers(blocks), 1):
        if isinstance(block, Grid):
            if not _FOR_STAFF.search(section):
                _read_table(file, block, reading, sheets, question, section, found)
            continue
        numbering = _NUMBERING.match(block.text)
        text = block.text[numbering.end() :] if numbering else block.text
        asked, answered, bullet = _QUESTION_MARK.match(text), _ANSWER_MARK.match(text), _BULLET.match(text)
        if asked or (text.endswith(("?", "？")) and len(text) <= 160 and not answered):
            question, is_answering = text[asked.end() :] if asked else text, False
        elif (
            not answered
            and not bullet
            and _is_heading(block, text)
            and (is_answering or not question or block.is_heading)
        ):
            section, question, is_answering = text.rstrip(":："), "", False
        elif found and (is_answering or (bullet and found[-1].section == section and not text.endswith("."))):
            found[-1] = replace(found[-1], text=f"{found[-1].text}\n{block.text}")
        else:
            where = (
                f"clause {numbering[1]}" if numbering and numbering[1] else question or section or f"paragraph {count}"
            )
            mark = answered or bullet
            found.append(Passage(text[mark.end() :] if mark else text, Source(file, where), question, section))
            is_answering = bool(question)
    for passage in found:
        if _FOR_STAFF.search(f"{passage.section} {passage.question} {passage.text}"):
            reading.skipped.append(Skipped(passage.source.where, "it is marked as being for staff"))
        else:
            reading.passages += [replace(passage, text=part) for part in _parts(passage.text)]


def _read_table(
    file: str, grid: Grid, reading: Reading, sheets: SheetReader, question: str, section: str, found: list[Passage]
) -> None:
    before = len(reading.products)
    if sheets.read(grid):
        # Rows under the header "Class" are classes, whatever each is called.
        [heading] = [c.header for c in reading.columns if c.table == grid.name and c.role == "name"][:1] or [""]
        if re.fullmatch("class|kelas|课程?", heading, re.IGNORECASE):
            reading.products[before:] = [
                product
                if heading.casefold() in product.name.casefold()
                else replace(product, name=f"{heading} {product.name}")
                for product in reading.products[before:]
            ]
        return
    reading.skipped[:] = [skipped for skipped in reading.skipped if not skipped.where.startswith(f"{grid.name},")]
    reading.columns[:] = [column for column in reading.columns if column.table != grid.name]
    for row in grid.rows[1:]:
        header = grid.rows[0]
        source = Source(file, f"{grid.name}, row {row.number}")
        if len(row.cells) == 2 and re.match("question|soalan|问", header.cells[0], re.IGNORECASE):
            found.append(Passage(row.cells[1], source, row.cells[0], section))
        else:
            pairs = zip(header.cells, row.cells, strict=False)
            found.append(
                Passage("; ".join(f"{name}: {text}" for name, text in pairs if text), source, question, section)
            )


def _parts(text: str) -> list[str]:
    if len(text) <= LONGEST_PASSAGE:
        return [text] if text else []
    parts = [""]
    for sentence in sentences(text):
        if parts[-1] and len(parts[-1]) + len(sentence) > LONGEST_PASSAGE:
            parts.append("")
        parts[-1] = f"{parts[-1]} {sentence}".strip()
    return parts
