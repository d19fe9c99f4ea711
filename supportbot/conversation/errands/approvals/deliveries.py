"""A request to deliver on a day, at a time or to a place that the shop's rules leave out."""

import re
from copy import deepcopy

from routing.text import normalise
from supportbot.conversation.desk import Visit
from supportbot.conversation.errands.approvals import notes
from supportbot.conversation.errands.approvals.notes import Subject
from supportbot.conversation.errands.approvals.purchases import ORDER_MEANT, purchase_named, purchases_of
from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.errands.model import Step, Terms
from supportbot.conversation.reading.whereabouts import DELIVERY, places_in
from supportbot.conversation.updating.facts import Pending
from supportbot.conversation.wording.drafts import Draft

ACTIONS: tuple[str, ...] = (Subject.DELIVERY,)
TOPIC = "delivery_info"
WHAT = "what"
_EXCEPTION = re.compile(
    r"\b(?:an|bagi|give|buat|minta|delivery) exception\b|pengecualian|\bkes khas\b|\bkelonggaran\b|"
    r"special (?:delivery|case|arrangement)|(?:penghantaran|hantar) khas|破例|通融|特别安排|例外"
)


def is_on(visit: Visit) -> bool:
    return notes.is_on(visit)


def opened_by(heard: Heard) -> Pending | None:
    message, under_way = heard.message, heard.facts.pending
    if under_way and under_way.action == Subject.DELIVERY:
        return under_way if take_details(heard, deepcopy(under_way)) else None
    is_asked = _EXCEPTION.search(normalise(message.text)) or (message.says("approve") and _is_particular(heard))
    return Pending(Subject.DELIVERY) if is_asked and message.says(DELIVERY) else None


def _is_particular(heard: Heard) -> bool:
    return heard.has_a_when or bool(heard.address or places_in(heard.message)) or heard.message.says("free")


def take_details(heard: Heard, pending: Pending) -> bool:
    if pending.read_back and heard.is_yes and not _is_particular(heard):
        return False
    if meant := purchase_named(heard, purchases_of(heard)):
        pending.details[ORDER_MEANT] = meant.number
    is_other_question = pending.read_back and heard.is_question and not heard.message.says("can")
    if has_particulars := _is_particular(heard) and not is_other_question:
        pending.details[WHAT] = "given"
    if has_particulars or not (pending.asked or pending.read_back):
        notes.note_words(heard, pending)
    return bool(meant or has_particulars)


def next_step(heard: Heard, pending: Pending) -> Step:
    if WHAT not in pending.details:
        return Step(Draft(heard.visit.language).add("exception_what"), asks=WHAT)
    purchases, name, details = purchases_of(heard), notes.name_of(heard), notes.details_of(heard, pending)
    meant = [each for each in purchases if each.number == pending.details.get(ORDER_MEANT)]
    meant = meant or [each for each in purchases if each.is_open]
    if len(meant) != 1:  # it may be about an order that they have yet to place
        return notes.read_back(heard, Terms(name=name, details=details))
    order = meant[0]
    return notes.read_back(
        heard, Terms(order.items, name=name, reference=order.number, details=details), order.errand_id
    )
