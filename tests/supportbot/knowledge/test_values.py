from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supportbot.knowledge.figures import Rewrite, Sort
from supportbot.knowledge.model import key_of
from supportbot.knowledge.values.amounts import parse_amount
from supportbot.knowledge.values.dates import find_period, parse_date
from supportbot.knowledge.values.phones import parse_phones
from supportbot.knowledge.values.prices import parse_price
from tests.sheets import TODAY, read, told


@pytest.mark.parametrize(
    "text", ["012-000 0901", "120000901", "120000901.0", "+60 12-000 0901", "60120000901", "(012) 0000901"]
)
def test_phone_numbers(text):
    assert parse_phones(text) == ("+60120000901",)


@given(
    st.dates(date(2020, 1, 1), date(2035, 1, 1)),
    st.sampled_from(
        ["%d/%m/%Y", "%d-%m-%y", "%d.%m.%Y", "%Y-%m-%d", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%Y年%m月%d日"]
    ),
)
def test_dates_are_day_first(day, spelling):
    assert parse_date(day.strftime(spelling), TODAY) == day


@given(st.decimals("0.01", "999999", places=2), st.sampled_from(["{}", "RM{:,}", "rm {}", "{:,} nett"]))
def test_amounts(amount, spelling):
    assert parse_amount(spelling.format(amount)) == parse_price(spelling.format(amount)).amount == amount


@given(st.text("0123456789.,-+/ RMekgfromin()", max_size=16))
def test_a_price_is_never_made_up(text):
    price = parse_price(text)
    assert price is None or (price.amount >= 0 and (price.up_to is None or price.up_to > price.amount))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("from RM480", "from RM480"),
        ("70 ke atas", "from RM70"),
        ("150++", "from RM150"),
        ("88起", "from RM88"),
        ("80–150", "RM80–RM150"),
        ("RM80 hingga RM150", "RM80–RM150"),
        ("ask boss", "no price"),
        ("-", "no price"),
        ("1.299", "no price"),
        ("150-80", "no price"),
        ("50 sen", "RM0.50"),
        ("RM1.2k", "RM1,200"),
        ("RM12 sekilo", "RM12 / kilo"),
        ("120 a month", "RM120 / month"),
        ("RM3 per sq ft, min RM30", "RM3 / sq ft (at least RM30)"),
        ("RM12/kg (min 2kg)", "RM12 / kg (at least 2 kg)"),
        ("3 for RM10", "RM10 for 3"),
        ("RM120 (promo RM99 till 31/12)", "RM120; promotion RM99 until 31 Dec 2026"),
        ("RM120 (promo RM99 till 30/11)", "RM120"),
    ],
)
def test_prices_as_people_write_them(cell, expected):
    assert told(read("a.csv", f'Item,Price\nFirst,5\nThing,"{cell}"\n'))["Thing"] == expected


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("1-15 Dec", (2026, 12, 1), (2026, 12, 15)),
        ("1/12-31/12", (2026, 12, 1), (2026, 12, 31)),
        ("20 Dis hingga 3 Jan 2027", (2026, 12, 20), (2027, 1, 3)),
        ("12月1日至15日", (2026, 12, 1), (2026, 12, 15)),
        ("until 30/11", None, (2026, 11, 30)),
        ("mulai 1 Jan", (2027, 1, 1), None),
        ("Nov 2026", (2026, 11, 1), (2026, 11, 30)),
    ],
)
def test_periods(text, first, last):
    assert find_period(text, TODAY) == (first and date(*first), last and date(*last))


def test_a_worked_example_follows_its_rate():
    rewrite = Rewrite(Sort.MONEY, Decimal(15), Decimal(20), is_rate=True)
    assert rewrite.applied_to("RM15 a floor (2nd floor RM30), for 15 kg") == "RM20 a floor (2nd floor RM40), for 15 kg"


def test_keys_are_those_that_earlier_releases_stored():
    assert key_of("Tukul Besi", "", "1.5kg") == "71ca678ea32287ab"
