"""Labels, snoozes and unread marks through the API, and replies that failed or lapsed."""

import pytest

from supportbot.notices.alerts import raise_alerts
from supportbot.preferences import Template
from supportbot.tables import Ending, State
from supportbot.tickets import held, outbox, states
from supportbot.tickets.idle import close_idle_tickets
from supportbot.tickets.templates import with_name
from tests.shops import HAMMER, NEIGHBOUR, PERSON, later, on_sqlite, submit

FOLLOW_UP = Template(sid="HX" + "1" * 32, name="Follow-up")


@pytest.fixture
def call(client, counter):
    def post(action, **body):
        return client.post(f"/api/tickets/{counter.ticket_id}/{action}", json=body, auth=("aina", counter.password))

    return post


def test_labels_are_added_once_and_removed(call, counter):
    counter.ask(HAMMER)
    added = [call("label", label=name).json["labels"] for name in (" Refund ", "refund", "急件")]
    assert added == [["refund"], ["refund"], ["refund", "急件"]]
    assert call("unlabel", label=" Refund").json["labels"] == ["急件"]
    for action in ("label", "unlabel"):
        assert {call(action, label=bad).status_code for bad in (None, 7, "", "x" * 31, "a\0", "\ud800")} == {400}
    assert [call("label", label=f"n{number}").status_code for number in range(10)] == [200] * 9 + [400]
    assert call("read").status_code == 200
    assert (counter.ticket.unread, counter.ticket.state, counter.send()) == (0, State.BOT, "")


def test_a_snooze_ends_at_its_time_or_when_the_customer_writes(call, counter, settings):
    counter.ask(HAMMER)
    assert call("snooze", until="hour").status_code == 409
    counter.ask(PERSON)
    refused = (None, "soon", "2026-12-15T10:00", "2028-01-01T09:00", "9999-12-31T23:59")
    assert {call("snooze", until=bad).status_code for bad in refused} == {400}
    ends = {
        "hour": "2026-12-15T04:00",
        "tomorrow": "2026-12-16T01:00",
        "2026-12-17T15:30": "2026-12-17T07:30",
        "2026-12-17T15:30Z": "2026-12-17T15:30",
        "monday": "2026-12-21T01:00",
    }
    assert {until: call("snooze", until=until).json["snoozed_until"][:16] for until in ends} == ends
    for days, is_asleep in ((5, True), (6, False)):
        with later(days=days):
            close_idle_tickets(counter.database)
            raise_alerts(counter.database, settings, counter.calendar)
        assert (bool(counter.ticket.snoozed_until), counter.ticket.unread) == (is_asleep, 0 if is_asleep else 1)
    call("snooze", until="hour")
    assert call("unsnooze").json["snoozed_until"] is None
    call("snooze", until="hour")
    counter.ask("the drill is smoking")
    assert (counter.ticket.snoozed_until, call("snooze", until="hour").status_code) == (None, 409)


@on_sqlite
def test_a_bulk_action_goes_on_past_a_ticket_that_refuses_it(counter, owner):
    counter.ask(HAMMER)
    counter.ask(PERSON, sender=NEIGHBOUR)
    page = submit(owner, "/queue", {"action": "snooze", "until": "hour", "tickets": [1, 99, 2]}).text
    assert "Tickets changed: 1. #1: Only a ticket that is with staff" in page
    assert counter.ticket.snoozed_until


def test_a_reply_can_fail_twice_and_is_then_sent_once(call, counter, twilio):
    counter.ask(PERSON)
    first = call("reply", text="It is ready").json["messages"][-1]["id"]
    for _ in range(2):
        twilio.faults.append((400, 63005))
        assert (counter.send(), counter.ticket.has_failed_reply) == ("", True)
        assert not call("again", message=first).json["has_failed_reply"]
    call("again", message=first)
    assert counter.send() == "It is ready"
    assert call("again", message=counter.messages("staff")[-1].id).status_code == 409


@pytest.mark.parametrize(("is_tidied", "is_resolved"), [(True, False), (False, False), (True, True)])
@on_sqlite
def test_a_late_answer_to_a_template_goes_to_staff_with_the_reply(call, counter, is_tidied, is_resolved):
    counter.ask(PERSON)
    with later(days=2):
        counter.as_staff(held.send_template, FOLLOW_UP, "It is ready")
        counter.send()
        if is_resolved:
            counter.as_staff(states.resolve)
    with later(days=6):
        if is_tidied:
            close_idle_tickets(counter.database)
        assert counter.ask(HAMMER) == ""
        lapsed = counter.messages("staff")[0]
        assert (counter.ticket.state, counter.ticket.handover_reason) == (State.WITH_STAFF, held.ANSWERED_LATE)
        assert (outbox.has_lapsed(lapsed), lapsed.ticket_id) == (True, counter.ticket_id)
        call("again", message=lapsed.id)
        assert (counter.send(), counter.ticket.awaiting_since) == ("It is ready", None)


def test_a_template_that_is_never_answered_keeps_its_ticket_open_for_two_weeks(counter):
    counter.ask(PERSON)
    with later(days=2):
        counter.as_staff(held.send_template, FOLLOW_UP, "It is ready")
        counter.send()
    for days, ending in ((15, ""), (17, Ending.SILENT)):
        with later(days=days):
            close_idle_tickets(counter.database)
        assert (counter.ticket.ending, counter.messages("staff")[0].status) == (ending, "dropped")


@on_sqlite
def test_a_saved_reply_reads_well_with_no_name(counter):
    counter.ask(PERSON)
    expected = {"Hi {name}, sorry": "Hi, sorry", "{name}, it is ready": "It is ready", "Thanks, {name}!": "Thanks!"}
    expected |= {"{name}您好，谢谢": "您好，谢谢", "Hai {name} maaf ya": "Hai maaf ya"}
    with counter.database.reading() as session:
        ticket = states.lock(session, 1)
        assert {saved: with_name(saved, ticket) for saved in expected} == expected
