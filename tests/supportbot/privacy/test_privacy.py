import io
import json
import zipfile

from channels.messages import Enclosure
from supportbot import audit
from supportbot.connections import inbox
from supportbot.pipeline.replies import Introduction
from supportbot.privacy.erasure import apply_retention
from supportbot.reports.figures import compute
from supportbot.reports.period import Period
from supportbot.tables import Identity
from supportbot.tickets import intake, notes, outbox, search, states, webhooks
from tests import shops
from tests.mail_servers import bounce, mail
from tests.servers import PUBLIC
from tests.shops import CUSTOMER, FILES, HAMMER, NEIGHBOUR, NOW, PERSON, later, on_sqlite, submit
from tests.stored import stored_text

PHOTO = Enclosure("image/png", "zxqv.png", content=b"zxqv's photo")


def report(counter):
    with counter.database.reading() as session:
        figures = compute(session, Period(NOW.date(), NOW.date(), NOW.tzinfo), counter.calendar)
    return figures["answered"], figures["to_person"], figures["conversations"]["total"]


def test_a_customer_gets_a_whole_copy_and_then_nothing_of_them_is_left(counter, owner, settings):
    with counter.database.writing() as session:
        webhooks.add(session, "http://127.0.0.1:9/never-called", "aina")
    counter.ask(HAMMER, sender=NEIGHBOUR, name="Wei")
    counter.ask(f"zxqv {HAMMER}", name="Zxqv")
    submit(owner, f"/replies/{counter.messages('bot')[1].id}/correction", {"question": "zxqv?", "answer": "No."})
    counter.ask("do you sell zxqv?")
    counter.ask("my zxqv", attachments=(PHOTO,), provider_id="SM1")
    counter.suggest()
    counter.as_staff(notes.add_note, "zxqv haggles")
    counter.as_staff(outbox.staff_reply, "Hello zxqv")
    search.index_changed(counter.database)
    page = submit(owner, "/customers", {"address": "012-000 0901"}).request.path
    copy = zipfile.ZipFile(io.BytesIO(submit(owner, f"{page}/export").data))
    data, before = json.loads(copy.read("data.json")), report(counter)
    assert (data["name"], data["orders"][0]["number"], len(data["tickets"][0]["messages"])) == ("Zxqv", "KU-501", 7)
    assert (copy.read("files/1-zxqv.png"), b"Wei" in copy.read("data.json")) == (PHOTO.content, False)
    assert submit(owner, f"{page}/erase").status_code == 400
    assert "pesanan.csv, row 2" in submit(owner, f"{page}/erase", {"confirmed": "on"}).text
    kept = stored_text(counter.database, without=["knowledge_files"])
    assert ("zxqv" in kept, CUSTOMER in kept, NEIGHBOUR in kept) == (False, False, True)
    assert not any(b"zxqv" in file.read_bytes().lower() for file in settings.home.glob("supportbot.sqlite*"))
    assert (counter.send(), report(counter)) == ("", before)
    assert intake.accept(counter.database, shops.inbound("my zxqv", provider_id="SM1"), 0) is None
    assert "Erased customer" in owner.get("/tickets/2").text
    assert "RM18.50" in counter.ask(HAMMER)
    with counter.database.snapshot() as session:
        assert audit.verify(session).fault is None


@on_sqlite
def test_erasure_takes_their_mails_bounces_and_old_order_sheets(mailing, counter, owner):
    mailing.deliver(mail(PERSON, "Zxqv <nurul@pelanggan.example>", "zxqv"))
    mailing.deliver(mail("Sale!", "news@supplier.example", List_Id="<a.supplier.example>"))
    [counter.ticket_id] = inbox.poll(counter.database, counter.channels)
    counter.triage.run(counter.ticket_id)
    counter.send()
    mailing.deliver(bounce(mailing.sent[0]))
    inbox.poll(counter.database, counter.channels)
    submit(owner, "/customers/1/erase", {"confirmed": "on"})
    without_her = "\n".join(line for line in FILES["pesanan.csv"].splitlines() if "KU-501" not in line)
    shops.imported(counter.database, "pesanan.csv", without_her)
    mailing.renumber()
    assert inbox.poll(counter.database, counter.channels) == set()
    kept = stored_text(counter.database)
    assert ("zxqv" in kept, "nurul" in kept, "news@supplier.example" in kept) == (False, False, True)
    counter.channels.close()


def test_retention_erases_old_tickets_but_not_open_ones_or_an_opt_out(counter, owner):
    for sender, text in ((CUSTOMER, f"zxqv {HAMMER}"), (NEIGHBOUR, "STOP"), ("+60120000903", f"wvut, {PERSON}")):
        counter.ask(text, sender=sender)
        if PERSON not in text:
            counter.as_staff(states.resolve)
    assert "at least 30 days" in submit(owner, "/setup/privacy", {"retention_days": "3"}).text
    submit(owner, "/setup/privacy", {"retention_days": "30"})
    for days, is_kept in ((29, True), (31, False)):
        with later(days=days):
            apply_retention(counter.database)
        assert ("zxqv" in (kept := stored_text(counter.database)), "wvut" in kept) == (is_kept, True)
    assert [identity.value for identity in counter.rows(Identity)] == [NEIGHBOUR, "+60120000903"]
    assert "30 hari selepas" in owner.application.test_client().get("/privacy").text


@on_sqlite
def test_the_first_ordinary_reply_says_that_it_is_a_bot_and_links_the_notice(counter):
    counter.triage.introduction = Introduction(lambda: PUBLIC)
    assert "automated" not in counter.ask("the drill is smoking")
    first, second = counter.ask(HAMMER), counter.ask(HAMMER)
    assert all(words in first and words not in second for words in ("automated", '"staff"', f"{PUBLIC}/privacy"))
