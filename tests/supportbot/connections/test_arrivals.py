from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from supportbot.connections import arrivals
from supportbot.tables import Arrival
from supportbot.tickets import intake
from tests import servers
from tests.shops import later, on_sqlite


@pytest.mark.parametrize("database_url", ["sqlite", "postgres"], indirect=True)
def test_a_rush_is_stored_once_and_in_order_by_any_number_of_readers(counter, database):
    doorstep = arrivals.Doorstep(database)

    def write(sender):
        forms = [servers.webhook(f"{sender} {number}\0", sender) for number in range(5)]
        for form in forms + forms[:2]:
            doorstep.leave(form, "", None)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, senders := [f"+6012000080{number}" for number in range(4)]))
        with later(hours=1):
            list(pool.map(lambda _: arrivals.admit_all(database, 0), range(3)))
    messages = counter.messages("customer")
    for sender in senders:
        assert [message.text[-2] for message in messages if sender in message.text] == list("01234")
    assert (counter.rows(Arrival), {m.created_at.hour - m.sent_at.hour for m in messages}) == ([], {1})


@on_sqlite
def test_a_webhook_that_cannot_be_stored_is_kept_and_holds_up_no_other(counter, database, monkeypatch):
    accept = intake.accept
    monkeypatch.setattr(intake, "accept", lambda d, inbound, wait: int(inbound.text) and accept(d, inbound, wait))
    for text in ("1", "odd", "3"):
        arrivals.Doorstep(database).leave(servers.webhook(text), "", None)
    arrivals.admit_all(database, 0)
    assert [message.text for message in counter.messages("customer")] == ["1", "3"]
    assert [arrival.payload["form"]["Body"] for arrival in counter.rows(Arrival)] == ["odd"]


@on_sqlite
def test_on_a_full_disk_only_what_was_stored_is_acknowledged(client, counter, database):
    event.listen(database.engine, "checkout", lambda connection, *_: connection.execute("PRAGMA max_page_count = 1"))
    url, forms = f"{servers.PUBLIC}/hooks/twilio", [servers.webhook(f"{n} {'x' * 1_500}") for n in range(40)]
    statuses = [
        client.post("/hooks/twilio", data=form, headers=servers.signature(url, form)).status_code for form in forms
    ]
    kept = {row.payload["form"]["Body"] for row in counter.rows(Arrival)} | {
        m.text for m in counter.messages("customer")
    }
    assert set(statuses) == {200, 503}
    assert {form["Body"] for form, status in zip(forms, statuses, strict=True) if status == 200} == kept
