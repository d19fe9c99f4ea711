"""Separates a sender's new words from what they quote, and from their signature."""

import re
from collections.abc import Sequence

LONGEST_MARKER = 400  # characters
MOST_SIGNATURE_LINES = 12

_SEPARATOR = re.compile(
    r"[-—_=]{2,} ?(original( message| e?-?mail)?|forwarded message|mesej (asal|yang dimajukan)|pesan asli|"
    r"原始[邮郵]件|回[复覆]的原[邮郵]件|[转轉][发寄]的?[邮郵]件(信息)?|原文) ?[-—_=]{2,}|begin forwarded message:",
    re.IGNORECASE,
)
_FROM = r"from|daripada|dari|发件人|寄件[者人]"
_FIELD = re.compile(
    rf"\W{{0,2}}(?:({_FROM})|(to|cc|kepada|收件[人者]|抄送|副本)|(sent|date|subject|dihantar|tarikh|subjek|perkara|"
    r"发送时间|寄件日期|[时時][间間]|日期|主[题旨題]))\**\s?[:：|]",
    re.IGNORECASE,
)
_OPENS_ATTRIBUTION = re.compile(r"(on|pada)\s|[在于於]|\d", re.IGNORECASE)
_WROTE = re.compile(r"(\bwrote ?:|\bmenulis ?:?|[写寫][道到] ?[:：]?)$", re.IGNORECASE)
_DATE = re.compile(r"(?<![a-z\d])20\d\d(?![\d@])|\d[/.-]\d\d?[/.-]\d")
_DATED = re.compile(rf"{_DATE.pattern}|\d:\d\d|@")
_FOOTER = re.compile(
    r"(sent (from|with|via) (my |yahoo|outlook|mail for|proton)|get outlook for|"
    r"dihantar (daripada|dari) \w+( \w+)? saya|"
    r"dapatkan outlook|[发發]自我的|来自我的|[从從]我的.{1,20}[发傳]送|获取 ?outlook|取得.{0,12}outlook).{0,40}",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    r"((thanks|thank you) (and|&) )?((best|kind|warm|warmest|with) )?(regards|rgds)|best( wishes)?|cheers|"
    r"(yours )?(sincerely|faithfully|truly)|(many )?thanks|thank you|tq|(sekian,? )?terima kasih|sekian|yang benar|"
    r"salam (hormat|mesra|sejahtera)|wassalam|谢谢|謝謝|此致( ?敬[礼禮])?|祝好|[顺順][祝颂頌]商祺",
    re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"\W{0,3}(disclaimer|confidentiality notice|penafian|免[责責][声聲]明|"
    r"this (e-?mail|message)\b.{0,80}\b(confidential|privileged|intended (only|solely)))",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"[?？吗嗎]|^p\.? ?s\b|\b(please|pls|also|tolong|sila|boleh|berapa|how much|need|want|nak|i|my|saya|is|are|was)\b|"
    r"[请請我]|多少",
    re.IGNORECASE,
)


def new_words(body: str) -> str:
    """The whole body, if nothing else is left. Answers between quoted lines are kept."""
    lines = body.splitlines()
    bare = [line.strip().replace("\xa0", " ") if len(line) <= LONGEST_MARKER else line[:2] + "…" for line in lines]
    following = [""] * (len(lines) + 1)  # the first line from here on that is not empty
    for number in reversed(range(len(lines))):
        following[number] = bare[number] or following[number + 1]
    kept, number = [], 0
    while number < len(lines) and not _starts_history(bare, number):
        if length := _attribution(bare, following, number):
            if not following[number + length].startswith(">"):
                break  # the quote is not marked, so it runs to the end
            number += length
            continue
        if not bare[number].startswith(">"):
            kept.append(lines[number])
        number += 1
    while kept and not kept[-1].strip("_-=— \t\xa0"):
        kept.pop()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept).strip() or body.strip())


def _starts_history(lines: Sequence[str], number: int) -> bool:
    if _SEPARATOR.fullmatch(lines[number]):
        return True
    if not (first := _FIELD.match(lines[number].strip("| "))) or not first[1]:
        return False
    # "From: Kajang, To: Ipoh, Date: Monday" is a customer's own list; a header block has a subject or an address.
    block = [line.strip("| ") for line in lines[number : number + 9]]
    fields = [field for line in block if (field := _FIELD.match(line))]
    has_subject = any(re.match("sub|perkara|主", field[3] or "", re.IGNORECASE) for field in fields)
    return len(fields) >= 3 and (has_subject or "@" in lines[number])


def _attribution(lines: Sequence[str], following: Sequence[str], number: int) -> int:
    """How many lines "On Monday, Aina wrote:" takes here, or 0. In other languages, a quote must follow it."""
    if not lines[number] or lines[number].startswith(">"):
        return 0
    for length in (1, 2, 3):
        span = lines[number : number + length]
        is_wrapped = _OPENS_ATTRIBUTION.match(span[0]) and _DATED.search(span[0]) and not span[0].endswith(("?", "."))
        if len(span) < length or not span[-1] or (length > 1 and not is_wrapped):
            break
        if length > 1 and _DATE.search(span[-1]):
            break  # that line is one of its own
        text, is_before_quote = " ".join(span), following[number + length].startswith(">")
        if _WROTE.search(text) and (is_before_quote or (_DATED.search(text) and re.search(r"\d:\d\d|@", text))):
            return length
        if is_before_quote and text.endswith((":", "：")) and "@" in text and re.search(r"\d\d", text):
            return length
    return 0


def split_signature(words: str) -> tuple[str, str]:
    """A closing such as "Thanks" starts a signature only if what follows is short and asks nothing."""
    lines = [line.strip() for line in words.splitlines()]
    marked = (n for n, line in enumerate(lines) if n and (line == "--" or _DISCLAIMER.match(line)))
    end = next(marked, len(lines))
    if any(re.search("[?？]$", line) for line in lines[end:]):
        end = len(lines)
    for number in reversed(range(max(end - MOST_SIGNATURE_LINES, 1), end)):
        line = lines[number]
        if _FOOTER.fullmatch(line) or _CLOSING.fullmatch(line.rstrip(",.!，。！ ")):
            end = number if not any(lines[number + 1 : end]) or not _FOOTER.fullmatch(line) else end
        elif len(line) > 100 or _ASKS.search(line):
            break
    return "\n".join(lines[:end]).strip(), "\n".join(lines[end:]).strip()


def unwrapped(text: str) -> str:
    """Joins lines that a mail program broke at its margin, so that a sentence is read whole."""
    return re.sub(r"(?<=[^\n]{55}[^\n.!?:。！？])\n(?=[a-z])", " ", text)
