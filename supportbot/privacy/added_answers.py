"""Answers that were added for a customer's question, which may still hold that customer's own words."""

from collections.abc import Sequence

from rapidfuzz import fuzz, process
from sqlalchemy import Text, cast, func, select, update
from sqlalchemy.orm import Session

from routing.personal import may_identify, names_in, unknown_words, without_personal
from routing.text import normalise
from supportbot import clock
from supportbot.connections import progress
from supportbot.database import Database
from supportbot.knowledge import library
from supportbot.knowledge.edits import UNASKED, drop_unasked
from supportbot.knowledge.model import key_of
from supportbot.tables import KnowledgeEdit, Message, SearchEntry, Suggestion, Ticket

CHORE = "added questions"
COPIED = 90  # percent of a question that is also in a message; staff may have tidied it a little


def _added(session: Session) -> Sequence[KnowledgeEdit]:
    return session.scalars(select(KnowledgeEdit).where(KnowledgeEdit.kind == "added").order_by(KnowledgeEdit.id)).all()


def mend_stored_questions(database: Database) -> None:
    """Once: an earlier release stored the customer's whole message as the question, and sent it with the answer."""
    if progress.ensure(database, CHORE).read_at:
        return
    with database.writing() as session:
        progress.locked(session, CHORE).read_at = clock.now()
        for edit in _added(session):
            if (question := without_personal(edit.value["question"])) != edit.value["question"]:
                _reword(session, edit, question)
    database.drop_deleted_pages()


def erase_from_answers(session: Session, said: Sequence[str], names: Sequence[str]) -> None:
    """`said` is what the customers wrote. A question of theirs stays only if it could have been anyone's."""
    if not (added := _added(session)):
        return
    messages = [" ".join(normalise(text).split()) for text in said]
    for edit in added:
        question = normalise(edit.value["question"])
        whole = [message for message in messages if len(message) >= len(question) * COPIED / 100]
        if not (copied := process.extractOne(question, whole, scorer=fuzz.partial_ratio, score_cutoff=COPIED)):
            continue
        answer = " ".join([edit.value["text"], *edit.value["wordings"].values()])
        if (names_in(copied[0]) | unknown_words(", ".join(names))) & unknown_words(answer):
            _reword(session, edit, "", keeps_answer=False)
        else:
            impersonal = without_personal(edit.value["question"])
            _reword(session, edit, "" if may_identify(impersonal, answer) else impersonal)


def _reword(session: Session, edit: KnowledgeEdit, question: str, *, keeps_answer: bool = True) -> None:
    """With no question left, the answer waits for the owner to give it one."""
    if question == edit.value["question"]:
        return
    library.shop_record(session, for_change=True)
    _unquote(session, edit.value["question"])
    if question and not library.find_edit(session, "added", key_of(question)):
        edit.key, edit.value = key_of(question), edit.value | {"question": question}
    elif keeps_answer:
        drop_unasked(session, key_of(edit.value["text"]))
        edit.kind, edit.key, edit.value = UNASKED, key_of(edit.value["text"]), {"text": edit.value["text"]}
    else:
        session.delete(edit)


def _unquote(session: Session, question: str) -> None:
    """From the replies to other customers that quoted it, and from their tickets' search terms."""
    quoted = f"_{question}_\n"
    has_it = (Message.author != "customer") & Message.text.contains(quoted, autoescape=True)
    ticket_ids = session.scalars(select(Message.ticket_id).where(has_it).distinct()).all()
    session.execute(update(Message).where(has_it).values(text=func.replace(Message.text, quoted, "")))
    session.execute(update(SearchEntry).where(SearchEntry.id.in_(ticket_ids)).values(terms=" ", last_message_id=0))
    session.execute(update(Ticket).where(Ticket.id.in_(ticket_ids)).values(is_indexed=False))
    offered = Suggestion.text.contains(quoted, autoescape=True)
    session.execute(update(Suggestion).where(offered).values(text=func.replace(Suggestion.text, quoted, "")))
    for suggestion in session.scalars(select(Suggestion).where(cast(Suggestion.passages, Text) != "[]")):
        if any(passage["question"] == question for passage in suggestion.passages):
            suggestion.passages = [passage for passage in suggestion.passages if passage["question"] != question]
