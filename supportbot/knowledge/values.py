"""Amounts, dates, phone numbers, stock and warranty periods, as people type them into cells."""

import re
from datetime import date, timedelta
from decimal import Decimal

import phonenumbers

from routing.lexicon import Kind
from routing.text import normalise
from routing.tokens import read

MONTH_NAMES = (
    "jan(?:uary|uari)?",
    "feb(?:ruary|ruari)?",
    "mar(?:ch)?|mac",
    "apr(?:il)?",
    "may|mei",
    "june?",
    "jul(?:y|ai)?",
    "aug(?:ust)?|ogos|ogo",
    "sept?(?:ember)?",
    "o[ck]t(?:ober)?",
    "nov(?:ember)?",
    "dec(?:ember)?|dis(?:ember)?",
)
_MONTH = "|".join(MONTH_NAMES)
_DATES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?<!\d)(?P<year>20\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"(?:(?P<year>20\d\d) ?年 ?)?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?)(?!\d)",
        r"(?<![\d.])(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>(?:20)?\d\d)(?!\d)",
        rf"(?<![\d.])(?P<day>\d\d?)(?:st|nd|rd|th| ?hb)?(?: of)?[ -]?(?P<month>{_MONTH})\b(?:,? (?P<year>20\d\d)|"
        r"-(?P<short>(?:20)?\d\d))?",
        rf"\b(?P<month>{_MONTH}) (?P<day>\d\d?)(?:st|nd|rd|th)?\b(?:,? (?P<year>20\d\d))?",
        r"(?<![\d/])(?P<day>\d\d?)/(?P<month>\d\d?)(?![\d/])",
    )
]
EXCEL_EPOCH = date(1899, 12, 30)


def parse_amount(text: str) -> Decimal | None:
    """One plain amount, or None. A range or "from RM50" is no amount: quoting it as one would be wrong."""
    text = re.sub(r"^(rm|myr)\.?|(rm|myr|nett?|/-|\.-|元|令吉)$", "", normalise(text).strip()).strip()
    if re.fullmatch(r"\d{1,3}([, ]\d{3})+(\.\d+)?|\d{1,9}(\.\d+)?|\.\d+", text):
        return Decimal(re.sub("[, ]", "", text)).quantize(Decimal("0.01"), "ROUND_HALF_UP") if len(text) < 28 else None
    if re.fullmatch(r"(\d{1,3}([. ]\d{3}){1,2}|\d{1,9}),\d\d?", text):
        return Decimal(re.sub("[. ]", "", text).replace(",", ".")).quantize(Decimal("0.01"))
    return None


def parse_price(text: str) -> tuple[Decimal | None, str]:
    """The amount and what it buys: "RM12/kg" is 12 for "kg". Zero is a blank that someone filled in, not a price."""
    per = re.fullmatch(r"(.*?\d) ?(?:/|per |se(?=[a-z]))\s*([^\W\d]+)", text.strip(), re.IGNORECASE)
    return parse_amount(per[1] if per else text) or None, per[2] if per else ""


def is_free(text: str) -> bool:
    return normalise(text).strip() in ("free", "foc", "percuma", "免费")


def find_dates(text: str, near: date) -> list[date]:
    """Every date in the text, day first. One with no year is the occurrence closest to `near`."""
    text, found = normalise(text), []
    for pattern in _DATES:
        for match in pattern.finditer(text):
            if day := _date_of(match.groupdict(), near):
                found.append((match.start(), day))
                text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
    return [day for _, day in sorted(found)]


def _date_of(parts: dict[str, str], near: date) -> date | None:
    named = (n for n, names in enumerate(MONTH_NAMES, 1) if re.fullmatch(names, parts["month"]))
    month = int(parts["month"]) if parts["month"].isdigit() else next(named)
    year = parts.get("year") or parts.get("short")
    days = []
    for candidate in [2000 + int(year) % 100] if year else range(near.year - 1, near.year + 2):
        try:
            days.append(date(candidate, month, int(parts["day"])))
        except ValueError:
            continue
    return min(days, key=lambda day: abs(day - near), default=None)


def parse_date(text: str, near: date) -> date | None:
    if re.fullmatch(r"[45]\d{4}", text):  # a date cell that lost its format
        return EXCEL_EPOCH + timedelta(days=int(text))
    return next(iter(find_dates(text, near)), None)


def parse_phones(text: str) -> tuple[str, ...]:
    """E.164 numbers. Excel drops a leading zero or plus, so a Malaysian number is tried first, then a foreign one."""
    phones = []
    for part in re.split(r"[/,;]| or | atau ", normalise(text)):
        digits = re.sub(r"\D", "", part.strip().removesuffix(".0"))
        if "e+" in part:  # scientific notation has lost the last digits
            continue
        national = digits.removeprefix("00").removeprefix("60").removeprefix("0")
        is_foreign = "+" in part and not digits.startswith("60")
        for candidate in ([] if is_foreign else [f"+60{national}"]) + [f"+{digits.removeprefix('00')}"]:
            if len(digits) >= 8 and phonenumbers.is_possible_number_string(candidate, "MY"):
                phones.append(candidate)
                break
    return tuple(phones)


def parse_stock(text: str) -> tuple[int | None, bool | None, bool]:
    """(units, whether any are in stock, whether it is ordered in on request)."""
    text = normalise(text).strip()
    if count := re.fullmatch(r"(-?\d{1,3}(?:,\d{3})+|-?\d{1,9})(?:\.\d+)? ?[^\W\d]*", text):
        units = max(int(count[1].replace(",", "")), 0)
        return units, units > 0, False
    if re.search(r"indent|order|tempah|订", text):
        return None, False, True
    if re.search(r"habis|\bout\b|\boos\b|tiada|takde|tak ada|kosong|^(no|nil|none|tidak)\b|[缺没无断]|卖完|售罄", text):
        return 0, False, False
    is_there = re.search(r"^(ada|yes|ya|y|ok|ready|available|banyak|in stock)\b|[有现]货|^有$", text)
    return None, True if is_there else None, False


def parse_months(text: str, header: str) -> int | None:
    """A warranty period. A bare number takes its unit from the header, and without one is not understood."""
    tokens = read(text)
    if len(tokens) != 1:
        return None
    if tokens[0].kind is Kind.NUMBER:
        units = {token.gloss for token in read(header)} & {"month", "year"}
        units |= {"month"} if re.search(r"\bmths?\b", header.casefold()) else set()
        return int(tokens[0].value * (12 if units == {"year"} else 1)) if units else None
    return int(tokens[0].value) if tokens[0].unit == "month" else None
