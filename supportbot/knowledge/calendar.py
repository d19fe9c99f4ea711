"""When the shop is open: its weekly hours, less public holidays and closed dates."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

import holidays

from supportbot.knowledge.records import Rule
from supportbot.knowledge.shop import Shop, Span

# The holidays library's English name for each festival that the vocabulary knows.
FESTIVALS = {
    "christmas": "Christmas",
    "chinese new year": "Chinese New Year",
    "hari raya": "Eid al-Fitr",
    "deepavali": "Deepavali",
    "national day": "National Day",
}


class Calendar:
    def __init__(self, shop: Shop, rules: Sequence[Rule]) -> None:
        self.shop = shop
        self._holidays = holidays.country_holidays("MY", shop.state.removeprefix("MY-") or None, language="en_US")
        self._closed = {rule.day: rule for rule in rules if rule.kind == "closed_date"}
        self._holiday_rule = next((rule for rule in rules if rule.kind == "closed_on_holidays"), None)

    def is_holiday(self, day: date) -> bool:
        return day in self._holidays

    def closure(self, day: date) -> Rule | None:
        return self._closed.get(day) or (self._holiday_rule if self.is_holiday(day) else None)

    def spans(self, day: date) -> list[Span]:
        return [] if self.closure(day) else self.shop.spans(day.weekday())

    def festival(self, gloss: str, today: date) -> date | None:
        if gloss == "new year":
            return date(today.year + (today.timetuple().tm_yday > 1), 1, 1)
        days = (today + timedelta(days=n) for n in range(390))
        return next(
            (day for day in days if gloss in FESTIVALS and FESTIVALS[gloss] in self._holidays.get(day, "")), None
        )

    def next_opening(self, now: datetime) -> datetime | None:
        """`now` itself while the shop is open, and None if it has no hours."""
        now = now.astimezone(self.shop.zone)
        for day in (now.date() + timedelta(days=n) for n in range(-1, 60)):
            for start, end in self.spans(day):
                closes = datetime.combine(day + timedelta(days=end <= start), end, self.shop.zone)
                if now < closes:
                    return max(now, datetime.combine(day, start, self.shop.zone))
        return None
