"""Asking for a quotation, and revising, accepting or cancelling it."""

from dataclasses import replace

from supportbot.conversation.desk import Visit
from supportbot.conversation.errands import order_requests
from supportbot.conversation.errands.acceptance import acceptance_step, for_staff_again, take_acceptance
from supportbot.conversation.errands.choosing import WHICH, ask_which, one_meant
from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.errands.lead_details import answers_among, take_lead_details, words_of
from supportbot.conversation.errands.leads import lead_step
from supportbot.conversation.errands.mentions import lines_of
from supportbot.conversation.errands.model import Deed, Kind, Known, Stage, Step
from supportbot.conversation.errands.order_details import COLLECT, DELIVER, HOW, PLACE
from supportbot.conversation.errands.orders import pending_from
from supportbot.conversation.errands.purchase_orders import has_a_purchase_order
from supportbot.conversation.errands.quotation_requests import (
    ACCEPT,
    CANCEL,
    QUOTE,
    RESEND,
    REVISE,
    action_asked,
    awaited_quotation,
    has_lapsed,
    live_quotations,
    named_quotations,
    quotation_in_view,
)
from supportbot.conversation.errands.quotation_terms import BY_STAFF, CHANGE
from supportbot.conversation.errands.quoted_lines import take_part
from supportbot.conversation.errands.wording import add_standing
from supportbot.conversation.updating.facts import Pending
from supportbot.conversation.wording.drafts import Draft

ACTIONS: tuple[str, ...] = (QUOTE, REVISE, ACCEPT, RESEND, CANCEL)
TOPIC = "quotation"


def is_on(visit: Visit) -> bool:
    return visit.desk.knowledge.shop.quotations.enabled


def opened_by(heard: Heard) -> Pending | None:
    pending = heard.facts.pending
    is_another_matter = heard.numbers or has_a_purchase_order(heard.message.text)
    if pending and pending.action in ACTIONS and not is_another_matter:
        return pending if _is_kept(heard, pending) else None
    if (action := action_asked(heard)) is None:
        return None
    if action == QUOTE:
        return _new(heard)
    meant = next(iter(named_quotations(heard)), None) or awaited_quotation(heard) or quotation_in_view(heard)
    meant = meant or one_meant(heard, live_quotations(heard))
    return _about(heard, meant, action) if meant else Pending(action)


def _is_kept(heard: Heard, pending: Pending) -> bool:
    """A list that they give now belongs to the quotation, though it looks like an order. "Just order it" does not."""
    is_counted = any(thing.amount for thing in heard.goods.request.things)
    orders_instead = pending.action == QUOTE and pending.read_back and heard.message.says("order") and not is_counted
    return not orders_instead and order_requests.action_asked(heard) is not None


def _new(heard: Heard) -> Pending:
    """If it names no list of its own, it is for the order or the prices that we have just been speaking of."""
    facts, pending = heard.facts, Pending(QUOTE)
    things = [thing for thing in heard.goods.request.things if not thing.is_refused]
    if not things and facts.pending and facts.pending.action == order_requests.ORDER:
        return replace(facts.pending, action=QUOTE, asked="", read_back="", token="")
    if facts.recorded is None and not things and lines_of(facts.focus, heard.visit.desk):
        pending.wants, pending.extras = list(facts.focus), dict(facts.extras) if facts.quoted else {}
    if facts.collects or (facts.place and facts.is_place_stated):
        pending.details |= {HOW: COLLECT} if facts.collects else {HOW: DELIVER, PLACE: facts.place}
    return pending


def _about(heard: Heard, quotation: Known, action: str) -> Pending:
    pending = pending_from(heard, quotation, action)
    pending.details |= answers_among(quotation.terms.details)
    return pending


def take_details(heard: Heard, pending: Pending) -> bool:
    if pending.action == QUOTE:
        return take_lead_details(heard, pending)
    if pending.asked == WHICH:
        if meant := one_meant(heard, live_quotations(heard), is_answering=True):
            vars(pending).update(vars(_about(heard, meant, pending.action)))
        return meant is not None
    if (quotation := heard.ledger.numbered(pending.about)) is None or pending.action in (RESEND, CANCEL):
        return False
    if pending.action == ACCEPT:
        return take_acceptance(heard, pending, quotation)
    if BY_STAFF not in quotation.terms.details:
        return take_part(heard, pending, quotation) or take_lead_details(heard, pending)
    if is_a_change := not pending.read_back or (len(heard.goods.telling) > 1 and not heard.is_yes):
        pending.details[CHANGE] = words_of(heard)
    return is_a_change


def next_step(heard: Heard, pending: Pending) -> Step:
    if pending.action == QUOTE:
        return lead_step(heard, pending, None)
    if (quotation := heard.ledger.numbered(pending.about)) is None:
        return ask_which(heard, live_quotations(heard))
    draft, shop = Draft(heard.visit.language), heard.visit.desk.knowledge.shop
    is_open = quotation.state in (Stage.REQUESTED, Stage.SENT)
    if pending.action == CANCEL and is_open:
        add_standing(draft, quotation, shop)
        return Step(draft.add("errand_cancel"), deed=Deed(CANCEL, about=quotation.id))
    if pending.action == CANCEL or quotation not in live_quotations(heard):
        orders = [order for order in heard.ledger.of_kind(Kind.ORDER) if order.parent_id == quotation.id]
        for known in (quotation, *orders):
            add_standing(draft, known, shop)
        return Step(draft)
    if pending.action == ACCEPT:
        return acceptance_step(heard, pending, quotation)
    if pending.action == RESEND and not has_lapsed(heard, quotation):
        return Step(draft, deed=Deed(RESEND, about=quotation.id), needs_yes=False)
    if BY_STAFF in quotation.terms.details:
        return for_staff_again(heard, pending, quotation)
    pending.action = REVISE  # an expired one is not sent again as it was
    return lead_step(heard, pending, quotation)
