"""Opening hours and closed dates, as an owner types them."""

import re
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
    if len(text) > LONGEST_HOURS or None in spans:
        raise UserError(_("“{text}” is not clear. Write hours like 09:00-18:00, or 9am-1pm, 2pm-6pm.", text=text[:40]))
    return [span for span in spans if span]


def _span(text: str) -> str | None:
    if not (match := _SPAN.fullmatch(text)):
        return None
    start, end = _minutes(*match.groups()[:3]), _minutes(*match.groups()[3:])
    if start is None or end is None or start >= 24 * 60:
        return None
    # "9-6" is probably a day's work, and "2-6pm" an afternoon's; neither is guessed at.
    is_end_unclear = end <= start and not match[6] and not match[4].startswith("0") and start <= 13 * 60
    is_start_unclear = match[6] and not match[3] and not match[1].startswith("0") and start + 12 * 60 < end
    return (
        None if is_end_unclear or is_start_unclear else f"{start // 60:02}:{start % 60:02}-{end // 60:02}:{end % 60:02}"
    )


def _minutes(hour_text: str, minute_text: str | None, half: str | None) -> int | None:
    hour, minute = int(hour_text), int(minute_text or 0)
    if half and 1 <= hour <= 12:
        is_midnight = hour == 12 and half in ("malam", "mlm")
        hour = hour % 12 + (0 if half in ("am", "pagi", "pg") or is_midnight else 12)
    return hour * 60 + minute if hour * 60 + minute <= 24 * 60 else None


def read_closed_dates(text: str, today: date) -> list[date]:
    """One date on each line, or two with "to" between them for all the days from one to the other."""
    days: set[date] = set()
    for line in filter(None, map(str.strip, re.split(r"[\n;]", text[:LONGEST_DATES]))):
        found = find_dates(line[:100], today)
        is_range = len(found) == 2 and not re.search("[,，、&]|and|dan", line)
        # In "17-19 Feb", only the last day reads as a date.
        is_half_read = len(found) == 1 and re.match(rf"\d\d?(?:{_TO}|\s*[,&]\s*)\d\d?(?:/|\s*[^\W\d])", normalise(line))
        if not found or is_half_read or len(line) > 100 or (is_range and found[1] < found[0]):
            raise UserError(_(NOT_A_DATE, text=line[:40]))
        count = min((found[-1] - found[0]).days + 1, MOST_CLOSED_DATES + 1)
        days.update((found[0] + timedelta(days=n) for n in range(count)) if is_range else found)
    if len(days) > MOST_CLOSED_DATES or len(text) > LONGEST_DATES:
        raise UserError(_("There can be at most {most}. Remove one first.", most=MOST_CLOSED_DATES))
    return sorted(days)
