"""A shop's own details, from `shop.toml`."""

import tomllib
from datetime import date
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from holidays.countries.malaysia import Malaysia
from pydantic import BaseModel, ValidationError, field_validator

from supportbot.errors import UserError
from supportbot.knowledge.files.limits import decode
from supportbot.knowledge.hours import Hours, Span, spans_on
from supportbot.knowledge.reader import file_content
from supportbot.knowledge.rules.approvals import ApprovalRules
from supportbot.knowledge.rules.booking import BookingRules
from supportbot.knowledge.rules.orders import OrderRules
from supportbot.knowledge.rules.payment import PaymentRules
from supportbot.knowledge.rules.people import PeopleRules
from supportbot.knowledge.rules.quotations import QuotationRules
from supportbot.knowledge.rules.reminders import ReminderRules

USUAL_ZONE = "Asia/Kuala_Lumpur"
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
    hours: Hours = {}
    closed_dates: list[date] = []
    closed_on_holidays: bool = False
    booking: BookingRules = BookingRules(enabled=False)
    orders: OrderRules = OrderRules()
    quotations: QuotationRules = QuotationRules()
    approvals: ApprovalRules = ApprovalRules()
    people: PeopleRules = PeopleRules()
    reminders: ReminderRules = ReminderRules()
    payment: PaymentRules = PaymentRules()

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

    @property
    def takes_errands(self) -> bool:
        return any(getattr(rules, "enabled", False) for rules in vars(self).values())

    @property
    def reads_purchase_orders(self) -> bool:
        return self.orders.enabled or self.quotations.enabled

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def spans(self, weekday: int) -> list[Span]:
        return spans_on(self.hours, weekday)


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
