"""Markdown and plain text files, and the joining of wrapped lines that PDFs need too."""

import re
from collections.abc import Iterator, Sequence

from routing.text import HAN
from supportbot.knowledge.files.grid import Block, Paragraph, grid_of
from supportbot.knowledge.files.limits import check_length, check_size, decode

HEADING_MARK = "#"
WIDEST_LINE = 100  # characters; text that is wider was not wrapped
_STARTS_ITEM = re.compile(
    r"(\d{1,2}(\.\d{1,2})+\.?|\d{1,2}[.)、]|[-*•]|\(?[a-z]\))\s|(?i:[qasj]\d*|soalan|jawapan|[问答問])\s*[:：]|#"
)
_SENTENCE_ENDS = tuple(".!?:。！？：")
_ENDS_IN_A_PRICE = re.compile(r"(?i)rm ?[\d,.]+(/\w+)?$")
_TABLE = re.compile(r"((?:^\|.*\n?){2,}|(?:^[^\t\n]*\S\t.*\n?){3,})", re.MULTILINE)  # in Markdown, or pasted in


def read_text(content: bytes) -> list[Block]:
    text = decode(content)
    check_length(len(text))
    text = re.sub(r"<!--.*?(-->|\Z)|~~[^~\n]*~~", "", text, flags=re.DOTALL)
    blocks: list[Block] = []
    for number, part in enumerate(_TABLE.split(text)):
        if number % 2 == 0:
            blocks += paragraphs(part.splitlines())
            continue
        lines = [line.replace("**", "") for line in part.splitlines() if line.strip("|-: ")]
        rows = [line.strip()[1:].removesuffix("|").split("|") if part[0] == "|" else line.split("\t") for line in lines]
        check_size(len(rows), max(map(len, rows), default=0))
        if all(_STARTS_ITEM.fullmatch(f"{row[0].strip()} ") for row in rows):  # a list with a tab after each number
            blocks += paragraphs(lines)
        else:
            blocks.append(grid_of(f"table {number // 2 + 1}", rows))
    return blocks


def paragraphs(lines: Sequence[str]) -> Iterator[Paragraph]:
    """Joins lines that were wrapped at the margin."""
    lines = ["" if re.fullmatch(r"[-=_*~ ]*", line) else " ".join(line.split()) for line in lines]
    lines = [re.sub(r" ?(?:\.{3,}|…+|_{3,}) ?(?=RM)", " - ", line) for line in lines]  # dots that lead to a price
    margin = min(max(map(len, lines), default=0), WIDEST_LINE)
    joined: list[list[str]] = []
    for above, line in zip(["", *lines], lines, strict=False):
        if above and line and _continues(above, line, margin):
            joined[-1].append(line)
        elif line:
            joined.append([line])
    for parts in joined:
        text = re.sub(rf"(?<=[{HAN}，。])\n(?=[{HAN}])", "", "\n".join(parts)).replace("\n", " ")
        is_bold = bool(re.fullmatch(r"\*\*[^*]+\*\*", text))
        yield Paragraph(text.lstrip("# ").replace("**", ""), text.startswith(HEADING_MARK), is_bold)


def _continues(above: str, line: str, margin: int) -> bool:
    if _STARTS_ITEM.match(line) or above.startswith((HEADING_MARK, "**")):
        return False
    if _ENDS_IN_A_PRICE.search(above) and not line[:1].islower():  # a list with one price on each line
        return False
    is_unfinished = not above.endswith(_SENTENCE_ENDS) and (len(above) > 0.6 * margin or line[:1].islower())
    had_no_room = len(above) + len(line.partition(" ")[0]) >= 0.9 * margin and not above.endswith(("?", "？"))
    return is_unfinished or had_no_room
