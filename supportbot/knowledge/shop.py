"""A shop's own details, from `shop.toml`."""

import re
import tomllib
from datetime import date, time
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from holidays.countries.malaysia import Malaysia
from pydantic import BaseModel, ValidationError, field_validator

from supportbot.errors import UserError
from supportbot.knowledge.files.limits import decode
from supportbot.knowledge.reader import file_content

USUAL_ZONE = "Asia/Kuala_Lumpur"
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
Span = tuple[time, time]  # one that ends at or before its start runs past midnight


def parse_span(text: str) -> Span:
    match = re.fullmatch(r"\s*(\d\d?)[:.]([0-5]\d)\s*[-–]\s*(\d\d?)[:.]([0-5]\d)\s*", text)
    if not match or int(match[1]) > 23 or int(match[3]) > 24:
        raise ValueError(f'"{text}" is not a span such as "09:00-18:00"')
    return time(int(match[1]), int(match[2])), time(int(match[3]) % 24, int(match[4]))


_zones = cache(available_timezones)
STATES = Malaysia.subdivisions_aliases


class Shop(BaseModel, frozen=True):
    name: str
    state: str = ""
    timezone: str = USUAL_ZONE
    address: str = ""
    phone: str = ""
    email: str = ""
    emergency_phone: str = ""
    safety_advice: str = ""  # her own words, for a customer who reports a danger
    hours: dict[str, list[str]] = {}
    closed_dates: list[date] = []
    closed_on_holidays: bool = False

    @field_validator("state")
    @classmethod
    def _known_state(cls, state: str) -> str:
        state = state.strip().upper()
        if state and state.removeprefix("MY-") not in {*STATES, *STATES.values()}:
            raise ValueError("use a Malaysian ISO 3166-2 code, such as MY-10")
        return state

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, timezone: str) -> str:
        if timezone not in _zones():
            raise ValueError("use a zone name, such as Asia/Kuala_Lumpur")
        return timezone

    @field_validator("hours")
    @classmethod
    def _readable_hours(cls, hours: dict[str, list[str]]) -> dict[str, list[str]]:
        for day, spans in hours.items():
            if day.casefold()[:3] not in DAYS:
                raise ValueError(f'"{day}" is not one of {", ".join(DAYS)}')
            for span in spans:
                parse_span(span)
        return {day.casefold()[:3]: spans for day, spans in hours.items()}

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def spans(self, weekday: int) -> list[Span]:
        return sorted(map(parse_span, self.hours.get(DAYS[weekday], [])))


def read_shop(folder: Path) -> Shop:
    path = folder / "shop.toml"
    if not path.is_file():
        raise UserError(f"{folder} has no shop.toml. A shop folder holds that file and a files/ folder.")
    try:
        return Shop.model_validate(tomllib.loads(decode(file_content(path))))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path}, {first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}.") from error
