"""HTML mail as plain text, with what it quotes marked as plain mail would mark it."""

import re
from collections.abc import Mapping

from lxml import etree

UNSEEN = {"head", "script", "style", "title", "template"}
BLOCKS = {"blockquote", "div", "h1", "h2", "h3", "h4", "hr", "li", "ol", "p", "pre", "table", "tr", "ul"}
_QUOTE = re.compile(r"gmail_quote|protonmail_quote|yahoo_quoted|moz-cite-prefix")
# Outlook puts its marker before the quote, not around it.
_QUOTE_FOLLOWS = re.compile(r"divRplyFwdMsg|appendonsend|mail-editor-reference-message-container")


class _Writer:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._words: list[str] = []
        self._open: list[tuple[bool, bool, bool]] = [(False, False, False)]  # unseen, quoted, preformatted
        self._is_past_reply = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in BLOCKS or tag == "br":
            self._end_line(even_if_empty=tag == "br")
        marks = f"{attributes.get('class', '')} {attributes.get('id', '')}"
        self._is_past_reply |= bool(_QUOTE_FOLLOWS.search(marks))
        is_unseen, is_quoted, is_pre = self._open[-1]
        is_unseen |= tag in UNSEEN or bool(re.search(r"display: ?none", attributes.get("style", "")))
        is_quoted |= bool(_QUOTE.search(marks)) or (tag == "blockquote" and attributes.get("type") == "cite")
        self._open.append((is_unseen, is_quoted, is_pre or tag == "pre"))

    def end(self, tag: str) -> None:
        if tag in BLOCKS:
            self._end_line()
        elif tag in ("td", "th"):
            self._words.append(" ")
        if len(self._open) > 1:
            self._open.pop()

    def data(self, text: str) -> None:
        is_unseen, _, is_pre = self._open[-1]
        for number, line in enumerate([] if is_unseen else text.split("\n") if is_pre else [text]):
            if number:
                self._end_line(even_if_empty=True)
            self._words.append(line)

    def _end_line(self, *, even_if_empty: bool = False) -> None:
        line, self._words = " ".join("".join(self._words).split()), []
        if line or even_if_empty:
            self._lines.append(f"> {line}" if self._open[-1][1] or self._is_past_reply else line)

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines)


def without_pictures(html: str) -> str:
    return re.sub(r"data:image/[\w+.-]{1,20};base64,[\w+/=\s]*", "", html, flags=re.ASCII)


def html_text(html: str) -> str:
    # Without huge_tree, the parser silently stops at 256 levels.
    parser = etree.HTMLParser(target=_Writer(), huge_tree=True, encoding="utf-8")  # type: ignore[arg-type]
    parser.feed(html.encode() + b" ")
    return str(parser.close())
