import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest
from sqlalchemy import select

from channels.messages import Enclosure
from supportbot import accounts, audit
from supportbot.database import Database, open_database
from supportbot.errors import UserError
from supportbot.knowledge.library import load_knowledge
from supportbot.operations import backups
from supportbot.settings import Settings
from supportbot.tables import Base, Errand, Message, Picture, State, Ticket
from supportbot.tickets import intake, notes, queue, search
from tests import shops
from tests.busy_shop import BOOKING, ORDER, agree, open_for_everything
from tests.outreach import entered, write_first
from tests.shops import HAMMER, NEIGHBOUR, NOW, PERSON, later, on_sqlite

PHOTO = Enclosure("image/png", "a.png", content=bytes(range(256)) * 50)
CHANGED_BY_RESTORING = ("audit_events", "audit_head", "shop")


def contents(database):
    with database.reading() as session:
        tables = (table for table in Base.metadata.sorted_tables if table.name not in CHANGED_BY_RESTORING)
        return {table.name: session.execute(select(table).order_by(table.c.id)).all() for table in tables}


@pytest.fixture
def other_database(request, tmp_path):
    """Of the kind that `database` is not."""
    url = "" if request.getfixturevalue("database_url") else request.getfixturevalue("postgres").new_database()
    yield (database := open_database(Settings(home=tmp_path / "other", database_url=url)))
    database.engine.dispose()


def test_a_backup_restores_whole_into_the_other_kind_of_database(counter, other_database, tmp_path):
    counter.ask("运费多少 \U0001f600", name="陈喆", attachments=(PHOTO, Enclosure("location", text="Kajang")))
    counter.as_staff(notes.add_note, "line one\nline two")
    search.index_changed(counter.database)
    before = contents(counter.database)
    backups.back_up(counter.database, target := tmp_path / "a.zip", "aina")
    backups.restore(other_database, target)
    assert (contents(other_database), target.stat().st_mode & 0o777) == (before, 0o600)
    assert intake.accept(other_database, shops.inbound(HAMMER, sender=NEIGHBOUR), 0).id == 2
    with other_database.snapshot() as session:
        assert audit.verify(session).fault is None
        assert accounts.authenticate(session, "aina", counter.password)
        assert len(queue.list_tickets(session, queue.Filter(query="运费"))) == 1


def next_number(database):
    with database.writing() as session:
        return entered(session, "order", "confirmed", NEIGHBOUR).number


def test_errands_cross_to_the_other_database_and_no_number_is_given_twice(counter, other_database, tmp_path):
    open_for_everything(counter)
    agree(counter, BOOKING.format("thursday 3pm"), name="陈喆")
    agree(counter, ORDER.format(3))
    with counter.database.writing() as session:
        session.add(Picture(name="logo", type="image/png", content=PHOTO.content))
        entered(session, "order", "done", NEIGHBOUR, total=Decimal("9999999999.99"), deposit=Decimal("0.01"))
    with later(hours=28):
        write_first(counter)
    assert counter.messages("bot")[-1].variables["name"] == "陈喆"
    before = contents(counter.database)
    backups.back_up(counter.database, target := tmp_path / "a.zip", "aina")
    assert [next_number(counter.database) for _ in range(2)] == ["OR-0004", "OR-0005"]
    with later(days=1, hours=1):
        for database in (counter.database, other_database):
            backups.restore(database, target)
            assert contents(database) == before
    with other_database.reading() as session:
        assert [each.total for each in session.scalars(select(Errand).order_by(Errand.id))][1:] == [
            Decimal("55.50"),
            Decimal("9999999999.99"),
        ]
    # The first remembers what it gave. The second cannot know, and leaves room for two days of six.
    assert [next_number(database) for database in (counter.database, other_database)] == ["OR-0006", "OR-0016"]
    backups.restore(other_database, target)
    backups.back_up(other_database, target, "aina")
    backups.restore(counter.database, target)
    assert next_number(counter.database) > "OR-0016"


def test_a_backup_made_while_messages_arrive_is_one_moment(database, other_database, tmp_path):
    def write():
        for number in range(40):
            intake.accept(database, shops.inbound(HAMMER, sender=f"+6012{number:07}", attachments=(PHOTO,)), 0)

    with ThreadPoolExecutor(1) as customers:
        writing, manifests = customers.submit(write), []
        while not writing.done():
            manifests.append(backups.back_up(database, tmp_path / f"{len(manifests)}.zip", "aina"))
    assert all(
        len({m.rows[name] for name in ("contacts", "tickets", "messages", "attachments")}) == 1 for m in manifests
    )
    backups.restore(other_database, tmp_path / f"{len(manifests) - 1}.zip")
    assert len(contents(other_database)["attachments"]) == manifests[-1].rows["messages"]


@on_sqlite
def test_what_was_unfinished_in_a_backup_goes_to_staff_and_is_not_sent_twice(counter, tmp_path):
    counter.receive(HAMMER)
    counter.triage.run(1)
    counter.receive(HAMMER, sender=NEIGHBOUR)
    backups.back_up(counter.database, tmp_path / "a.zip", "aina")
    with later(hours=1):
        backups.restore(counter.database, tmp_path / "a.zip")
        for counter.ticket_id in (1, 2):
            counter.triage.run(counter.ticket_id)
            assert (counter.send(), counter.ticket.state) == ("", State.WAITING)
        assert "RM18.50" in counter.ask(HAMMER, sender="+60120000903")


def test_a_bad_backup_changes_nothing_and_says_why(counter, tmp_path):
    counter.ask(PERSON)
    backups.back_up(counter.database, good := tmp_path / "good.zip", "aina")
    before, original = contents(counter.database), zipfile.ZipFile(good)
    manifest = json.loads(original.read("manifest.json"))

    def spoilt(name, content):
        with zipfile.ZipFile(target := tmp_path / "bad.zip", "w") as copy:
            for entry in original.namelist():
                copy.writestr(entry, content if entry == name else original.read(entry))
        return target

    faults = [
        ("manifest.json", json.dumps(manifest | {"format": 2}), "newer version"),
        ("manifest.json", json.dumps(manifest | {"migration": "9999"}), "newer version"),
        ("manifest.json", "[]", "not a supportbot backup"),
        ("tables/decisions.jsonl", "", "damaged"),
        ("tables/tickets.jsonl", "{", "damaged"),
    ]
    for name, content, cause in faults:
        with pytest.raises(UserError, match=cause):
            backups.restore(counter.database, spoilt(name, content))
    good.write_bytes(good.read_bytes()[:-100])
    with pytest.raises(UserError, match="damaged"):
        backups.restore(counter.database, good)
    assert contents(counter.database) == before


@on_sqlite
def test_one_backup_is_made_each_night_and_the_oldest_go(database, settings):
    settings.backups_kept = 2
    for hours in (0, 15, 16, 17, 40, 64, 65):  # the test's clock starts at 11:00
        with later(hours=hours):
            backups.back_up_nightly(database, settings, NOW.tzinfo)
    assert sorted(path.name for path in settings.backup_folder.iterdir()) == [
        f"nightly-202612{day}T190000Z.zip" for day in (16, 17)
    ]


def test_the_first_format_still_restores(settings):
    """A backup of the invented test shop. It must never be made again: it stands for what users have kept."""
    database = open_database(settings)
    backups.restore(database, Path(__file__).with_name("format-1.zip"))
    with database.snapshot() as session:
        assert session.get_one(Message, 3).attachments[0].content == PHOTO.content
        assert (session.get_one(Ticket, 1).contact.name, len(load_knowledge(session).offers)) == ("陈喆", 8)
        assert audit.verify(session).fault is None
    assert next_number(database) == "OR-0001"
    database.engine.dispose()


def test_processes_that_start_together_migrate_once(settings):
    settings.make_home()
    script = "import sys; from supportbot.database import Database; Database(sys.argv[1]).migrate()"
    starting = [subprocess.Popen([sys.executable, "-c", script, settings.database]) for _ in range(3)]
    assert [process.wait() for process in starting] == [0, 0, 0]
    with (database := Database(settings.database)).reading() as session:
        assert audit.verify(session).fault is None
    database.engine.dispose()
