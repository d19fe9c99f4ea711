from string import Formatter

import pytest

from supportbot.translation import catalogue
from tests.translations import texts


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("language", ["ms", "zh"])
def test_every_text_is_translated_with_the_same_fields(language):
    translations = catalogue(language)
    assert set(translations) == set(texts()), "run: python -m tests.translations"
    assert [text for text, theirs in translations.items() if not theirs or fields(text) != fields(theirs)] == []
