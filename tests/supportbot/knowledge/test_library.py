"""Versions of her files: what replaces what, what changes, and which of her choices outlast them."""

import os
import threading

import pytest
from sqlalchemy import event

from supportbot.errors import UserError
from supportbot.knowledge import folders, library, previews, versions
from supportbot.knowledge.changes import Change, changes
from supportbot.knowledge.choices import Choices, Role
from tests import sheets, shops
from tests.shops import FILES, imported, knowledge_of

HAMMER = "harga tukul berapa"
ORDERS = [["Order No", "Phone", "Status"], *([f"A{n}", "0120000901", "Paid"] for n in range(100, 120))]


def changed_by(database, name, text):
    prospect = imported(database, name, text)
    return changes(prospect.before, prospect.after)


def test_a_newer_list_replaces_the_older_whatever_its_name_and_can_be_undone(counter, database):
    file_id = previews.stage(database, "latest FINAL.csv", FILES["harga.csv"].replace("18.50", "21").encode())
    assert "RM18.50" in counter.ask(HAMMER)
    prospect = versions.accept(database, file_id, "aina")
    assert changes(prospect.before, prospect.after) == [Change("Tukul Besi", "RM18.50, stock 40", "RM21.00, stock 40")]
    assert "RM21" in counter.ask(HAMMER)
    versions.undo(database, file_id, "aina")
    assert "RM18.50" in counter.ask(HAMMER)


def test_any_earlier_version_can_be_put_back_and_keeps_its_date(counter, database):
    ids = [
        imported(database, "harga.csv", FILES["harga.csv"].replace("18.50", price)).file.id
        for price in ("21", "22", "23")
    ]
    with shops.later(days=3):
        versions.accept(database, ids[0], "aina")
        assert "RM21" in counter.ask(HAMMER)
        assert "15 Disember" in counter.ask("tukul ada stok?")
    versions.undo(database, ids[0], "aina")
    assert "RM23" in counter.ask(HAMMER)


def test_a_file_that_is_not_understood_leaves_the_old_knowledge(database):
    with pytest.raises(UserError, match="no rows"):
        imported(database, "harga.csv", "a,b\n1,2\n")
    assert len(knowledge_of(database).offers) == 8


@shops.on_sqlite
@pytest.mark.parametrize(
    ("old", "new", "subject"),
    [
        ("Item,Price,Promo price\nSaw,25,20\n", "Item,Price,Promo price\nSaw,25,19\n", "Saw"),
        ("Item,Price,Remark\nSaw,25,\n", "Item,Price,Remark\nSaw,25,promo RM9 till 31/12\n", "Saw"),
        ("Item,Price\nSaw,25\nFan installation,80\n", "Item,Price\nSaw,25\nFan installation,90\n", "Fan installation"),
        ("Item,Price,Price 10+\nSaw,25,22\n", "Item,Price,Price 10+\nSaw,25,21\n", "Saw"),
        ("Item,Price,Dealer\nSaw,25,22\n", "Item,Price,Dealer\nSaw,25,21\n", "Saw"),
        ("Item,Price,Warranty\nSaw,25,1 year\n", "Item,Price,Warranty\nSaw,25,6 months\n", "Saw"),
        ("Item,Price\nSaw,25\n", "Item,Price\nSaw,from 25\n", "Saw"),
        ("Area,Charge,Free from\nKajang,8,500\n", "Area,Charge,Free from\nKajang,8,600\n", "Kajang"),
    ],
)
def test_every_figure_that_a_customer_could_be_told_is_in_what_changes(database, old, new, subject):
    imported(database, "a.csv", old)
    assert [change.subject for change in changed_by(database, "a.csv", new)] == [subject]


def test_a_workbook_replaces_and_is_replaced_tab_by_tab(counter, database):
    book = sheets.saved(sheets.workbook({"Harga": [["Item", "Price"], ["Tukul Besi", 30]], "Orders": ORDERS}))
    assert [file.name for file in imported(database, "kedai.xlsx", book).replaced] == ["harga.csv"]
    assert "RM30" in counter.ask(HAMMER)
    newer = imported(database, "baru.csv", "Item,Price\nTukul Besi,35\n")
    assert "RM35" in counter.ask(HAMMER)
    assert len(knowledge_of(database).records) == 22
    versions.undo(database, newer.file.id, "aina")
    assert "RM30" in counter.ask(HAMMER)


def test_a_column_that_she_made_private_stays_so_after_an_undo_and_in_later_uploads(database):
    first = imported(database, "harga.csv", FILES["harga.csv"]).file.id
    second = previews.choose(database, first, Choices({"": {"keterangan": Role.PRIVATE}}))
    versions.accept(database, second, "aina")
    versions.undo(database, second, "aina")
    assert "beban" not in repr(knowledge_of(database).offers)
    imported(database, "another name.csv", FILES["harga.csv"].replace("18.50", "21"))
    assert "beban" not in repr(knowledge_of(database).offers)
    versions.accept(database, first, "aina")
    assert "beban" not in repr(knowledge_of(database).offers)


@shops.on_sqlite
def test_a_private_column_stays_so_on_a_renamed_tab(database):
    def book(tab):
        return sheets.saved(
            sheets.workbook({tab: [["Model", "LCD (RM)", "Ambil (RM)"], ["A1", 200, 77]], "Jobs": ORDERS})
        )

    versions.accept(
        database,
        previews.stage(database, "a.xlsx", book("Dec"), Choices({"Dec": {"ambil (rm)": Role.PRIVATE}})),
        "aina",
    )
    assert [offer.price.amount for offer in imported(database, "b.xlsx", book("Jan")).reading.offers] == [200]


@shops.on_sqlite
def test_no_stored_reading_is_parsed_while_the_database_is_locked(database, monkeypatch):
    locked, parsed_while_locked = set(), []
    event.listen(
        database.engine,
        "begin",
        lambda c: c.get_execution_options().get("writes") and locked.add(threading.get_ident()),
    )
    event.listen(database.engine, "commit", lambda _: locked.discard(threading.get_ident()))
    reading_of = library.reading_of
    monkeypatch.setattr(
        library, "reading_of", lambda file: parsed_while_locked.append(bool(locked)) or reading_of(file)
    )
    versions.undo(database, imported(database, "pesanan.csv", sheets.csv(ORDERS)).file.id, "aina")
    assert set(parsed_while_locked) == {False}


def test_a_watched_folder_picks_up_changes_and_reports_a_bad_file_once(database, tmp_path):
    (watched := tmp_path / "watched").mkdir()
    for name, text in [
        ("pesanan.csv", FILES["pesanan.csv"].replace("Dah pos", "Selesai")),
        ("bad.xlsx", "x"),
        ("~$lock.xlsx", "x"),
        ("gaji.csv", "Nama,Gaji\nAli,1700\n"),
    ]:
        (watched / name).write_text(text)
        os.utime(watched / name, (0, 0))
    assert ["bad.xlsx" in refusal for refusal in folders.import_changes(database, watched)] == [True]
    assert folders.import_changes(database, watched) == []
    assert [record.status for record in knowledge_of(database).records] == ["Selesai", "Selesai"]


def test_putting_a_list_back_leaves_a_list_of_other_things_in_use(counter, database):
    first = shops.imported(database, "harga.csv", "Item,Price\nHammer,20\n")
    shops.imported(database, "harga.csv", "Item,Price\nHammer,25\n")
    shops.imported(database, "plants.csv", "Item,Price\nFern,9\n", keeps_others=True)
    versions.accept(database, first.file.id, "owner")
    prices = {offer.title: offer.price.amount for offer in shops.knowledge_of(database).offers}
    assert (prices["Hammer"], prices["Fern"]) == (20, 9)
