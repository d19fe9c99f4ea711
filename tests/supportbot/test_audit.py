from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from supportbot import audit
from tests.shops import HAMMER, PERSON, submit


def verdict(database, expected=""):
    with database.snapshot() as session:
        return audit.verify(session, expected)


def tamper(database, *statements):
    """As someone who owns the database could."""
    unlock = [f"DROP TRIGGER audit_no_{action}" for action in ("update", "delete")]
    with database.engine.begin() as connection:
        for statement in [
            *(unlock if database.is_sqlite else ["ALTER TABLE audit_events DISABLE TRIGGER USER"]),
            *statements,
        ]:
            connection.execute(text(statement))


def test_parallel_writers_make_one_chain(database):
    def write(number):
        with database.writing() as session:
            audit.record(session, "exported", "aina", what="报告", share=number / 7, ids=(number,))

    before = verdict(database)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(60)))
    after = verdict(database, before.head)
    assert (after.fault, after.events) == (None, before.events + 60)


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE audit_events SET actor = 'aina' WHERE id = 2", "Event 2 was changed"),
        ("DELETE FROM audit_events WHERE id = 2", "Event 3 was changed, or the one before it was removed"),
        ("DELETE FROM audit_events WHERE id > 2", "latest events were removed"),
    ],
)
def test_a_change_is_found(database, statement, fault):
    tamper(database, statement)
    assert fault in verdict(database).fault


def test_a_chain_that_was_cut_and_mended_is_found_by_an_earlier_head(database):
    head = verdict(database).head
    cut = [
        "DELETE FROM audit_events WHERE id > 2",
        "UPDATE audit_head SET hash = (SELECT hash FROM audit_events WHERE id = 2)",
    ]
    tamper(database, *cut)
    assert (verdict(database).fault, "rewritten" in verdict(database, head).fault) == (None, True)


def test_the_owner_searches_the_trail(counter, owner):
    counter.ask(HAMMER)
    counter.ask(PERSON)
    submit(owner, "/tickets/1/takeover")
    submit(owner, "/setup/rules/stop")
    owner.get("/reports/export.csv")
    expected = {"group=takeovers": 2, "group=takeovers&q=Aina": 1, "group=exports": 1, "q=is_stopped": 1, "q=harga": 1}
    expected |= {"group=knowledge": 4, "q=%231&group=takeovers": 2, "q=%25": 0, "to=2026-12-14": 0}
    assert {query: owner.get(f"/audit?{query}").text.count("<details") for query in expected} == expected
    assert "as they were written" in submit(owner, "/audit/verify").text
