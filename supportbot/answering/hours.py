"""Opening hours, the address and contact details."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import groupby

from routing.text import normalise
from routing.tiers import Tier
from routing.tokens import Token, has
from supportbot.answering import cues
from supportbot.answering.drafts import EARLIER_TURNS, Answer, Draft, Option
from supportbot.answering.enquiry import Enquiry
from supportbot.answering.handover import SURE
from supportbot.answering.policy import answer_policy
from supportbot.answering.wording import say, weekday_name
from supportbot.conversation.schedules import WEEKDAYS
from supportbot.knowledge.model import Source
from supportbot.knowledge.shop import Span
from supportbot.knowledge.values.dates import find_dates

SHOP_DETAILS = Source("shop.toml", "shop details")
_OFFSETS = {"today": 0, "now": 0, "tomorrow": 1, "day after tomorrow": 2}


def days_named(enquiry: Enquiry, tokens: Sequence[Token], text: str = "") -> list[date]:
    today = enquiry.now.date()
    if dates := find_dates(text, today):
        return dates
    if numbers := {int(n) for n in re.findall(r"(?<!\d)(\d\d?) ?(?:hb\b|haribulan|th\b|号|日)", normalise(text))}:
        return [day for ahead in range(62) if (day := today + timedelta(days=ahead)).day in numbers][: len(numbers)]
    calendar = enquiry.desk.knowledge.calendar
    if festivals := [festival for token in tokens if (festival := calendar.festival(token.gloss, today))]:
        return [day - timedelta(days=has(tokens, "eve")) for day in festivals]
    days = []
    for token in tokens:
        weekdays = (
            [5, 6] if token.gloss == "weekend" else [WEEKDAYS.index(token.gloss)] if token.gloss in WEEKDAYS else []
        )
        for weekday in weekdays:
            ahead = weekday - today.weekday()
            days.append(today + timedelta(days=ahead + 7 if has(tokens, "next week|week next") else ahead % 7))
    return days or [today + timedelta(days=_OFFSETS[token.gloss]) for token in tokens if token.gloss in _OFFSETS]


def answer_hours(enquiry: Enquiry) -> Answer | None:
    asks_hours = enquiry.asks("open|close|break|holiday") and not enquiry.asks(
        f"{cues.RETURN}|{cues.DELIVERY}|class|warranty"
    )
    asks_place = enquiry.asks("address|where") and not enquiry.asks(f"{cues.DELIVERY}|{cues.POLICY}|order")
    if not enquiry.is_about("hours_location", within=0.3 if (asks_hours or asks_place) and not enquiry.items else 0):
        return None
    if (
        enquiry.prediction.confidence < 0.5
        and not (asks_hours or enquiry.asks("address|shop|you|time"))
        and enquiry.topic
    ):
        return None
    is_on_delivery = enquiry.asks(cues.DELIVERY) and not enquiry.asks("address")  # "send me your address"
    if is_on_delivery or enquiry.asks("parking|branch|technician|slot|class|pickup|service"):
        return answer_policy(enquiry) or Answer.of(enquiry.for_staff("no source"))
    shop, draft = enquiry.desk.knowledge.shop, enquiry.draft()
    draft.sources.append(SHOP_DETAILS)
    for cue, key in (("address|where", "address"), ("contact|number", "phone"), ("email", "email")):
        if enquiry.asks(cue) and (detail := getattr(shop, key)):
            draft.add(key, detail, **{key: detail})
    days = list(
        dict.fromkeys(
            days_named(
                enquiry, enquiry.asked, enquiry.text if not enquiry.is_long else " ".join(t.text for t in enquiry.asked)
            )
        )
    )
    if not (draft.lines or days or asks_hours or enquiry.asks("time|hour")):
        if quoted := answer_policy(enquiry, 0.5):
            return quoted
        if enquiry.prediction.confidence < SURE and not enquiry.asks("shop"):
            return None
        if shop.address:
            draft.add("address", shop.address, address=shop.address)
    elif draft.lines and not asks_hours:
        return Answer.of(draft, intent="hours_location")
    if not shop.hours or (not days and enquiry.asks("holiday")):
        return answer_policy(enquiry) or Answer.of(enquiry.for_staff("no source"))
    earlier = list(
        dict.fromkeys(
            day
            for tokens in enquiry.earlier_tokens
            for day in days_named(enquiry, tokens)
            if has(tokens, "|".join(WEEKDAYS))
        )
    )
    if not days and earlier and enquiry.asks("(?:that|the|my) (?:\\w+ )?day|day (?:that|i)"):
        options = [
            Option(_add_days(enquiry, enquiry.draft(), [day]), f"You can come on {day:%A}.") for day in earlier[:3]
        ]
        return Answer(options, Tier.LARGE, "hours_location", why_large=EARLIER_TURNS)
    return Answer.of(
        _add_days(enquiry, draft, days[:4]) if days else _add_week(enquiry, draft), intent="hours_location"
    )


def _spans(language: str, spans: Sequence[Span]) -> str:
    return say(language, "list_separator").join(f"{start:%H:%M}–{end:%H:%M}" for start, end in spans) or say(
        language, "closed"
    )


def _add_days(enquiry: Enquiry, draft: Draft, days: Sequence[date]) -> Draft:
    calendar = enquiry.desk.knowledge.calendar
    for day in days:
        if spans := calendar.spans(day):
            draft.add("open_on", day=day, spans=_spans(draft.language, spans))
            if calendar.is_holiday(day):
                draft.add("holiday_hours")
        else:
            draft.add("closed_on", *filter(None, [calendar.closure(day)]), day=day)
    opening = calendar.next_opening(enquiry.now)
    if days == [enquiry.now.date()] and opening and opening > enquiry.now:
        draft.add("next_open", day=opening.date(), time=f"{opening:%H:%M}")
    return draft


def _add_week(enquiry: Enquiry, draft: Draft) -> Draft:
    calendar = enquiry.desk.knowledge.calendar
    draft.add("weekly_intro")
    for spans, run in groupby(range(7), key=calendar.shop.spans):
        names = [weekday_name(draft.language, weekday) for weekday in run]
        draft.add(
            "weekly_line", days="–".join(dict.fromkeys([names[0], names[-1]])), spans=_spans(draft.language, spans)
        )
    for day in (enquiry.now.date() + timedelta(days=ahead) for ahead in range(7)):
        if (closure := calendar.closure(day)) and calendar.shop.spans(day.weekday()):
            draft.add("closed_on", closure, day=day)
    return draft
