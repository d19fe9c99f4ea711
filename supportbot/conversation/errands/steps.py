"""The one mechanism behind every errand: collect what is missing, read it back, and get a yes."""

import hashlib
import secrets
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

from routing import assent
from routing.tiers import Tier
from routing.tokens import has
from supportbot.conversation.desk import Visit
from supportbot.conversation.errands import (
    attendance,
    booking_requests,
    bookings,
    order_requests,
    orders,
    payments,
    quotation_requests,
    quotations,
)
from supportbot.conversation.errands.approvals import deliveries, discounts, estimates, notes, refunds
from supportbot.conversation.errands.flow import Flow
from supportbot.conversation.errands.heard import Heard, hear
from supportbot.conversation.errands.model import OPEN, Deed, Ledger, Step
from supportbot.conversation.errands.wording import add_standing, tell
from supportbot.conversation.plans import COMPARISON, Answer
from supportbot.conversation.reading.message import Message
from supportbot.conversation.updating.facts import Facts, Pending
from supportbot.conversation.wording.drafts import Draft

# The first that a message opens has it.
FLOWS: tuple[Flow, ...] = (
    attendance,
    payments,
    estimates,
    refunds,
    deliveries,
    discounts,
    quotations,
    bookings,
    orders,
)
_CANCELLING = (booking_requests.CANCEL, order_requests.CANCEL, quotation_requests.CANCEL)
KEPT_FOR = timedelta(days=2)  # after which a "yes" is too late to be about it


def flows_on(visit: Visit) -> list[Flow]:
    return [flow for flow in FLOWS if flow.is_on(visit)]


def errand_answer(message: Message, facts: Facts, ledger: Ledger, *, is_unanswered: bool = False) -> Answer | None:
    """None if the message is no part of an errand. It keeps the errand's progress in `facts`."""
    if not (flows := {action: flow for flow in flows_on(message.visit) for action in flow.ACTIONS}):
        facts.pending = None
        return None
    pending = facts.pending
    if pending and (
        pending.action not in flows or message.visit.now - (pending.heard_at or message.visit.now) > KEPT_FOR
    ):
        facts.pending = pending = None
    heard = replace(hear(message, facts, ledger), is_unanswered=is_unanswered)
    opened = next(filter(None, (flow.opened_by(heard) for flow in dict.fromkeys(flows.values()))), None)
    if opened and (pending is None or (opened.action, opened.about) != (pending.action, pending.about)):
        flow = flows[opened.action]
        flow.take_details(heard, opened)
        facts.failures = 0
        return _answer(heard, flow, opened, flow.next_step(heard, opened))
    if pending:
        return _go_on(heard, flows[pending.action], pending, is_asked_again=opened is not None)
    return _to_a_second_yes(heard) or _to_a_refusal(heard)


def picture_answer(message: Message, facts: Facts, ledger: Ledger) -> Answer | None:
    """None unless the picture that came with the message may be a payment slip."""
    heard = hear(message, facts, ledger)
    if not payments.is_on(message.visit) or not (opened := payments.opened_by_a_picture(heard)):
        return None
    payments.take_details(heard, opened)
    return _answer(heard, payments, opened, payments.next_step(heard, opened))


def _go_on(heard: Heard, flow: Flow, pending: Pending, *, is_asked_again: bool) -> Answer | None:
    text, facts, language = heard.message.text, heard.facts, heard.visit.language
    before = deepcopy(pending)
    has_details = flow.take_details(heard, pending)
    if _is_agreed(heard, pending):
        step = flow.next_step(heard, pending)
        # The terms are worked out again, so a price that has changed or a time that has gone is never agreed to.
        return _answer(heard, flow, pending, step, is_agreed=bool(step.deed) and _digest(step) == pending.read_back)
    if has_details:
        facts.failures = facts.failures if pending == before else 0
    elif _gives_up(heard, pending):
        facts.pending, facts.focus, facts.quoted = None, [], []
        return Answer.of(Draft(language).add("errand_dropped"), intent=flow.TOPIC)
    elif assent.puts_off(text) and not heard.is_question and not heard.goods.request.things:
        pending.is_interrupted = True
        return Answer.of(Draft(language).add("errand_take_your_time"), intent=flow.TOPIC)
    elif assent.is_no(text, heard.message.tokens):
        pending.read_back = ""
        return Answer.of(Draft(language, "ask").add("errand_what_to_change"), intent=flow.TOPIC)
    elif not (heard.is_yes or is_asked_again or (heard.is_unanswered and _is_a_remark(heard))):
        pending.is_interrupted = True
        return None
    return _answer(heard, flow, pending, flow.next_step(heard, pending))


def _gives_up(heard: Heard, pending: Pending) -> bool:
    """Asked whether to cancel, it is "no" that gives that up, and "cancel" does not."""
    text, tokens = heard.message.text, heard.message.tokens
    if len(heard.message.telling) > 3 or heard.is_question:
        return False
    if pending.action in _CANCELLING:
        return not heard.message.says("(?<!not )(?<!no need )cancel") and (
            assent.gives_up(text) or has(tokens, "not|reserve")
        )
    return assent.gives_up(text)


def _is_a_remark(heard: Heard) -> bool:
    """One that needs no person: we ask again what we were asking."""
    return not heard.is_question and not heard.message.is_long


def _is_agreed(heard: Heard, pending: Pending) -> bool:
    """After an answer to something else, "ok" may be about that answer."""
    is_yes = heard.is_yes or (pending.action in _CANCELLING and assent.is_yes_to_cancelling(heard.rest))
    return bool(pending.read_back) and is_yes and (not pending.is_interrupted or assent.confirms(heard.rest))


def _digest(step: Step) -> str:
    return hashlib.sha256(repr(step.deed).encode()).hexdigest()


def _answer(heard: Heard, flow: Flow, pending: Pending, step: Step, *, is_agreed: bool = False) -> Answer:
    facts, draft = heard.facts, step.draft
    draft.commands, facts.last_commands, facts.collecting = [pending.action], [], ""
    pending.token = pending.token or secrets.token_hex(16)
    deed: Deed | None = None
    if step.deed and (is_agreed or not step.needs_yes):
        deed = replace(step.deed, token=pending.token, credit=notes.credit_of(heard.visit))
        facts.pending, facts.quoted, facts.extras, draft.focus = None, [], {}, []
    elif step.deed or step.asks:
        draft.outcome = "human" if draft.outcome == "human" else "ask"
        pending.asked, pending.read_back = step.asks, _digest(step) if step.deed else ""
        pending.is_interrupted, pending.heard_at = False, heard.visit.now
        facts.pending, facts.recorded = pending, None
    else:
        facts.pending = None
    answer = Answer.of(draft, intent=flow.TOPIC)
    answer.deed = deed
    if step.advice_from:
        answer.tier, answer.advice_from, answer.why_large = Tier.LARGE, list(step.advice_from), COMPARISON
    return answer


def _to_a_second_yes(heard: Heard) -> Answer | None:
    """It does nothing twice. They are told that it stands."""
    known = heard.ledger.numbered(heard.facts.recorded)
    is_only_thanks = heard.message.says("thanks") and not heard.message.says("decide")
    if not known or known.state not in OPEN or not heard.is_yes or not assent.confirms(heard.rest) or is_only_thanks:
        return None
    draft = tell(Draft(heard.visit.language), "errand_already")
    add_standing(draft, known, heard.visit.desk.knowledge.shop)
    return Answer.of(draft, intent=bookings.TOPIC if known.terms.starts_at else orders.TOPIC)


def _to_a_refusal(heard: Heard) -> Answer | None:
    """ "Too dear, never mind", after a price, needs no person."""
    message, text = heard.message, heard.message.text
    follows_a_price = not {"AskOffers", "AskTotal", "AskDelivery"}.isdisjoint(message.facts.last_commands)
    is_only_that = not (
        heard.is_question or message.is_long or message.request.things or message.says("cancel|order|book")
    )
    if heard.is_unanswered and follows_a_price and is_only_that and (assent.gives_up(text) or assent.puts_off(text)):
        return Answer.of(Draft(heard.visit.language).add("errand_any_time"))
    return None
