import json
from datetime import timedelta
from decimal import Decimal

from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from supportbot import audit, clock
from supportbot.database import Database, alembic_config
from supportbot.pipeline.sweep import sweep
from supportbot.tables import Base, DecisionRecord, Errand, Handover, Message, Staff, Ticket
from tests.outreach import entered
from tests.shops import CUSTOMER, NOW

AT = "'2026-12-15 03:00:00'"
DECIDED = json.dumps(
    {"language": "ms", "intent": "payment", "outcome": "human", "tier": "human", "seconds": 0.2}
    | {"handoff": None, "handoff_reason": None}
)
FIRST_ROWS = [
    "INSERT INTO contacts (name) VALUES ('Nurul')",
    "INSERT INTO tickets (contact_id, channel, address, state, episode, handover_reason, is_urgent, is_acknowledged, "
    "intent, facts, created_at, state_since, last_inbound_at, attempts) "
    f"VALUES (1, 'whatsapp', 'a', 'bot', 1, '', false, false, '', '{{}}', {AT}, {AT}, {AT}, 0)",
    "INSERT INTO messages (ticket_id, episode, channel, author, text, attachments, created_at, status, is_pending, "
    "is_essential, error, attempts) VALUES (1, 1, 'whatsapp', 'customer', 'dah bayar', "
    f"""'[{{"type": "image/png", "url": "u"}}, {{"type": "location", "text": "Kajang"}}]', {AT}, 'received', """
    "false, false, '', 0)",
    f"INSERT INTO audit_events (at, kind, actor, ticket_id, data) VALUES ({AT}, 'decided', 'bot', 1, '{DECIDED}')",
]


def with_first_rows(settings):
    settings.make_home()
    database = Database(settings.database)
    with database.engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
        for statement in FIRST_ROWS:
            connection.execute(text(statement))
    return database


def test_messages_from_the_first_tables_keep_their_attachments_and_their_history(settings):
    database = with_first_rows(settings)
    database.migrate()
    with database.reading() as session:
        message = session.get_one(Message, 1)
        files = [(file.url or file.text, file.fetch_at) for file in message.attachments]
        assert (message.text, files) == ("dah bayar", [("u", message.created_at), ("Kajang", None)])
        assert (audit.verify(session).fault, audit.verify(session).events) == (None, 1)
        assert session.get_one(DecisionRecord, 1).topic == "payment"
    database.engine.dispose()


def test_a_message_that_was_waiting_for_a_model_at_the_upgrade_is_planned_again(settings):
    database = with_first_rows(settings)
    with database.engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0004")
        connection.execute(text(f"""UPDATE tickets SET plan = '{{"language": "ms", "answer": {{}}}}', due_at = {AT}"""))
        connection.execute(text("UPDATE messages SET is_pending = true"))
    database.migrate()
    with clock.fixed_at(NOW + timedelta(seconds=5)):
        due = sweep(database)
    assert (due.triage, due.model) == ([1], [])
    database.engine.dispose()


ROWS_AT_0004 = [
    "INSERT INTO staff (username, password_hash, is_owner) VALUES ('aina', 'x', true)",
    f"UPDATE tickets SET state = 'resolved', ending = 'resolved', erased_at = {AT}",
    "INSERT INTO tickets (contact_id, channel, address, state, episode, handover_reason, is_urgent, is_acknowledged, "
    "intent, facts, created_at, state_since, last_inbound_at, active_at, attempts, has_failed_reply, is_indexed) "
    f"VALUES (1, 'whatsapp', 'a', 'with_staff', 1, '', false, false, '', '{{}}', {AT}, {AT}, {AT}, {AT}, 0, "
    "true, true)",
    *(
        "INSERT INTO messages (ticket_id, episode, channel, author, text, created_at, status, is_pending, "
        f"is_essential, error, attempts) VALUES ({ticket}, 1, 'whatsapp', 'staff', 'Ya', {AT}, '{status}', "
        "false, false, '', 0)"
        for ticket, status in ((1, "failed"), (2, "failed"), (2, "delivered"))
    ),
    *(
        "INSERT INTO handovers (ticket_id, at, channel, language, topic, reason, status, answered_at) "
        f"VALUES ({ticket}, {AT}, 'whatsapp', 'ms', '', '', 'answered', {AT})"
        for ticket in (1, 2)
    ),
    "UPDATE decisions SET topic = 'thanks'",
]


def test_the_first_releases_failed_replies_and_erasures_stop_counting_as_successes(settings):
    database = with_first_rows(settings)
    with database.engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0004")
        for statement in ROWS_AT_0004:
            connection.execute(text(statement))
    database.migrate()
    with database.reading() as session:
        tickets, waits = ([session.get_one(table, number) for number in (1, 2)] for table in (Ticket, Handover))
        assert [(ticket.ending, ticket.is_thanked) for ticket in tickets] == [("erased", True), ("", False)]
        assert [(wait.status, wait.answer_id) for wait in waits] == [("closed", None), ("answered", 4)]
        assert [session.get_one(Message, number).needs_attention for number in (2, 3, 4)] == [False, True, False]
        assert (tickets[1].is_indexed, tickets[1].labels, tickets[1].unread) == (False, [], 0)
        staff = session.get_one(Staff, 1)
        assert (staff.has_second_factor, staff.recovery_digests) == (False, [])
    database.engine.dispose()


def test_a_database_from_before_errands_keeps_its_rows_and_gains_their_tables(settings):
    database = with_first_rows(settings)
    with database.engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0004")
        connection.execute(text(ROWS_AT_0004[0]))
        command.upgrade(alembic_config(connection), "0007")
    database.migrate()
    with database.writing() as session:
        entered(session, "order", "confirmed", CUSTOMER, total=Decimal("18.50"), ticket_id=1)
    with database.reading() as session:
        staff, ticket, message, order = (session.get_one(table, 1) for table in (Staff, Ticket, Message, Errand))
        assert (staff.phone, ticket.is_with_colleague, message.variables) == ("", False, None)
        assert (message.text, order.number, order.total) == ("dah bayar", "OR-0001", Decimal("18.50"))
        differences = compare_metadata(MigrationContext.configure(session.connection()), Base.metadata)
    assert [what.name for _action, what in differences] == ([] if database.is_sqlite else ["search_terms"])
    database.engine.dispose()
