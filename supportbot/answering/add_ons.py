"""Work that comes with a product: installing it, dismantling the old one, taking that away."""

import re
from collections.abc import Sequence

from routing.lexicon import Kind
from routing.tokens import gloss_of, has, read
from supportbot.answering import cues
from supportbot.answering.desk import text_of
from supportbot.answering.drafts import Answer
from supportbot.answering.enquiry import Enquiry
from supportbot.answering.flat import ADD_ONS, Rule
from supportbot.answering.policy import add_quotes


def requested_add_ons(enquiry: Enquiry) -> list[str]:
    """Those that this message asks for, and those quoted earlier that it does not withdraw."""
    refusal = r"(?:not|without|no need|exclude|self|already) (?:\w+ )?{0}|{0} (?:self|no need)"
    carried = enquiry.facts.add_ons if not enquiry.items else []
    actions: list[str] = [
        a for a in reversed(ADD_ONS) if (enquiry.says(a) or a in carried) and not enquiry.says(refusal.format(a))
    ]
    if "dismantle" in actions and any(
        has(read(r.quote), "disposal|take it away") for r in enquiry.desk.rules("dismantle")
    ):
        actions = [action for action in actions if action != "disposal"]
    enquiry.facts.add_ons = actions
    return actions


def count_of_old(enquiry: Enquiry) -> int | None:
    """How many old things are to be taken away, if they say: "my 2 old fans"."""
    said = re.search(r"\b(\d{1,2}) (?:unit )?old\b|\bold (?:[a-z]+ ){0,2}(\d{1,2}) unit", gloss_of(enquiry.tokens))
    return int(said[1] or said[2]) if said else None


def may_need_more_length(enquiry: Enquiry, rule: Rule) -> bool:
    """A length given in an earlier message may be the pipe's or the room's. Staff can ask which."""
    lengths = [token.value for tokens in enquiry.earlier_tokens for token in tokens if token.unit in ("ft", "m")]
    return rule.threshold is not None and any(length > rule.threshold for length in lengths)


def rules_for(enquiry: Enquiry, action: str, numbers: Sequence[int]) -> list[Rule]:
    """The most specific rules that price this work on these products."""
    rules = [
        r
        for r in enquiry.desk.rules(action, even_if_off=True)
        if any(enquiry.desk.work_applies(r.applies_to, n) for n in numbers)
    ]
    return [rule for rule in rules if any(token.kind is Kind.NOUN for token in read(rule.applies_to))] or rules


def answer_add_on(enquiry: Enquiry) -> Answer | None:
    actions = [action for action in ADD_ONS if enquiry.asks(action)]
    if (
        not actions
        or not enquiry.asks(f"{cues.PRICE}|free|have|can|labour")
        or enquiry.asks(f"warranty|{cues.RETURN}|extra|area|how long")
    ):
        return None
    numbers = [number for item in enquiry.subjects() for number in item.numbers]
    rules = [rule for action in actions for rule in rules_for(enquiry, action, numbers)]
    rules = rules or [rule for rule in enquiry.desk.rules(*actions) if not rule.applies_to]
    if not rules or len(rules) > 4:
        return None
    draft = enquiry.draft()
    for rule in rules:
        if rule.amount is None or not rule.is_on or may_need_more_length(enquiry, rule):
            return Answer.of(enquiry.for_staff("no price", "staff_quote", product=rule.applies_to))
        passages = enquiry.desk.quotable
        if stated := [number for number, passage in enumerate(passages) if rule.quote in text_of(passage)]:
            add_quotes(enquiry, draft, stated[:1])  # its sentence may carry conditions
            continue
        label = rule.quote if rule.quote.startswith(rule.applies_to) and rule.applies_to else rule.kind
        draft.add("add_on" if rule.amount else "add_on_free", rule, label=label, price=rule.amount)
    return Answer.of(draft, intent="price")
