"""An answer that staff add for one customer's question goes to the others, and her words do not."""

from itertools import count

import pytest
from lxml import html

from supportbot.knowledge import library
from supportbot.knowledge.model import key_of
from supportbot.privacy.added_answers import mend_stored_questions
from supportbot.privacy.erasure import apply_retention
from supportbot.tables import KnowledgeEdit, Message
from supportbot.tickets import search, states
from tests.shops import NEIGHBOUR, later, on_sqlite, submit
from tests.stored import files_holding, stored_among

ROHANA = "Hi I'm Rohana Ismail from No 12 Jalan Mawar, do you accept GrabPay?"
HER_WORDS = ("Rohana", "Ismail", "Mawar", "美玲", "玫瑰")
ANSWER = "Yes, GrabPay is fine."
NUMBERS = count(1_000)


def ask_anew(counter, text):
    return counter.ask(text, sender=f"+6012000{next(NUMBERS)}")


def answer_in_form(browser, path, answer, question=None):
    """Keeps the question that is filled in, unless another is given."""
    [form, *_] = html.fromstring(browser.get(path).text).xpath("//form[.//*[@name='question']]")
    fields = {"question": question or form.fields["question"], "answer": answer, "verdict": "approve"}
    return submit(browser, form.action or path, fields)


def from_the_report(counter, owner, answer=ANSWER, question=None):
    return answer_in_form(owner, f"/knowledge/answers?asked={counter.messages('customer')[-1].id}", answer, question)


def by_correction(counter, owner, answer=ANSWER, question=None):
    page = answer_in_form(owner, f"/replies/{counter.messages('bot')[-1].id}/correction", answer, question)
    return answer_in_form(owner, "/knowledge/corrections", answer) if page.status_code == 200 else page


def erase_her(owner):
    submit(owner, "/customers/1/erase", {"confirmed": "on"})


def questions(counter):
    return [edit.value["question"] for edit in counter.rows(KnowledgeEdit)]


@on_sqlite
@pytest.mark.parametrize("add", [from_the_report, by_correction])
@pytest.mark.parametrize(
    ("hers", "theirs"),
    [
        (ROHANA, "Do you accept GrabPay?"),
        ("hi im rohana ismail from no 12 jalan mawar do you accept grabpay", "do you accept grabpay"),
        ("Salam, saya Rohana Ismail dari No 12 Jalan Mawar, boleh bayar guna GrabPay?", "boleh bayar guna GrabPay?"),
        ("你好我是陈美玲住在玫瑰路12号可以用GrabPay吗", "可以用GrabPay吗？"),
    ],
    ids=["en", "unpunctuated", "ms", "zh"],
)
def test_others_get_the_answer_and_never_her_words(counter, owner, settings, add, hers, theirs):
    counter.ask(hers)
    assert add(counter, owner).status_code == 200
    replies = [ask_anew(counter, theirs)]
    search.index_changed(counter.database)
    erase_her(owner)
    replies.append(ask_anew(counter, theirs))
    assert [ANSWER in reply for reply in replies] == [True, True]
    assert stored_among(counter.database, *HER_WORDS) == []
    assert [name for word in HER_WORDS for name in files_holding(settings.home, word)] == []


@on_sqlite
@pytest.mark.parametrize("add", [from_the_report, by_correction])
def test_an_answer_that_greets_her_is_refused(counter, owner, add):
    counter.ask(ROHANA, name="Grace Tan")
    for name in ("Rohana", "Grace Tan"):
        assert f"Take “{name}” out" in add(counter, owner, f"Yes {name}, GrabPay is fine.").text
    assert questions(counter) == []


def test_a_question_that_still_points_to_her_expires_with_her_and_can_be_given_anew(counter, owner):
    counter.receive("Is the paint safe")
    counter.ask("for my son Adam?")
    from_the_report(counter, owner, answer := "Our paint has no lead.")
    assert questions(counter) == ["Is the paint safe for my son Adam?"]
    counter.as_staff(states.resolve)
    counter.prefer(retention_days=30)
    with later(days=31):
        apply_retention(counter.database)
    assert stored_among(counter.database, "Adam", answer) == [answer]
    [form] = html.fromstring(owner.get("/knowledge/answers").text).xpath("//form[contains(@action, 'unasked')]")
    assert submit(owner, form.action, {"question": "how much?", "answer": answer}).status_code == 400
    page = submit(owner, form.action, {"question": "Is the paint safe?", "answer": form.fields["answer"]})
    assert ("needs a question" in page.text, answer in ask_anew(counter, "is the paint safe")) == (False, True)


@on_sqlite
def test_the_owners_own_questions_outlast_the_customers_who_ask_them(counter, owner):
    hers = ["If I'm in Sabah, can I pay by GrabPay?", "Do you accept Atome?"]
    for question in hers:
        submit(owner, "/knowledge/answers", {"question": question, "answer": "No, sorry."})
    mend_stored_questions(counter.database)
    with later(hours=1):
        assert ["No, sorry." in counter.ask(question) for question in hers] == [True, True]
        erase_her(owner)
    assert questions(counter) == hers


def test_what_the_first_release_stored_and_sent_is_mended(counter, owner):
    stored = {ROHANA: ANSWER, "I'm Rohana, is there parking?": "Yes Rohana, behind the shop."}
    counter.ask(ROHANA)
    counter.ask("Do you accept GrabPay?", sender=NEIGHBOUR)
    with counter.database.writing() as session:
        for question, text in stored.items():
            edit = {"question": question, "text": text, "wordings": {}}
            library.save_edit(session, "added", key_of(question), edit, "aina")
        session.get_one(Message, counter.messages("bot")[-1].id).text = f"_{ROHANA}_\n{ANSWER}"
    search.index_changed(counter.database)
    mend_stored_questions(counter.database)
    assert (questions(counter), counter.messages("bot")[1].text) == (["do you accept GrabPay?", ""], ANSWER)
    assert ANSWER in ask_anew(counter, "Do you accept GrabPay?")
    assert "Rohana" not in ask_anew(counter, "is there parking?")
    erase_her(owner)
    assert stored_among(counter.database, *HER_WORDS) == []
