import os

import pytest

from supportbot.errors import UserError
from supportbot.knowledge import edits, folders, library
from supportbot.knowledge.changes import Change, changes
from tests import shops

HAMMER = "harga tukul berapa"


def knowledge(database):
    with database.reading() as session:
        return library.load_knowledge(session)


def imported(database, name, text, **options):
    file_id = library.stage(database, name, text.encode())
    with database.writing() as session:
        library.accept(session, file_id, "aina", **options)
    return file_id


def test_a_newer_list_replaces_the_older_whatever_its_name_and_can_be_undone(counter, database):
    file_id = library.stage(database, "latest FINAL.csv", shops.FILES["harga.csv"].replace("18.50", "21").encode())
    assert "RM18.50" in counter.ask(HAMMER)
    with database.writing() as session:
        [old] = library.accept(session, file_id, "aina")
        found = changes([library.reading_of(old)], library.reading_of(library.get_file(session, file_id)))
    assert found == [Change("Tukul Besi", "RM18.50, stock 40", "RM21.00, stock 40")]
    assert "RM21" in counter.ask(HAMMER)
    with database.writing() as session:
        library.undo(session, file_id, "aina")
    assert "RM18.50" in counter.ask(HAMMER)


def test_a_file_that_is_not_understood_leaves_the_old_knowledge(database):
    with pytest.raises(UserError, match="no rows"):
        imported(database, "harga.csv", "a,b\n1,2\n")
    assert len(knowledge(database).products) == 7


def test_two_prices_for_one_product_are_shown_to_her_and_neither_is_quoted(counter, database):
    imported(
        database, "lain.csv", "Kod,Barang,Harga\nP1,Tukul Besi,25\nA,Paku,1\nB,Skru,2\nC,Gam,3\n", keep_others=True
    )
    assert [conflict.subject for conflict in knowledge(database).conflicts] == ["Tukul Besi"]
    assert "RM" not in counter.ask(HAMMER)


def test_an_answer_with_a_stale_price_gives_way_to_the_sheet(counter, database):
    imported(database, "old.md", "How much is the hammer?\nThe hammer is RM15.")
    assert [conflict.subject for conflict in knowledge(database).conflicts] == ["Tukul Besi"]
    reply = counter.ask("How much is the hammer?")
    assert "RM18.50" in reply
    assert "RM15" not in reply


def test_a_watched_folder_picks_up_changes_and_reports_a_bad_file_once(database, tmp_path):
    (watched := tmp_path / "watched").mkdir()
    for name, text in [
        ("pesanan.csv", shops.FILES["pesanan.csv"].replace("Dah pos", "Selesai")),
        ("bad.xlsx", "x"),
        ("~$lock.xlsx", "x"),
    ]:
        (watched / name).write_text(text)
        os.utime(watched / name, (0, 0))
    assert ["bad.xlsx" in refusal for refusal in folders.import_changes(database, watched)] == [True]
    assert folders.import_changes(database, watched) == []
    assert [order.status for order in knowledge(database).orders] == ["Selesai", "Selesai"]


def test_her_nicknames_wordings_and_rules_are_used(counter, database):
    known = knowledge(database)
    returns = next(passage for passage in known.passages if "return" in passage.question)
    with database.writing() as session:
        edits.set_nicknames(session, known.products[3], "si ketuk", "aina")
        edits.edit_answer(session, returns, {"zh": "未拆封可在 7 天内退货，扣 10%。"}, "aina")
        edits.edit_rule(session, known.rules("install")[0], {"amount": "RM 95"}, True, "aina")
        with pytest.raises(UserError, match="70"):
            edits.edit_answer(session, returns, {"ms": "Boleh pulang dalam 70 hari."}, "aina")
    assert "RM18.50" in counter.ask("si ketuk berapa")
    assert counter.ask("可以退货吗") == "未拆封可在 7 天内退货，扣 10%。"
    assert "RM395" in counter.ask("water heater with installation, total?")
