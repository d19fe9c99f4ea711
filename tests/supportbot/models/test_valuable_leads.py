"""The large model compares a valuable lead's options, on the cache in which the small one has followed it."""

import pytest

from supportbot.models import assistant as assistant_module
from supportbot.models.assistant import Assistant
from supportbot.pipeline.escalation import Escalation
from supportbot.pipeline.triage import Triage
from tests.errands import turn_on
from tests.shops import on_sqlite
from tests.supportbot.models.test_assistant import passing  # noqa: F401

STORY = "We are opening a new branch soon, and there is a great deal to get ready. " * 5 + "Quotation please."
SOUND, INVENTED = " Tangga Aluminium 6 kaki (RM120).", " Tangga Aluminium 6 kaki (RM99)."


@on_sqlite
@pytest.mark.usefixtures("passing")
@pytest.mark.parametrize("sentence", [SOUND, INVENTED])
def test_the_large_model_takes_over_and_only_a_grounded_sentence_is_sent(
    counter, understanding, models, monkeypatch, sentence
):
    writers = []

    def write(model, cache, suffix, **_):
        """Random weights write nothing that could pass."""
        writers.append((model, cache.first_mapped is not None))
        return models.chat.encode(sentence)

    monkeypatch.setattr(assistant_module, "generate", write)
    counter.triage = Triage(counter.database, *understanding, models.pair)
    escalation = Escalation(counter.database, Assistant(models))
    turn_on(counter, quotations={"enabled": True, "asks_when": False})
    assert "What would you like a quotation for" in counter.ask(STORY, name="Nurul")
    escalation.catch_up(counter.ticket_id)
    assert counter.ask("8 ladders, self pickup") == ""
    escalation.run(counter.ticket_id)
    reply = counter.send()
    assert writers == [(models.large, True)]
    assert "8 come to RM960" in reply and "8 come to RM1,680" in reply
    assert reply.endswith(SOUND) == (sentence == SOUND) and "RM99" not in reply
    assert "The total is RM960" in counter.ask("1")
