import pytest
from hypothesis import given
from hypothesis import strategies as st

from routing.personal import may_identify, names_in, without_personal

NAMES = ["Rohana Ismail", "Nurul Aminah binti Ahmad", "Kumar", "Siti Rohaya", "Wong Kah Seng"]
INTRODUCTIONS = ["Hi I'm {}", "hello my name is {}", "Salam, saya {}", "nama saya {}", "This is {}"]
DETAILS = ["", " from No 12 Jalan Mawar", " dari Lot 12 Lorong Mawar", " 012-345 6789", " mawar12@pelanggan.example"]
QUESTIONS = ["do you accept GrabPay?", "boleh bayar guna GrabPay?", "is there parking on Sunday?", "可以用GrabPay吗？"]


@given(*map(st.sampled_from, (NAMES, INTRODUCTIONS, DETAILS, QUESTIONS, [", ", ". ", "\n", " "])), st.booleans())
def test_only_the_question_is_left_wherever_the_introduction_is(name, introduction, details, question, gap, is_first):
    of_herself = introduction.format(name) + details
    text = f"{of_herself}{gap}{question}" if is_first else f"{question} {of_herself}"
    assert without_personal(text) == question
    assert name.split()[0].casefold() in names_in(text)


@given(
    st.lists(st.sampled_from([*NAMES, *DETAILS, *QUESTIONS, "I'm", "我是陈", ",", "\n", "12"]) | st.text(max_size=4))
)
def test_no_text_keeps_a_phone_number_or_an_email_address(pieces):
    left = without_personal(" ; ".join(pieces))
    assert ("345 6789" in left, "pelanggan.example" in left) == (False, False)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("do you accept grabpay im rohana ismail from no 12 jalan mawar", "do you accept grabpay"),
        ("saya rohana terima grabpay tak", "terima grabpay tak"),
        ("Rohana here, is there parking?", "is there parking?"),
        ("Hi, I'm Grace Tan, is there parking?", "is there parking?"),
        ("Is there parking?\nThanks,\nRohana\n12, Jalan Mawar", "Is there parking?"),
        ("我叫陈美玲你们收GrabPay吗", "你们收GrabPay吗"),
        ("Can you deliver to No 12 Jalan Mawar?", "Can you deliver to Jalan Mawar?"),
    ],
)
def test_signatures_and_run_on_introductions_go(text, question):
    assert without_personal(text) == question


@pytest.mark.parametrize(
    "question",
    [
        "If I'm in Sabah, can I pay by GrabPay?",
        "Kalau saya dari Sabah, boleh COD?",
        "如果我住在沙巴，可以货到付款吗？",
        "我是学生，有折扣吗？",
        "I'm Malaysian, what is the fee?",
        "I am buying 10, any discount?",
        "Boleh buat resit atas nama saya?",
        "Parking at Jalan Reko",
    ],
)
def test_a_condition_stays(question):
    assert without_personal(question) == question


def test_a_name_or_a_street_may_identify_someone_and_a_town_does_not():
    questions = ["Is it safe for my son Adam?", "deliver to jalan mawar?", "Do you deliver 2 to Kajang?", "Atome ok?"]
    assert [may_identify(question, "Yes, and we take Atome.") for question in questions] == [True, True, False, False]
