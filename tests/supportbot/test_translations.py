from string import Formatter

import pytest

from supportbot.translation import _, catalogue, speaking
from tests.translations import texts


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("language", ["ms", "zh"])
def test_every_text_is_translated_with_the_same_fields(language):
    translations = catalogue(language)
    assert set(translations) == set(texts()), "run: python -m tests.translations"
    assert [text for text, theirs in translations.items() if not theirs or fields(text) != fields(theirs)] == []


@pytest.mark.parametrize(
    ("language", "stored", "shown"),
    [
        ("ms", "mail.kedai.example:993 cannot be reached", "mail.kedai.example:993 tidak dapat dihubungi"),
        ("zh", "Twilio did not answer.", "Twilio 没有回应。"),
        ("zh", "It cannot be read. It has more than 200 parts.", "无法读取。它超过 200 个部分。"),
        ("zh", "It is larger than 25 MB. Open it in your mail program.", "它大于 25 MB。请在您的邮件程序中打开。"),
        ("ms", "This number is not on WhatsApp (error 63024)", "Nombor ini tiada di WhatsApp (ralat 63024)"),
        (
            "ms",
            "A bounce. Twilio does not know the shop's number (error 63007).",
            "E-mel yang melantun. Twilio tidak mengenali nombor kedai (ralat 63007).",
        ),
        (
            "zh",
            "the mapper failed the gate for Malay at 1,024 tokens: it is no faster than re-reading",
            "映射未通过 马来文（1,024 个词元）的测试：它不比重读快",
        ),
        ("en", "It cannot be read. It has more than 200 parts.", "It cannot be read. It has more than 200 parts."),
    ],
)
def test_a_sentence_that_was_stored_in_english_is_shown_in_the_readers_language(language, stored, shown):
    with speaking(language):
        assert _(stored) == shown


@pytest.mark.parametrize(
    "theirs",
    ["Relay denied", "5.7.1 Denied. See {0} or {help} (rule 7). Bye", "no " * 400 + "way", "Slow down. " * 5_000],
)
def test_a_servers_own_words_stay_as_they_are_and_do_not_keep_ours_in_english(theirs):
    with speaking("ms"):
        assert _(f"The mail server refused the mail. [{theirs}]").startswith("Pelayan e-mel menolak e-mel itu. [")
        assert _(f"[{theirs}]") == f"[{theirs}]"


def test_our_words_are_restated_before_and_after_a_servers():
    with speaking("ms"):
        shown = _("mx.example said: Slow down. Come back later. Open it in your mail program.")
    assert shown == "mx.example menyatakan: Slow down. Come back later. Buka dalam aplikasi e-mel anda."
