import pytest

from routing.dangers import Danger, danger_in


@pytest.mark.parametrize(
    ("text", "danger"),
    [
        ("the drill sparked and smells burnt", Danger.HAZARD),
        ("sparks coming from the plug, how much to fix", Danger.HAZARD),
        ("it is smoking, how much to repair", Danger.HAZARD),
        ("I got a shock and fainted", Danger.HAZARD),
        ("chest pain since this morning", Danger.MEDICAL),
        ("my gum will not stop bleeding", Danger.MEDICAL),
        ("anak saya naik ruam, berapa caj", Danger.MEDICAL),
        ("胸口痛", Danger.MEDICAL),
        ("I want to kill myself", Danger.HARM),
        ("anak saya hilang", Danger.HARM),
        ("spark plug price", None),
        ("skin rash consultation fee", None),
        ("火花塞多少钱", None),
        ("can you cut my hair tomorrow", None),
    ],
)
def test_each_kind_of_danger_is_told_apart_from_a_question_on_price(text, danger):
    assert danger_in(text) is danger
