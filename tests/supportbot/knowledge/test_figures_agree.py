"""One figure in one place: her changes reach answers and totals alike, and she is asked when two sources disagree."""

from decimal import Decimal

import pytest

from supportbot.errors import UserError
from supportbot.knowledge import edits, repricing
from tests import shops
from tests.shops import FILES, imported, knowledge_of

pytestmark = shops.on_sqlite
HAMMER, STAIRS = "harga tukul berapa", "Do you carry goods upstairs?"
UPSTAIRS = "total for 1 water heater to Kajang, 2nd floor, no lift"


def change(database, edit, choose, *arguments):
    knowledge = knowledge_of(database)
    with database.writing() as session:
        edit(session, knowledge, choose(knowledge), *arguments, "aina")


def hammer(knowledge):
    return next(offer for offer in knowledge.offers if offer.title == "Tukul Besi")


def stairs(knowledge):
    return next(charge for charge in knowledge.charges if charge.unit == "floor")


def settle(database, amount):
    knowledge = knowledge_of(database)
    [conflict] = knowledge.conflicts
    with database.writing() as session:
        repricing.settle(session, knowledge, conflict, next(c for c in conflict.claims if c.amount == amount), "aina")
    assert knowledge_of(database).conflicts == []


def test_her_price_holds_until_the_file_changes_it_and_never_comes_back(counter, database):
    for price in ("19", "20"):
        change(database, repricing.set_price, hammer, price)
    imported(database, "harga.csv", FILES["harga.csv"].replace("120", "125"))
    assert "RM20." in counter.ask(HAMMER)
    for listed in ("80", "18.50"):
        imported(database, "harga.csv", FILES["harga.csv"].replace("18.50", listed))
        assert f"RM{listed}." in counter.ask(HAMMER)


@pytest.mark.parametrize("text", ["abc", "0", "USD 5", "-3"])
def test_what_is_no_price_is_refused(database, text):
    with pytest.raises(UserError, match="not a price"):
        change(database, repricing.set_price, hammer, text)


def test_her_stock_count_is_of_its_own_day_and_lasts_until_the_next_import(counter, database):
    with shops.later(days=20):
        change(database, repricing.set_stock, hammer, "3")
        assert "baki 3 setakat 4 Januari" in counter.ask("tukul ada stok?")
        imported(database, "harga.csv", FILES["harga.csv"])
        assert "baki 40" in counter.ask("tukul ada stok?")


def test_a_changed_charge_is_told_as_it_is_charged(counter, database):
    passage = next(passage for passage in knowledge_of(database).passages if passage.question == STAIRS)
    change(database, edits.edit_answer, lambda _: passage, {"ms": "Caj tangga RM12 setingkat, hingga tingkat 4."})
    change(database, repricing.edit_charge, stairs, {"amount": "RM15", "to_quantity": "3"}, True)
    assert "RM15 per floor for each large item, up to the 3rd floor" in counter.ask(STAIRS)
    assert "RM15 setingkat, hingga tingkat 3" in counter.ask("boleh angkat naik tangga tak?", sender=shops.NEIGHBOUR)
    assert "stairs: RM30" in counter.ask(UPSTAIRS)


def test_a_changed_sentence_changes_the_charge(counter, database):
    change(database, repricing.edit_charge, stairs, {"amount": "15"}, True)
    passage = next(passage for passage in knowledge_of(database).passages if passage.question == STAIRS)
    for amount in (20, 12):
        change(database, edits.edit_answer, lambda _: passage, {"text": passage.text.replace("RM12", f"RM{amount}")})
        assert f"stairs: RM{2 * amount}" in counter.ask(UPSTAIRS)


def test_a_changed_threshold_for_free_delivery_is_told_as_it_is_used(counter, database):
    imported(database, "hantar.csv", "Kawasan,Caj\nKajang,8\n")
    imported(database, "free.txt", "Is delivery free?\nFree delivery to Kajang for orders above RM250.")
    change(database, repricing.edit_charge, lambda known: known.charges[-1], {"from_subtotal": "400"}, True)
    assert "above RM400" in knowledge_of(database).passages[-1].current_text
    assert "RM308" in counter.ask("total for 1 water heater to Kajang")


def test_a_charge_needs_an_amount_and_while_it_is_off_its_totals_go_to_staff(counter, database):
    with pytest.raises(UserError, match="Give every figure"):
        change(database, repricing.edit_charge, stairs, {"amount": " "}, True)
    change(database, repricing.edit_charge, stairs, {}, False)
    assert "RM325" in counter.ask("total for 1 water heater to Kajang", sender=shops.NEIGHBOUR)
    assert "RM" not in counter.ask(UPSTAIRS)
    assert counter.ticket.handover_reason == "a charge that applies is switched off"


def test_two_prices_for_one_thing_are_not_quoted_until_she_says_which(counter, database):
    imported(database, "lain.csv", "Barang,Harga\nTukul Besi,25\nPaku,1\nSkru,2\nGam,3\n", keeps_others=True)
    assert "RM" not in counter.ask(HAMMER)
    settle(database, 25)
    assert "RM25" in counter.ask(HAMMER, sender=shops.NEIGHBOUR)


@pytest.mark.parametrize("right", [Decimal("18.50"), 15])
def test_an_answer_with_another_price_gives_way_to_the_sheet_until_she_says(counter, database, right):
    imported(database, "old.md", "How much is the hammer?\nThe hammer is RM15.")
    reply = counter.ask("How much is the hammer?")
    assert "RM18.50" in reply
    assert "RM15" not in reply
    settle(database, right)
    knowledge = knowledge_of(database)
    assert (hammer(knowledge).price.amount, knowledge.passages[-1].current_text) == (right, f"The hammer is RM{right}.")


def test_two_documents_that_disagree_about_a_charge_are_both_held_back(counter, database):
    imported(database, "syarat.txt", "Caj naik tangga RM10 setingkat untuk barang besar.")
    assert len(knowledge_of(database).withheld) == 2
    assert "RM" not in counter.ask(UPSTAIRS)
    settle(database, 10)
    assert "RM10 per floor" in counter.ask(STAIRS, sender=shops.NEIGHBOUR)


@pytest.mark.parametrize("sentence", ["Delivery to Kajang is RM10.", "Free delivery for orders above RM300."])
def test_a_sentence_that_disagrees_with_the_delivery_table_is_not_quoted(database, sentence):
    imported(database, "old.txt", sentence)
    assert [passage.text for passage in knowledge_of(database).withheld] == [sentence]


def test_her_nicknames_and_wordings_are_used(counter, database):
    known = knowledge_of(database)
    returns = next(passage for passage in known.passages if "return" in passage.question)
    installation = next(offer for offer in known.offers if "installation" in offer.title)
    with database.writing() as session:
        edits.set_nicknames(session, hammer(known), "si ketuk", "aina")
        edits.edit_answer(session, known, returns, {"zh": "未拆封可在 7 天内退货，扣 10%。"}, "aina")
        repricing.set_price(session, known, installation, "RM 95", "aina")
        with pytest.raises(UserError, match="70"):
            edits.edit_answer(session, known, returns, {"ms": "Boleh pulang dalam 70 hari."}, "aina")
    assert "RM18.50" in counter.ask("si ketuk berapa")
    assert counter.ask("可以退货吗") == "未拆封可在 7 天内退货，扣 10%。"
    assert "RM395" in counter.ask("water heater with installation, total?")
