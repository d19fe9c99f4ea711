"""A linked sheet, served by a stand-in on loopback."""

import threading

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from supportbot.knowledge import library, links, versions
from supportbot.knowledge.fetching import download_address, next_address
from supportbot.knowledge.links import Hold
from supportbot.knowledge.reasons import Refused
from supportbot.tables import SheetLink
from tests import shops

LIST = "Item,Price,Promo price,Stock\nTukul,20,,5\nGergaji,50,,5\nPaku,1,,5\n"


class Publisher:
    text, type, status = LIST, "text/csv", 200

    def respond(self, request):
        if request.path == "/pub":
            return Response(status=307, headers={"Location": "/export"})
        return Response(self.text, self.status, mimetype=self.type)


@pytest.fixture
def sheet(database):
    publisher = Publisher()
    server = make_server("127.0.0.1", 0, Request.application(publisher.respond))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    publisher.first_version = links.add(database, f"http://127.0.0.1:{server.port}/pub", 10, "aina")
    versions.accept(database, publisher.first_version, "aina")
    yield publisher
    server.shutdown()


def fetched(database, minutes=16, **later):
    with shops.later(minutes=minutes, **later):
        return [hold for _name, hold in links.fetch_due(database)]


def hammer_price(database):
    return next(offer.price.amount for offer in shops.knowledge_of(database).offers if offer.title == "Tukul")


def test_a_small_change_goes_live_by_itself_when_it_is_due(database, sheet):
    sheet.text = LIST.replace("Tukul,20", "Tukul,22") + "Gam,3,,1\n"
    assert (fetched(database, minutes=5), hammer_price(database)) == ([], 20)
    assert (fetched(database), hammer_price(database)) == ([], 22)


@shops.on_sqlite
@pytest.mark.parametrize(
    ("text", "hold"),
    [
        (LIST.replace("Tukul,20", "Tukul,2"), Hold.PRICES),
        (LIST.replace("Tukul,20,", "Tukul,20,10"), Hold.PRICES),
        (LIST.replace("Price,Promo price", "Promo price,Price"), Hold.LAYOUT),
        (LIST.partition("Gergaji")[0], Hold.EMPTIED),
    ],
)
def test_any_other_change_waits_for_her_and_she_is_told_once(database, sheet, text, hold):
    sheet.text = text
    assert (fetched(database), fetched(database, minutes=32), hammer_price(database)) == ([hold], [], 20)
    with database.reading() as session:
        assert len(library.files(session, "waiting")) == 1
    sheet.text = LIST
    fetched(database, minutes=48)
    with database.reading() as session:
        assert library.files(session, "waiting") == []


@shops.on_sqlite
def test_a_version_that_she_undid_stays_away(database, sheet):
    sheet.text = LIST.replace("Tukul,20", "Tukul,21")
    fetched(database)
    versions.undo(database, sheet.first_version + 1, "aina")
    assert (fetched(database, minutes=32), hammer_price(database)) == ([], 20)


@shops.on_sqlite
def test_an_unchanged_sheet_keeps_its_stock_fresh(counter, database, sheet):
    fetched(database, days=20)
    with shops.later(days=20, hours=1):
        assert "baki 5 setakat 4 Januari" in counter.ask("tukul ada stok?")


@shops.on_sqlite
@pytest.mark.parametrize(("field", "value", "cause"), [("status", 404, "404"), ("type", "text/html", "web page")])
def test_a_link_that_fails_leaves_the_last_version_and_says_why(counter, database, sheet, field, value, cause):
    setattr(sheet, field, value)
    assert (fetched(database), hammer_price(database)) == ([], 20)
    assert cause in str(Refused.restored(counter.rows(SheetLink)[0].refusal))


@pytest.mark.parametrize(
    ("page", "workbook"),
    [
        ("d/e/2PACX-a_b/pubhtml", "d/e/2PACX-a_b/pub?output=xlsx"),
        ("d/1Ab-c/edit?usp=sharing", "d/1Ab-c/export?format=xlsx"),
        ("d/e/2PACX-a_b/pub?gid=0&output=csv", "d/e/2PACX-a_b/pub?gid=0&output=csv"),
    ],
)
def test_a_google_sheets_page_stands_for_its_workbook(page, workbook):
    base = "https://docs.google.com/spreadsheets/"
    assert download_address(base + page) == base + workbook


@pytest.mark.parametrize(
    "location", ["http://127.0.0.1/x", "https://localhost/x", "http://files.example/x", "file:///x"]
)
def test_a_site_cannot_send_us_on_to_our_own_network(location):
    with pytest.raises(Refused, match="not allowed"):
        next_address("https://sheets.example/pub", location)
