"""A lookup's statements, counted as `benchmarks/lookup_probe.py` counts them."""

from collections import Counter
from types import SimpleNamespace

from sqlalchemy import event

from supportbot.connections import stored_settings
from supportbot.knowledge import library
from supportbot.knowledge.shop import Shop
from supportbot.operations.tasks import Tasks
from supportbot.pipeline.runtime import Runtime
from tests import servers
from tests.shops import CUSTOMER, HAMMER, NEIGHBOUR


def test_a_lookup_takes_no_more_statements_than_it_needs(client, counter, database, settings, twilio, monkeypatch):
    monkeypatch.setattr(stored_settings, "FRESH_SECONDS", 3_600)  # that read goes by the clock, not by messages
    with database.writing() as session:
        library.save_shop(session, Shop(name="Kedai Ujian", orders={"enabled": True}), "aina")
    runtime, statements = Runtime(settings, database), []
    runtime.triage, runtime.pair = counter.triage, SimpleNamespace(small=None)
    tasks = Tasks(SimpleNamespace(send_task=lambda *_, **__: None), runtime)
    event.listen(database.engine, "before_cursor_execute", lambda _c, _cursor, sql, *_: statements.append(sql))

    def look_up(sender, ticket_id):
        form, counts = servers.webhook(HAMMER, sender), Counter()
        headers = servers.signature(f"{servers.PUBLIC}/hooks/twilio", form)
        stages = {
            "webhook": lambda: client.post("/hooks/twilio", data=form, headers=headers),
            "admit": tasks.admit,
            "triage": lambda: tasks.triage(ticket_id),
            "send": lambda: tasks.send(ticket_id),
        }
        for name, stage in stages.items():
            statements.clear()
            stage()
            counts[name] = sum(not sql.startswith("BEGIN") for sql in statements)
        return counts

    look_up(NEIGHBOUR, 1)  # which loads the knowledge and the settings
    assert look_up(CUSTOMER, 2) == {"webhook": 1, "admit": 9, "triage": 12, "send": 6}
    assert look_up(CUSTOMER, 2) == {"webhook": 1, "admit": 8, "triage": 12, "send": 6}
    assert ["RM18.50" in text for text in twilio.texts()] == [True] * 3
