"""Turns errands on for the test shop, and reads back what was recorded."""

from supportbot.knowledge import library
from supportbot.knowledge.shop import Shop
from supportbot.tables import Errand


def turn_on(counter, **tables):
    """Each is a table of `shop.toml`, such as `booking={"capacity": 2}`."""
    with counter.database.writing() as session:
        library.save_shop(session, Shop(name=library.shop_of(session).name, **tables), "aina")


def recorded(counter, kind):
    return [errand for errand in counter.rows(Errand) if errand.kind == kind]
