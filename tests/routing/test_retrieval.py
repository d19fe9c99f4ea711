import pytest

from routing.areas import AreaIndex
from routing.grounding import Evidence, line_fault, sentence_fault
from routing.intents import Example, IntentClassifier
from routing.products import Listing, ProductIndex
from routing.quantities import assign_quantities
from routing.similar import SimilarNames
from routing.tiers import Tier, available_tier
from routing.tokens import read

LISTINGS = [
    Listing("Aluminium Ladder 6ft", "LD-6A"),
    Listing("Aluminium Ladder 10ft"),
    Listing("Cordless Drill", details="12V", nicknames=["mesin tebuk"]),
    Listing("Drill Battery"),
    Listing("Salted Butter"),
    Listing("Unsalted Butter"),
]
INDEX = ProductIndex(LISTINGS)


def strong(text):
    return [mention for mention in INDEX.find(read(INDEX.respell(text))) if mention.is_strong]


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        ("十尺的梯子", [{1}]),
        ("ladder", [{0, 1}]),
        ("the 6ft or the 10ft ladder", [{0}, {1}]),
        ("ld6a", [{0}]),
        ("harga gerudi", [{2}]),
        ("cordles dril", [{2}]),
        ("ada mesin tebuk", [{2}]),
        ("drill battery", [{3}]),
        ("butter without salt", [{5}]),
        ("wheelbarrow", []),
    ],
)
def test_products_are_found_in_any_language(text, fits):
    assert [set(mention.fits) for mention in strong(text)] == fits


@pytest.mark.parametrize("text", ["2 drill 3 salted butter", "drill 2 salted butter 3", "drill x2, salted butter x3"])
def test_quantities_may_come_before_or_after(text):
    tokens = read(text)
    assert [token.value for token in assign_quantities(tokens, INDEX.find(tokens))] == [2, 3]


def test_a_town_falls_back_to_its_state_and_then_its_half_of_the_country():
    areas = AreaIndex(["Kajang, Kampung Rekaan", "Johor", "Semenanjung lain"])
    rows = [areas.rows_for(place.name) for place in areas.places_in(read("加影, kampung rekaan, JB, Ipoh, Kuching"))]
    assert rows == [[0], [0], [1], [2], []]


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


def test_a_missing_model_passes_its_work_upwards():
    assert available_tier(Tier.SMALL, [Tier.LARGE]) is Tier.LARGE
    assert available_tier(Tier.LARGE, [Tier.SMALL]) is Tier.HUMAN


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


def test_the_encoder_guesses_at_names_that_the_vocabulary_lacks(encoder):
    similar = SimilarNames(["hammer", "telescope", "butter"], encoder)
    assert similar.closest("望远镜") == [1]
    assert similar.closest("parliament") == []
