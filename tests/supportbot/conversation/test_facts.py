"""What a ticket stores of a conversation."""

from decimal import Decimal

from supportbot.conversation.updating.facts import VERSION, Facts, Want
from supportbot.tickets.states import FACTS


def test_facts_from_before_they_had_a_version_still_open():
    stored = {"place": "kajang", "quantity": 2, "focus": [{"keys": ["a"], "quantity": 3}], "last_cues": "total"}
    facts = FACTS.validate_python(stored)
    assert (facts.version, facts.place, facts.quantity, facts.focus) == (VERSION, "kajang", 2, [Want(("a",), 3)])


def test_a_weight_is_stored_exactly():
    facts = Facts(focus=[Want(("a",), Decimal("0.35"), "kg")])
    assert FACTS.validate_python(FACTS.dump_python(facts, mode="json")) == facts
