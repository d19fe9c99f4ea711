"""`edited-at-0004.zip` is a backup that the first release made, after the owner had used every kind of edit."""

from datetime import date
from itertools import count
from pathlib import Path

import pytest

from supportbot import accounts
from supportbot.knowledge import library, versions
from supportbot.knowledge.reasons import Refused
from supportbot.operations.backups import restore
from tests import shops
from tests.shops import FILES, imported, knowledge_of

NUMBERS = count(1_000)


@pytest.fixture
def upgraded(counter, database):
    restore(database, Path(__file__).with_name("edited-at-0004.zip"))
    with database.writing() as session:
        accounts.issue_password(session, "aina", is_owner=True)
    return counter


def ask_anew(counter, text):
    return counter.ask(text, sender=f"+6012000{next(NUMBERS)}")


EDITED = {
    "si ketuk berapa": "RM21",
    "si tajam berapa": "From 10 or more|10 ke atas, harganya RM3.50",
    "可以退货吗": "未拆封可在 7 天内退货",
    "Do you have parking?": "behind the shop",
    "water heater with installation, total?": "RM395",
    "Do you carry goods upstairs?": "RM15 per floor",
    "total for 1 water heater to Kajang, 2nd floor, no lift": "RM355",
    "total for 1 wall paint to Kajang": "RM90",
    "total for 10 hammers": "staff",
    "water heater with disposal, total?": "staff",
    "how much is the drill battery": "RM90",
}


def check_edits(counter):
    for question, expected in EDITED.items():
        reply = ask_anew(counter, question)
        assert any(part in reply for part in expected.split("|")), (question, reply)
    calendar = knowledge_of(counter.database).calendar
    assert [bool(calendar.spans(date(2026, 12, day))) for day in (29, 30)] == [False, True]


def test_her_files_and_edits_answer_as_before(upgraded):
    check_edits(upgraded)
    assert "TRK900100MY" in upgraded.ask("where is my order")
    assert "RM7" in ask_anew(upgraded, "harga gam kayu")
    assert "RM38 for the first 3 kg" in ask_anew(upgraded, "how much is delivery to Sabah")
    assert "RM500" in ask_anew(upgraded, "how much is delivery to Bangi")


@shops.on_sqlite
def test_her_edits_and_column_choices_outlast_the_same_files_read_anew(upgraded, database):
    with database.reading() as session:
        files = [(file.name, file.content) for file in library.files(session, "current")]
    for name, content in files:
        imported(database, name, content, keeps_others=True)
    check_edits(upgraded)
    assert "beban" not in repr(knowledge_of(database).offers)


@shops.on_sqlite
def test_old_versions_previews_and_refusals_are_kept(upgraded, database):
    with database.reading() as session:
        [old], [preview], [refused] = (library.files(session, status) for status in ("replaced", "preview", "refused"))
        assert old.content == FILES["harga.csv"].encode()
    assert str(Refused.restored(refused.refusal)).startswith("bad.xlsx was not imported: it is damaged")
    versions.accept(database, old.id, "aina")
    assert "RM18.50" in ask_anew(upgraded, "si ketuk berapa")
    versions.accept(database, preview.id, "aina")
    assert "RM25" in ask_anew(upgraded, "how much is the saw")
