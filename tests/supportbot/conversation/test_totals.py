"""A total is the sum of every line, or it is not given."""

from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routing.commands import read_request
from routing.tokens import read
from supportbot.conversation.catalogue import Catalogue
from supportbot.conversation.check import is_sound
from supportbot.conversation.doubts import is_safe, leaves_something_out
from supportbot.conversation.handlers import Choice, Difference, Listing, Terms, Unpriced, resolve
from supportbot.conversation.state import State, update
from supportbot.conversation.totals import Quotation
from tests import sheets
from tests.sheets import TODAY

NAMES = [f"{brand} {thing}" for brand in ("Zenko", "Orlan", "Velmo") for thing in ("Bolt", "Hinge", "Ladder", "Brush")]
PRICES = {name: Decimal(135 + 215 * number) / 100 for number, name in enumerate(NAMES)}
OTHERS = """Item,Price,Remark
Grip Tyre,200,4 for RM760
Prawn,RM32/kg,
Banner,RM3/sq ft,
Sticker,RM2,min 10
Sofa,from 900,
Mug,20,Promo RM15 until 31/12/2099
Egg,RM14/tray,
"""


@pytest.fixture(scope="module")
def catalogue():
    listed = "Item,Price\n" + "".join(f"{name},{price}\n" for name, price in PRICES.items())
    return Catalogue([offer for content in (listed, OTHERS) for offer in sheets.read("a.csv", content).offers], {})


def result_of(catalogue, text):
    request = read_request(read(text), catalogue.index)
    state = update(State(), request, catalogue)
    if not is_safe(request, state, catalogue) or leaves_something_out(request, state):
        return None
    return resolve(state, catalogue, Terms(TODAY, budget=request.budget))


LINES = st.lists(st.tuples(st.sampled_from(NAMES), st.integers(1, 300)), min_size=1, max_size=25)
STYLES = st.sampled_from(
    ["{count} x {name}", "{count} {name}", "{name} x{count}", "{name} - {count}", "{name} {count} pcs"]
)
SEPARATORS = st.sampled_from(["\n", ", ", " + ", " and "])


@given(LINES, STYLES, SEPARATORS)
def test_a_list_of_any_length_is_totalled_whole(catalogue, lines, style, separator):
    text = "Total for:\n" + separator.join(style.format(name=name, count=count) for name, count in lines)
    assert result_of(catalogue, text).total == sum(PRICES[name] * count for name, count in lines)


@given(LINES, STYLES, SEPARATORS, st.sampled_from(["Quokka", "Hammock", "Zenko Hammock"]), st.integers(0, 25))
def test_a_list_with_an_unlisted_line_gets_no_total(catalogue, lines, style, separator, unlisted, position):
    lines = [*lines[:position], (unlisted, 2), *lines[position:]]
    text = "Total for:\n" + separator.join(style.format(name=name, count=count) for name, count in lines)
    assert not isinstance(result_of(catalogue, text), Quotation)


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("4 grip tyre total", 760),
        ("5 grip tyre total", 960),
        ("prawn 1.5kg how much", 48),
        ("prawn 500g how much", 16),
        ("banner 4x10 kaki berapa", 120),
        ("2 mug total", 30),
        ("12 sticker total", 24),
        ("3 sticker total", None),
        ("2 sofa total", None),
        ("prawn and 2 mug, total", None),
        ("2 cartons of mug, total", None),
    ],
)
def test_each_line_gets_the_price_that_its_quantity_earns(catalogue, text, total):
    result = result_of(catalogue, text)
    assert (result is Unpriced.FOR_STAFF) if total is None else (result.total == total)


def test_few_offers_are_listed_and_a_total_asks_which(catalogue):
    assert isinstance(listing := result_of(catalogue, "bolt price"), Listing)
    assert [offer.title for offer in listing.offers] == ["Zenko Bolt", "Orlan Bolt", "Velmo Bolt"]
    assert isinstance(result_of(catalogue, "2 bolt total"), Choice)


def test_offers_are_compared_by_price(catalogue):
    assert [offer.title for offer in result_of(catalogue, "cheapest hinge?").offers] == ["Zenko Hinge"]
    assert len(result_of(catalogue, "hinge under RM15?").offers) == 2
    difference = result_of(catalogue, "price difference of zenko bolt and velmo bolt")
    assert isinstance(difference, Difference)
    assert difference.dearer.total - difference.cheaper.total == PRICES["Velmo Bolt"] - PRICES["Zenko Bolt"]


def test_a_planted_figure_fails_the_check(catalogue):
    quotation = result_of(catalogue, "2 zenko bolt and 3 mug, total")
    first, second = quotation.parts
    planted = Decimal(99_999)
    assert is_sound(quotation, TODAY, {})
    assert not is_sound(replace(quotation, total=planted), TODAY, {})
    assert not is_sound(Quotation((replace(first, amount=planted), second), planted + second.amount), TODAY, {})
    repriced = replace(first, price=replace(first.price, amount=planted), amount=2 * planted)
    assert not is_sound(Quotation((repriced,), 2 * planted), TODAY, {})
