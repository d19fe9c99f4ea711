import re

from hypothesis import given
from hypothesis import strategies as st

from supportbot.tickets import notes, queue, search, states
from tests.shops import HAMMER, NEIGHBOUR, PERSON, later


def found(counter, query="", **wanted):
    search.index_changed(counter.database)
    with counter.database.reading() as session:
        return [ticket.id for ticket in queue.list_tickets(session, queue.Filter(query=query, **wanted))]


def test_search_finds_phones_orders_names_notes_and_chinese(counter):
    counter.ask("Where is KU-501? 請問運費多少", name="Zoë Tan")
    counter.as_staff(states.resolve)
    counter.receive("Refrigerator, invoice INV/2026/77", sender=NEIGHBOUR, name="陈喆")
    assert found(counter, "tuesday") == []
    counter.as_staff(notes.add_note, "Call back Tuesday")
    expected = {
        **dict.fromkeys(("012-000 0901", "+60 12-000 0901", "0901", "ku501", "KU-501", "ku 501", "#501"), (1,)),
        **dict.fromkeys(("运费", "請問運費", "费", "少", "zoe", "TAN 运费", "#1"), (1,)),
        **dict.fromkeys(("陈喆", "喆", "refrig", "inv/2026/77", "tuesday", "0120000902"), (2,)),
        "012000090": (2, 1),
        **dict.fromkeys(("运多", "KU-502", "zoe 陈喆", "%", "_", "' | !x:* &", "\0", "a" * 5_000), ()),
    }
    assert {query: tuple(found(counter, query)) for query in expected} == expected


def test_search_finds_a_number_inside_chinese_its_start_an_order_and_a_day(counter, owner):
    counter.ask(HAMMER)
    with later(days=1):
        counter.ask("请打给我0167778899谢谢，单号AB-77120呢", sender="+60190000903")
    marked = {
        "q=0167778899": [("2", "0167778899")],
        "q=%2B60+16-777+8899": [("2", "0167778899")],
        "q=016": [("2", "016")],
        "q=0190": [("2", "+60190")],
        "q=ab77120": [("2", "AB-77120")],
        "q=KU-501": [("1", "KU-501")],
        "q=TRK900100MY": [("1", "TRK900100MY")],
        "q=KU-502": [],
        "q=016&to=2026-12-15": [],
        "q=016&from=2026-12-16&to=2026-12-16": [("2", "016")],
        "q=016&state=resolved": [],
    }
    row = re.compile(r'id="open-(\d+)".*?<mark>(.*?)</mark>', re.DOTALL)
    assert {query: row.findall(owner.get(f"/queue?{query}").text) for query in marked} == marked
    listed = owner.get("/api/tickets?q=KU-501", auth=("aina", counter.password)).json["tickets"]
    assert [ticket["id"] for ticket in listed] == [1]
    for days in ("from=2026-12-17&to=2026-12-15", "from=soon"):
        page = owner.get(f"/?{days}")
        assert (page.status_code, 'role="alert"' in page.text, 'id="open-' in page.text) == (200, True, False)


def test_the_queue_puts_urgency_first_and_then_the_longest_wait(counter):
    for minutes, text in enumerate([HAMMER, PERSON, PERSON, "the drill is smoking", "tukul berapa ya"]):
        with later(minutes=minutes):
            counter.ask(text, sender=f"+6012000080{minutes}")
    assert found(counter, state="open") == [4, 2, 3, 5, 1]
    assert found(counter, state="needs_reply") == [4, 2, 3]
    assert (found(counter, language="ms"), found(counter, topic="safety")) == ([5], [4])


@given(st.lists(st.text("abzé019-/ +()运费運，'\\", min_size=1, max_size=12), max_size=5))
def test_a_term_holds_nothing_that_a_query_language_would_read(pieces):
    text = " ".join(pieces)
    assert all(re.fullmatch(r"[^\W_]*", term) for term in [*search.wanted_terms(text), *search.terms_in(text)])


@given(st.text("请问运费多少件货", min_size=1, max_size=12), st.integers(0, 11), st.integers(1, 5))
def test_any_part_of_a_chinese_text_finds_it(text, start, length):
    terms = list(search.terms_in(text))
    assert all(any(t.startswith(wanted) for t in terms) for wanted in search.wanted_terms(text[start : start + length]))
