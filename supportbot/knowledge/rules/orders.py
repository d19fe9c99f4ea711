"""Whether the bot takes orders."""

from pydantic import BaseModel


class OrderRules(BaseModel, frozen=True):
    enabled: bool = False
