import pytest
from hypothesis import given
from hypothesis import strategies as st

from routing.masking import mask


@given(
    st.dates(),
    st.integers(0, 999_999),
    st.sampled_from(["-", " ", "", " - ", "/", "\u2011"]),
    st.sampled_from(["IC ", "身份证", "\n"]),
)
def test_any_mykad_number_is_masked(born, rest, gap, lead):
    number = gap.join([f"{born.year % 100:02}{born:%m%d}", f"{rest // 10_000:02}", f"{rest % 10_000:04}"])
    assert mask(f"{lead}{number}.") == f"{lead}[MyKad number]."


@pytest.mark.parametrize(
    "number",
    [
        "4111 1111 1111 1111",
        "5500-0000-0000-0004",
        "378282246310005",
        "2026 4111 - 1111  1111 1111",
        "3782 822463 10005",
    ],
)
def test_a_card_number_is_masked(number):
    assert mask(f"kad saya {number}, ok?") == "kad saya [card number], ok?"


@pytest.mark.parametrize("text", ["+601112345678", "012-000 0901", "RM1,299.00", "TRK900100MY", "KU-501, 17/12/2026"])
def test_other_numbers_stay(text):
    assert mask(text) == text
