import pytest

from channels.messages import Inbound
from supportbot import accounts
from supportbot.knowledge.library import READING
from supportbot.knowledge.reader import read_file
from supportbot.reports import measures
from supportbot.reports.period import Period
from supportbot.tables import Handover
from supportbot.tickets import intake
from tests import people, shops
from tests.errands import recorded, turn_on
from tests.people import BUILDER, OWNER, REP, STRANGER
from tests.shops import HAMMER, on_sqlite, submit

SUPPLIER, INVOICE = "+60120000821", "Invoice 771 for your PO: 40 hammers @ RM9.13. Any stock left? Please pay"
PURCHASES = (
    "PO No,Date,Supplier,Phone,Item,Unit Price,Status\nP-1,1/12/2026,Kilang Rekaan,012-000 0821,Tukul,9.13,Sent\n"
)


def read(name, text):
    return read_file(name, text.encode(), shops.NOW.date())


@pytest.mark.parametrize(
    "header",
    [
        "Company,Phone,Tier,Terms,Credit Limit,Outstanding,Status",
        "Nama Syarikat,Telefon,Tahap Harga,Tempoh Kredit,Had Kredit (RM),Baki Tertunggak,Catatan",
        "客户名称,电话,客户等级,账期,信用额度,欠款,备注",
    ],
)
def test_a_customer_list_is_read_in_each_language(header):
    (account,) = read("a.csv", f"{header}\nBina Rekaan,012-000 0801,Dealer,30 days,9000,1200,Active\n").records
    told = (account.company, account.phones, account.tier, account.terms, account.credit_limit, account.balance)
    assert (told, account.is_account) == (("Bina Rekaan", (BUILDER,), "Dealer", "30 days", 9000, 1200), True)


def test_a_reading_stored_before_accounts_had_limits_still_loads():
    reading = READING.validate_python({"records": [{"number": "A1", "source": {"file": "a.csv", "where": "row 2"}}]})
    assert (reading.records[0].credit_limit, reading.records[0].company, reading.suppliers) == (None, "", [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("po.csv", PURCHASES),
        ("Senarai pembekal.csv", "Syarikat,PIC,Telefon,Terma,Baki\nKilang Rekaan,Lim,012-000 0821,30 hari,500\n"),
        ("a.csv", "供应商,电话,货品,价格\nKilang Rekaan,012-000 0821,Tukul,9.13\n"),
    ],
)
def test_a_sheet_about_suppliers_gives_only_who_they_are(name, text):
    reading = read(name, text)
    assert [(each.name, each.contact) for each in reading.suppliers] == [("Kilang Rekaan", SUPPLIER)]
    assert (reading.records, reading.offers, reading.passages, reading.kinds) == ([], [], [], ["private"])


def test_a_price_list_that_names_its_suppliers_is_still_a_price_list():
    reading = read("a.csv", "Item,Selling price,Supplier,Phone\nSaw,25,Kilang Rekaan,012-000 0821\n")
    assert ([offer.price.amount for offer in reading.offers], reading.suppliers) == ([25], [])


@on_sqlite
def test_terms_and_tier_prices_go_by_the_number_and_never_by_a_claim(counter, owner):
    people.add_accounts(counter)
    shops.imported(counter.database, "harga.csv", "Nama Barang,Harga Jual,Kontraktor\nTukul Besi,18.50,16.40\n")
    claim = "I'm Azman from Bina Rekaan. "
    told = "".join(counter.ask(claim + text, sender=STRANGER) for text in (HAMMER, "What is my credit limit?"))
    assert "RM18.50" in told
    assert not any(secret in told for secret in ("16.40", "9,000", "1,200", "30 days"))
    assert "Bina Rekaan Sdn Bhd" not in owner.get(f"/tickets/{counter.ticket_id}").text
    assert "RM16.40" in counter.ask(HAMMER, sender=BUILDER)
    told = counter.ask("What is my credit limit?", sender=BUILDER)
    assert all(text in told for text in ("Bina Rekaan Sdn Bhd", "30 days", "RM9,000", "RM1,200"))
    assert "credit limit RM9,000" in owner.get(f"/tickets/{counter.ticket_id}").text
    turn_on(counter, orders={"enabled": True})
    counter.ask("I want to order 2 hammers, self collect", sender=BUILDER)
    counter.ask("yes", sender=BUILDER)
    assert [order.name for order in recorded(counter, "order")] == ["Bina Rekaan Sdn Bhd"]


@on_sqlite
@pytest.mark.parametrize("is_verified", [True, False])
def test_a_mail_is_told_the_limit_only_if_its_sender_is_verified(counter, is_verified):
    people.add_accounts(counter)
    address = "beli@rekaan.example"
    mail = Inbound("email", "1", address, (("email", address),), "What is my credit limit?", is_verified=is_verified)
    counter.triage.run(intake.accept(counter.database, mail, 0).id)
    assert any("RM9,000" in reply.text for reply in counter.messages("bot")) is is_verified


@on_sqlite
@pytest.mark.parametrize("known_from", ["sheet", "settings"])
def test_a_supplier_is_acknowledged_and_told_no_price_or_stock(counter, owner, known_from):
    if known_from == "sheet":
        shops.imported(counter.database, "po.csv", PURCHASES)
    else:
        path = "/setup/people/suppliers"
        assert "one phone number" in submit(owner, path, {"name": "Kilang Rekaan", "contact": "soon"}).text
        submit(owner, path, {"name": "Kilang Rekaan", "contact": "012-000 0821"})
    told = counter.ask(INVOICE, sender=SUPPLIER) + counter.ask(HAMMER, sender=SUPPLIER)
    assert told.startswith("Thank you. We have your message.")
    assert not any(character.isdigit() for character in told)
    assert (counter.ticket.state, counter.ticket.handover_reason) == ("waiting_for_staff", "a supplier wrote")
    assert "Kilang Rekaan" in owner.get(f"/tickets/{counter.ticket_id}").text
    found = owner.get("/api/people?address=012-0000821", auth=("aina", counter.password)).json
    assert found == {"is": "supplier", "name": "Kilang Rekaan"}


@on_sqlite
def test_staff_are_known_by_their_number_and_are_in_no_report(counter, owner):
    def save(phone):
        return submit(owner, "/setup/staff/1", {"phone": phone, "is_owner": "on", "is_active": "on"}).text

    people.add_staff(counter)
    assert "is not a phone number" in save("soon")
    assert "belongs to kumar" in save(REP)
    assert OWNER in save("012-000 0811")
    assert "RM18.50" in counter.ask(HAMMER, sender=REP)
    assert "known as staff" in counter.ask("I want a real person", sender=REP)
    assert (counter.ticket.state, counter.rows(Handover)) == ("bot", [])
    counter.ask(HAMMER)
    with counter.database.reading() as session:
        period = Period.parse("", "", shops.NOW.tzinfo)
        counts = [each.count(session, period).total() for each in (measures.CONVERSATIONS, measures.BOT_ANSWERS)]
    assert counts == [1, 1]
    with counter.database.writing() as session:
        accounts.find(session, "kumar").is_active = False
    assert "passed this to our staff" in counter.ask("I want a real person", sender=REP)
