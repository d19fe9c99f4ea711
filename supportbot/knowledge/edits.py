"""The owner's corrections. They are kept apart from her files, and hold while the row or passage is unchanged."""

import re
from collections.abc import Mapping
from datetime import date

from sqlalchemy.orm import Session

from routing.grounding import unsourced_numbers
from supportbot.errors import UserError
from supportbot.knowledge import library
from supportbot.knowledge.records import Passage, Product, Rule
from supportbot.knowledge.values import parse_amount, parse_date

LONGEST_ANSWER = 1_500
MOST_NICKNAMES = 20


def edit_answer(session: Session, passage: Passage, wordings: Mapping[str, str], actor: str) -> None:
    """`wordings` holds "text", to replace the answer, and any of "en", "ms" and "zh". Empty ones are removed."""
    given = {name: wordings.get(name, "").strip().replace("\r\n", "\n") for name in ("text", "en", "ms", "zh")}
    kept = {name: text for name, text in given.items() if text and (name != "text" or text != passage.text)}
    for name, text in kept.items():
        if len(text) > LONGEST_ANSWER:
            raise UserError(f"An answer can have at most {LONGEST_ANSWER:,} characters.")
        if name != "text" and (
            strays := unsourced_numbers(text, f"{passage.question} {kept.get('text', passage.text)}")
        ):
            raise UserError(
                f"The {name} wording has a number that the answer does not: {min(strays)}. Make them agree."
            )
    library.save_edit(session, "answer", passage.key, kept, actor)


def set_nicknames(session: Session, product: Product, names: str, actor: str) -> None:
    nicknames = list(dict.fromkeys(name.strip() for name in re.split("[,，、\n]", names) if name.strip()))
    if len(nicknames) > MOST_NICKNAMES or any(len(name) > 60 for name in nicknames):
        raise UserError(f"A product can have {MOST_NICKNAMES} nicknames of up to 60 characters.")
    library.save_edit(session, "nicknames", product.key, {"names": nicknames}, actor)


def edit_rule(session: Session, rule: Rule, fields: Mapping[str, str], is_on: bool, actor: str) -> None:
    """`fields` holds any of applies_to, amount, threshold and day, as typed."""
    edited: dict[str, object] = {"is_on": is_on, "applies_to": fields.get("applies_to", rule.applies_to).strip()[:300]}
    for name in ("amount", "threshold", "day"):
        text = fields.get(name, str(getattr(rule, name) or "0" if getattr(rule, name) is not None else "")).strip()
        value = parse_date(text, library.today(session)) if name == "day" else parse_amount(text.removesuffix("%"))
        if text and value is None:
            raise UserError(f'"{text[:40]}" is not {"a date, such as 31/12/2026" if name == "day" else "a number"}.')
        is_percent = name == "amount" and rule.kind in ("bulk_discount", "percent_charge", "percent_deducted")
        if is_percent and value is not None and not isinstance(value, date) and value > 100:
            raise UserError("A percentage cannot be over 100.")
        edited[name] = None if value is None else str(value)
    library.save_edit(session, "rule", rule.key, edited, actor)
