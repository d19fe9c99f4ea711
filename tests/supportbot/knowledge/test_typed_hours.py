from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supportbot.errors import UserError
from supportbot.knowledge.hours import parse_span
from supportbot.knowledge.typed_hours import read_closed_dates, read_hours

TODAY = date(2026, 12, 15)


@pytest.mark.parametrize(
    "text", ["09:00-18:00", "9am - 6PM", "9.00 – 18.00", "0900-1800", "9 pagi hingga 6 petang", "9-6pm"]
)
def test_hours_are_read_as_people_write_them(text):
    assert read_hours(text) == ["09:00-18:00"]


def test_a_break_a_late_night_and_a_closed_day():
    assert read_hours("9am-12pm；6pm-2malam") == ["09:00-12:00", "18:00-02:00"]
    assert read_hours("Tutup") == read_hours(" ") == []


@pytest.mark.parametrize("text", ["9-6", "2-6pm", "9am", "25:00-26:00", "lunchtime", "9am-1pm, 2-6", "09.00-05.30"])
def test_unclear_hours_are_not_guessed(text):
    with pytest.raises(UserError, match="not clear"):
        read_hours(text)


@given(st.text("0123456789:.- ampt,", max_size=14))
def test_whatever_is_accepted_is_a_span(text):
    try:
        spans = read_hours(text)
    except UserError:
        return
    assert all(map(parse_span, spans))


def test_closed_dates_take_lists_and_ranges():
    typed = "30/12/2026 - 1/1/2027, stocktake\r\n\r\n5 Feb和2027-02-09"
    assert [f"{day:%m%d}" for day in read_closed_dates(typed, TODAY)] == ["1230", "1231", "0101", "0205", "0209"]
    for text in (
        "17-19 Feb",
        "Feb 17-19",
        "2月17日至19日",
        "17, 18, 19 Feb",
        "1/2/2027 5/3/2027",
        "soon",
        "2/1/2027 - 1/1/2027",
        "1/1/2027 - 1/1/2099",
    ):
        with pytest.raises(UserError):
            read_closed_dates(text, TODAY)


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("8.30 pagi - 12.30 tengah hari", ["08:30-12:30"]),
        ("9am - 12 noon, 2pm to midnight", ["09:00-12:00", "14:00-00:00"]),
        ("24 jam", ["00:00-24:00"]),
        ("上午9点-下午6点", ["09:00-18:00"]),
        ("早上八点半到晚上十点", ["08:30-22:00"]),
    ],
)
def test_hours_in_words(text, spans):
    assert read_hours(text) == spans


@pytest.mark.parametrize("text", ["9am-2pm, 1pm-6pm", "6pm-2am, 8pm-9pm"])
def test_hours_that_overlap_are_refused(text):
    with pytest.raises(UserError, match="overlap"):
        read_hours(text)
