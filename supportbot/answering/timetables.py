"""Answers from a roster or a timetable."""

from datetime import timedelta

from routing.tokens import Token
from supportbot.answering import cues
from supportbot.answering.drafts import Answer
from supportbot.answering.enquiry import Enquiry
from supportbot.conversation.catalogue import header_of, name_of
from supportbot.conversation.schedules import WEEKDAYS, cells_for, rows_named

_DAYS_AHEAD = {"today": 0, "tomorrow": 1, "day after tomorrow": 2}
_WHEN = r"when|time|(?:which|what) day|day (?:which|what|other)|other day|slot|who|left|how much area|" + "|".join(
    WEEKDAYS
)


def answer_timetable(enquiry: Enquiry) -> Answer | None:
    tables = enquiry.desk.tables
    if not tables.rows or enquiry.asks(f"{cues.POLICY}|{cues.DELIVERY}|holiday|book|discount|balance|price|charge"):
        return None
    days = _days(enquiry, enquiry.asked)
    rows = rows_named(tables, [enquiry.tokens])
    is_asked = enquiry.asks(_WHEN) or bool(days) or (enquiry.is_about("availability") and enquiry.asks("have"))
    if not rows and enquiry.asks("open|close|shop"):
        return None
    if not rows and enquiry.earlier and not enquiry.unlisted:
        rows = rows_named(tables, enquiry.earlier_tokens[:-3:-1])
    if not is_asked or not (rows or enquiry.asks("who")):
        return None
    draft = enquiry.draft()
    for row in cells_for(tables, rows, [] if enquiry.asks("other") else days):
        cells = "; ".join(f"{header_of(cell)}: {cell.value}" for cell in row)
        draft.add("table_row", *row, name=name_of(row[0]), cells=cells)
    if not draft.lines:
        return None
    return Answer.of(draft.add("as_of", day=enquiry.as_of(draft.sources[0])), intent="availability")


def _days(enquiry: Enquiry, tokens: list[Token]) -> list[str]:
    ahead = [enquiry.now + timedelta(_DAYS_AHEAD[token.gloss]) for token in tokens if token.gloss in _DAYS_AHEAD]
    return [*(token.gloss for token in tokens if token.gloss in WEEKDAYS), *(WEEKDAYS[day.weekday()] for day in ahead)]
