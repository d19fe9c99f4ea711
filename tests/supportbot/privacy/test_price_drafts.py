"""With prices set to "draft for approval", an amount is held even if it has no currency."""

from itertools import count

from supportbot.knowledge import edits
from supportbot.tables import Suggestion
from tests.shops import on_sqlite

HELD = {
    "Boleh tukar kusyen kerusi?": "Boleh, upah 150 satu tempat duduk.",
    "Do you sharpen scissors?": "Yes, it is 8 each.",
    "Boleh asah pisau?": "Boleh, 15 sepasang.",
    "Do you build sheds?": "Yes, for 12000 with a roof.",
    "Boleh salin kunci?": "Boleh, lima belas setiap satu.",
    "可以换沙发布吗？": "可以，工钱一百五十。",
    "可以修门吗？": "可以，每个80。",
}
SENT = {
    "Is there parking?": "Yes, we have 2 bays at 1, Jalan Rekaan, 43000 Kajang. Call 03-8736 1234.",
    "Do you cut glass?": "Yes, one of our staff does it in 3-5 working days, from 2 January 2027.",
    "Boleh bancuh warna?": "Boleh, dari 9 pagi hingga 6 petang, siap dalam 30 minit.",
    "有轮椅通道吗？": "有，在1楼，12月30日起可以用。",
}


@on_sqlite
def test_an_amount_waits_for_approval_and_other_figures_do_not(counter):
    with counter.database.writing() as session:
        for question, answer in (HELD | SENT).items():
            edits.add_answer(session, question, answer, "aina")
    numbers = count(1_000)

    def answered():
        replies = "\n".join(counter.ask(question, sender=f"+6012000{next(numbers)}") for question in HELD | SENT)
        return [answer for answer in (HELD | SENT).values() if answer in replies]

    assert answered() == [*HELD.values(), *SENT.values()]
    counter.prefer(modes={"price": "draft"})
    assert answered() == list(SENT.values())
    drafts = "\n".join(suggestion.text for suggestion in counter.rows(Suggestion) if suggestion.is_draft)
    assert [answer for answer in HELD.values() if answer not in drafts] == []
    assert ("7 days" in counter.ask("Can I return an item?"), "18" in counter.ask("price of the hammer")) == (
        True,
        False,
    )
    assert "TRK900200MY" in counter.ask("where is my order?", sender="+60120000902")
