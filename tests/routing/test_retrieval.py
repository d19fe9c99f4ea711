import pytest

from routing.areas import AreaIndex
from routing.facets import FacetIndex, Row
from routing.grounding import Evidence, line_fault, sentence_fault
from routing.intents import Example, IntentClassifier
from routing.mentions import mentions_in
from routing.passages import Entry, PassageIndex
from routing.ranking import rank
from routing.tokens import read
from routing.words import words_in

INDEX = FacetIndex(
    [
        Row(["Aluminium Ladder 6ft"], ["LD-6A"]),
        Row(["Aluminium Ladder 10ft"]),
        Row(["Cordless Drill"], ["12V", "mesin tebuk"]),
        Row(["Drill Battery"]),
        Row(["Salted Butter"]),
        Row(["Unsalted Butter"]),
        Row(["Biola"]),
        Row(["Mesin Basuh"]),
    ]
)


def things_in(text):
    return mentions_in(read(text), INDEX).things


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        ("十尺的梯子", [{1}]),
        ("ladder", [{0, 1}]),
        ("the 6ft or the 10ft ladder", [{0}, {1}]),
        ("ld6a", [{0}]),
        ("harga gerudi", [{2, 3}]),
        ("cordles dril", [{2}]),
        ("ada mesin tebuk", [{2}]),
        ("drill battery", [{3}]),
        ("butter without salt", [{5}]),
        ("violin", [{6}]),
        ("小提琴", [{6}]),
        ("洗衣机", [{7}]),
        ("wheelbarrow", []),
    ],
)
def test_products_are_found_in_any_language(text, fits):
    assert [set(thing.rows) for thing in things_in(text)] == fits


@pytest.mark.parametrize("text", ["2 drill 3 salted butter", "drill 2 salted butter 3", "drill x2, salted butter x3"])
def test_quantities_may_come_before_or_after(text):
    things = sorted(things_in(text), key=lambda thing: thing.words[0].start)
    assert [thing.amount.value for thing in things] == [2, 3]


def test_an_earlier_clue_decides_between_rows_that_the_words_fit_alike():
    words = words_in(read("how much is the ladder"), INDEX)
    assert [set(match.rows) for match in rank(words, [("#10 ft",)], INDEX)] == [{1}, {0}]


def test_a_passage_shares_words_with_a_question_in_another_language():
    passages = PassageIndex([Entry("", "Haiwan peliharaan tidak dibenarkan."), Entry("", "Kunci hilang dicaj.")], None)
    tokens = read("钥匙不见了")
    first, second = passages.overlap(tokens).share(range(len(tokens)))
    assert first == 0 < second


def test_a_town_falls_back_to_its_state_and_then_its_half_of_the_country():
    areas = AreaIndex(["Kajang, Kampung Rekaan", "Johor", "Semenanjung lain"])
    rows = [areas.rows_for(place.name) for place in areas.places_in(read("加影, kampung rekaan, JB, Ipoh, Kuching"))]
    assert rows == [[0], [0], [1], [2], []]


def test_a_place_that_is_given_in_two_scripts_is_found_by_either():
    areas = AreaIndex(["万里望 Menglembu"])
    assert [areas.rows_for(place.name) for place in areas.places_in(read("menglembu, 万里望"))] == [[0], [0]]


ROWS = [Evidence("Cordless Drill", "12V ; RM199"), Evidence("Steel Hammer", "no grip ; RM18")]


@pytest.mark.parametrize(
    ("sentence", "passes"),
    [
        ("The Cordless Drill costs RM199.", True),
        ("The Cordless Drill costs RM18.", False),
        ("The Cordless Drill is waterproof.", False),
        ("The Cordless Drill is cheaper.", False),
        ("The Steel Hammer has a grip.", False),
        ("It costs RM199.", False),
    ],
)
def test_a_models_sentence_may_say_only_what_its_products_row_says(sentence, passes):
    assert (sentence_fault(sentence, ROWS) is None) == passes


def test_a_line_needs_a_source_for_each_amount_code_and_link():
    assert line_fault("Order KU-501 is RM1,299.", ["KU-501 RM1299.00"]) is None
    assert all(line_fault(line, ["KU-501 RM1299 12"]) for line in ("RM12", "KU-502", "https://pay.example"))


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("sabtu ni buka tak", "hours_location"),
        ("我的包裹到哪里了", "order_status"),
        ("who won the world cup", "out_of_scope"),
    ],
)
def test_built_in_intents(classifier, text, intent):
    assert classifier.predict(text).intent == intent


def test_taught_intents_are_unsure_of_a_stranger(encoder):
    taught = {
        "rain": ["will it rain today", "is rain coming", "rain forecast"],
        "bus": ["when is the next bus", "bus times", "is the bus late"],
    }
    classifier = IntentClassifier(
        encoder, [Example(text, intent) for intent, texts in taught.items() for text in texts]
    )
    known, stranger = classifier.predict_many(["is it going to rain", "my tooth hurts"])
    assert known.intent == "rain"
    assert stranger.confidence < 0.5 < known.confidence
