"""Who triages a message, and how sure of an answer the bot must be."""

import pytest

from routing.intents import built_in_intents
from supportbot.conversation.choosing import judge
from supportbot.pipeline.escalation import Escalation
from tests.shops import HAMMER, NEIGHBOUR, PERSON, on_sqlite, submit

PAYMENT = "can I pay with duitnow"


class SureOfComplaint:
    def triage(self, key, transcript):
        return {intent: 2.0 * (intent == "complaint") for intent in built_in_intents()}


def decided(counter):
    return [event.data for event in counter.events() if event.kind == "decided"][-1]


def test_the_small_models_reading_is_used_unless_another_message_has_come_since(counter):
    escalation = Escalation(counter.database, SureOfComplaint())
    counter.receive("the thing from last week")
    escalation.read(counter.ticket_id)
    counter.triage.run(counter.ticket_id)
    assert (decided(counter)["triaged_by"], decided(counter)["intent"]) == ("small", "complaint")
    counter.receive("hello", sender=NEIGHBOUR)
    escalation.read(counter.ticket_id)
    assert "RM18.50" in counter.ask(HAMMER, sender=NEIGHBOUR)
    assert decided(counter)["triaged_by"] == "word counts"


@on_sqlite
def test_a_rule_goes_before_any_model(counter):
    counter.receive(PERSON)
    Escalation(counter.database, SureOfComplaint()).read(counter.ticket_id)
    counter.triage.run(counter.ticket_id)
    assert (decided(counter)["triaged_by"], decided(counter)["intent"]) == ("rule", "wants_human")


@pytest.fixture
def half_sure(monkeypatch):
    real = judge.with_sureness
    monkeypatch.setattr(
        judge, "with_sureness", lambda replies, chances: real(replies, [0.7 * c / max(chances) for c in chances])
    )


@on_sqlite
def test_helpful_sends_what_careful_holds_back_and_the_owner_sees_both(counter, owner, half_sure):
    counter.ask(PAYMENT)
    assert decided(counter)["outcome"] == "human"
    page = submit(owner, "/setup/rules", {"caution": "helpful"}).text
    assert page.index("would have answered 0.") < page.index("would have answered 1.")
    assert "DuitNow" in counter.ask(PAYMENT, sender=NEIGHBOUR)
    assert decided(counter)["outcome"] == "answer"


@on_sqlite
def test_staff_see_the_command_the_cell_and_who_decided(counter, owner):
    counter.ask(HAMMER)
    page = owner.get(f"/tickets/{counter.ticket_id}").text
    assert [text for text in ("a price, stock or details", "[E5]", "Word counts") if text not in page] == []


@on_sqlite
def test_someone_who_waits_for_staff_is_never_met_with_silence(counter):
    replies = [counter.ask(text) for text in (PERSON, "anyone there? I need a real person", PERSON, PERSON)]
    assert all("staff" in reply for reply in replies)
