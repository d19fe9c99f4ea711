"""Opening hours and closed dates, as an owner types them."""

import re
from collections import Counter
from datetime import date, timedelta

from routing.text import normalise
from supportbot.errors import UserError
from supportbot.knowledge.edits import NOT_A_DATE
from supportbot.knowledge.values import find_dates
from supportbot.translation import _

MOST_CLOSED_DATES = 500
LONGEST_HOURS, LONGEST_DATES = 200, 20_000  # characters
_CLOSED = ("", "-", "closed", "tutup", "cuti", "休息", "关")
_TO = r"\s*(?:[-–~]|to|hingga|sampai|至|到)\s*"
_TIME = r"(\d\d?)(?:[:.]?([0-5]\d))?\s*(am|pm|pagi|pg|petang|ptg|malam|mlm)?"
_SPAN = re.compile(f"{_TIME}{_TO}{_TIME}")


def read_hours(text: str) -> list[str]:
    """From "9am-1pm, 14:30-18:00" to ["09:00-13:00", "14:30-18:00"]."""
    if (plain := normalise(text[:LONGEST_HOURS]).strip()) in _CLOSED:
        return []
    spans = [_span(part.strip()) for part in re.split("[,;、&]", plain) if part.strip()]
    if len(text) > LONGEST_HOURS or None in spans or spans != sorted(spans, key=str):
        raise UserError(_("“{text}” is not clear. Write hours like 09:00-18:00, or 9am-1pm, 2pm-6pm.", text=text[:40]))
    return [span for span in spans if span]


def _span(text: str) -> str | None:
    if not (match := _SPAN.fullmatch(text)):
        return None
    start, end = _minutes(*match.groups()[:3]), _minutes(*match.groups()[3:])
    if start is None or end is None or start >= 24 * 60:
        return None
    # "9-6" is probably a day's work, and "2-6" an afternoon's; neither is guessed at.
    is_end_unclear = end <= start <= 13 * 60 and not match[6] and match[4] != "00"
    is_start_unclear = (
        not match[3] and not match[1].startswith("0") and (start < 7 * 60 or (match[6] and start + 12 * 60 < end))
    )
    if is_end_unclear or is_start_unclear:
        return None
    return f"{start // 60:02}:{start % 60:02}-{end // 60:02}:{end % 60:02}"


def _minutes(hour_text: str, minute_text: str | None, half: str | None) -> int | None:
    hour, minute = int(hour_text), int(minute_text or 0)
    if half and 1 <= hour <= 12:
        is_small_hours = hour % 12 < 5 and half in ("malam", "mlm")
        hour = hour % 12 + (0 if half in ("am", "pagi", "pg") or is_small_hours else 12)
    return hour * 60 + minute if hour * 60 + minute <= 24 * 60 else None


def read_closed_dates(text: str, today: date) -> list[date]:
    """One date on each line, or two with "to" between them for all the days from one to the other."""
    days: set[date] = set()
    for line in filter(None, map(str.strip, re.split(r"[\n;]", text[:LONGEST_DATES]))):
        parts = [
            part for part in re.split(r"[,、&和]|\b(?:and|dan)\b", normalise(line[:200])) if re.search(r"\d", part)
        ]
        runs = [_run_of_days(part, today) for part in parts]
        if not runs or not all(runs) or len(line) > 200:
            raise UserError(_(NOT_A_DATE, text=line[:40]))
        days.update(*runs)
    if len(days) > MOST_CLOSED_DATES or len(text) > LONGEST_DATES:
        raise UserError(_("There can be at most {most}. Remove one first.", most=MOST_CLOSED_DATES))
    return sorted(days)


def _run_of_days(text: str, today: date) -> list[date]:
    """Empty unless every number in it is part of a date: "17-19 Feb" must not pass for the 19th."""
    if day := _whole_date(text, today):
        return [day]
    for joint in re.finditer(_TO, text):
        first, last = _whole_date(text[: joint.start()], today), _whole_date(text[joint.end() :], today)
        if first and last:
            return [first + timedelta(days=n) for n in range(min((last - first).days + 1, MOST_CLOSED_DATES + 1))]
    return []


def _whole_date(text: str, today: date) -> date | None:
    found, numbers = find_dates(text, today), list(map(int, re.findall(r"\d{1,9}", text)))
    if len(found) != 1:
        return None
    [day] = found
    has_month_name = re.search(r"[a-z]{3}", text) and not re.search(r"\d[/.-]\d\d?[/.-]\d|\d/\d|月", text)
    years = Counter([day.year, day.year % 100]) if has_month_name or len(numbers) > 2 else Counter()
    return None if Counter(numbers) - Counter([day.day] if has_month_name else [day.day, day.month]) - years else day
