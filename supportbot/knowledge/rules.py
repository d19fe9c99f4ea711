"""Proposes typed rules for the charges and closures that a document states in prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal

from routing.lexicon import Kind
from routing.text import sentences
from routing.tokens import Token, gloss_of, read, split_at
from supportbot.knowledge.records import Passage, Product, Reading, Rule, RuleKind, key_of
from supportbot.knowledge.values import find_dates, parse_amount

ADD_ONS: tuple[RuleKind, ...] = ("dismantle", "disposal", "install")
LARGE_ITEMS, EVERY_ITEM = "large items", "every item"
LENGTHS = ("ft", "feet", "foot", "kaki", "sekaki", "m", "metre", "meter", "semeter", "尺", "米")
LONGEST_CLOSURE = 32  # days
_REOPENS = re.compile(
    r";|\b(?:but|tapi|tetapi|re-?open\w*|open again|(?:di)?buka (?:semula|balik))\b|恢复", re.IGNORECASE
)
_PER_FLOOR = re.compile(
    r"(per|each|every|a|/) ?(floor|storey|level)|se(tiap |atu )?(tingkat|aras)|每[层楼]", re.IGNORECASE
)
_PRICED_ITEM = re.compile(r"(?:[-*•] )?([^\d:=][^:=]{2,50}?)\s*[-–:=]?\s*(RM ?[\d,]*\d(?:\.\d\d)?)", re.IGNORECASE)


@dataclass(frozen=True)
class _Sentence:
    text: str
    tokens: list[Token]
    passage: Passage
    topic: str  # the gloss of the passage's section and question

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", gloss_of(self.tokens)))

    def is_about(self, pattern: str) -> bool:
        return self.says(pattern) or bool(re.search(rf"\b(?:{pattern})\b", self.topic))

    def amounts(self, unit: str = "ringgit") -> list[Decimal]:
        return [token.value for token in self.tokens if token.unit == unit]

    def rule(
        self, kind: RuleKind, applies_to: str = "", amount: Decimal | None = None, threshold: Decimal | None = None
    ) -> Rule:
        return Rule(kind, self.text, self.passage.source, applies_to, amount, threshold)


def goods_in(tokens: list[Token]) -> str:
    return ", ".join(dict.fromkeys(token.gloss for token in tokens if token.kind in (Kind.NOUN, Kind.ATTRIBUTE)))


def propose_rules(reading: Reading, today: date) -> None:
    """Fill `reading.rules`. Rows that price work on another product, such as its installation, become rules too."""
    found, products = [], []
    for product in reading.products:
        if rule := _add_on_row(product):
            found.append(rule)
        else:
            products.append(product)
    for passage in reading.passages:
        topic = gloss_of(read(f"{passage.section} {passage.question}"))
        for text in sentences(passage.text):
            sentence = _Sentence(text, read(text), passage, topic)
            found += [
                *_closures(sentence, today),
                *_goods_rules(sentence),
                *_percentages(sentence),
                *_charges(sentence),
            ]
    reading.products = products
    reading.rules = [replace(r, key=key_of(r.kind, r.quote, r.applies_to, str(r.day), str(r.threshold))) for r in found]


def _add_on_row(product: Product) -> Rule | None:
    name = re.sub(r"\([^)]*\)", "", product.title)
    glosses = [token.gloss for token in read(name)]
    quote = " ".join(filter(None, [product.title, f"({product.remark})" if product.remark else ""]))
    if product.pack.casefold() in LENGTHS and "extra" in glosses:
        return Rule("per_length", f"{quote} / {product.pack}", product.source, product.title, product.price)
    action = next((action for action in ADD_ONS if action in glosses), None)
    # "Aircond with installation" and "installation kit" are goods.
    if not action or product.in_stock is not None or {"with", "include", "exclude", "+", "without"} & set(glosses):
        return None
    allowance = next((t.value for t in read(f"{product.remark} {product.details}") if t.unit in ("ft", "m")), None)
    return Rule(action, quote, product.source, product.title, product.price, allowance)


def _closures(sentence: _Sentence, today: date) -> Iterator[Rule]:
    is_public = re.search(r"public|umum|\bam\b|national|公共|公假", sentence.text, re.IGNORECASE)
    if (
        is_public
        and sentence.says("close")
        and sentence.says("holiday")
        and not sentence.says("open|exclude|not close")
    ):
        yield sentence.rule("closed_on_holidays")
    clause = _REOPENS.split(sentence.text)[0]
    glosses = {token.gloss for token in read(clause)}
    is_short_day = glosses & {"open", "early", "time"} or re.search(r"\d ?[ap]m", clause)
    if not glosses & {"close", "holiday"} or glosses & {"runner", "register", "order"} or is_short_day:
        return
    # "24-26 Dec" and "24 & 25 Dec" give the month once.
    clause = re.sub(r"\b(\d\d?) ?(-|–|to|hingga|&|and|dan) ?(\d\d? ([A-Za-z]{3,}))", r"\1 \4 \2 \3", clause)
    days = find_dates(clause, today)
    is_range = len(days) == 2 and re.search(r" (-|–|to|until|hingga|sampai) |[至到]", clause)
    if is_range and 0 < (length := (days[1] - days[0]).days) < LONGEST_CLOSURE:
        days = [days[0] + timedelta(days=n) for n in range(length + 1)]
    yield from (replace(sentence.rule("closed_date"), day=day) for day in days)


def _goods_rules(sentence: _Sentence) -> Iterator[Rule]:
    large = r"(?:big|bulky) thing|thing big|weight thing|thing weight"
    if sentence.says(rf"is (?:\w+ )?(?:{large})|(?:{large}) (?:is|include|like|\(|:|ialah)") and not sentence.amounts():
        for part in split_at(sentence.tokens, Kind.STOP):
            if re.search(large, gloss_of(part)) and sum(token.kind is Kind.NOUN for token in part) > 1:
                yield sentence.rule("large_items", goods_in(part))
    refuses = sentence.says(r"(?:not|cannot) (?:\w+ )?courier|just (?:\w+ ){0,3}(?:runner|lorry)")
    goods = goods_in(read(sentence.passage.question) + sentence.tokens)
    if refuses and goods and not sentence.says("cod|free|overseas|pay|install"):
        yield sentence.rule("not_by_courier", goods)


def _percentages(sentence: _Sentence) -> Iterator[Rule]:
    percents, months = sentence.amounts("percent"), sentence.amounts("month")
    if sentence.is_about("instalment") and percents == [0] and months:
        listed = re.findall(r"(\d+)(?= (?:(?:or|,|/|and) \d+ )*month)", gloss_of(sentence.tokens))
        for count in listed:
            yield sentence.rule("instalment", amount=next(iter(sentence.amounts()), None), threshold=Decimal(count))
    if len(percents) != 1 or not percents[0]:
        return
    counts = [token.value for token in sentence.tokens if token.kind is Kind.COUNT]
    if sentence.is_about("discount|bulk") and counts and sentence.says("more|minimum"):
        goods = "" if sentence.says("same") else goods_in(sentence.tokens)
        yield sentence.rule("bulk_discount", goods, percents[0], counts[0])
    elif sentence.says("discount") and sentence.says("more|minimum") and len(spend := sentence.amounts()) == 1:
        yield sentence.rule("spend_discount", goods_in(sentence.tokens), percents[0], spend[0])
    elif sentence.says("deduct|discount"):
        yield sentence.rule("percent_deducted", amount=percents[0])
    else:
        extra_months = months[0] if months and sentence.says("warranty") else None
        yield sentence.rule("percent_charge", amount=percents[0], threshold=extra_months)


def _charges(sentence: _Sentence) -> Iterator[Rule]:
    if not (amounts := sentence.amounts()):
        return
    parts = [part.strip(" .。") for part in re.split(r"[,;] |[，；、]", sentence.text)]
    items = [_PRICED_ITEM.fullmatch(part) for part in parts]
    action = next((action for action in ADD_ONS if sentence.says(action)), None)
    if _PER_FLOOR.search(sentence.text) and sentence.is_about("stair|lift|carry"):
        floors = [token.value for token in sentence.tokens if token.unit == "floor"]
        top = floors[-1] if floors and sentence.says("maximum|until") else None
        is_each = sentence.says(r"each (?:\w+ )?(?:thing|unit)|1 unit")
        yield sentence.rule(
            "floor_charge", LARGE_ITEMS if sentence.says("big") else EVERY_ITEM if is_each else "", amounts[0], top
        )
    elif all(item and _is_goods_name(item[1]) for item in items):
        yield from (sentence.rule("item_price", item[1], parse_amount(item[2])) for item in items if item)
    elif action and len(amounts) == 1 and not sentence.says("free|minimum|from|if|more"):
        yield sentence.rule(action, goods_in(sentence.tokens), amounts[0])
    elif sentence.is_about("delivery|runner|lorry") and not sentence.is_about("cod|return|cancel|instalment"):
        if sentence.says("free (?:delivery|courier|runner)|(?:delivery|courier|runner) (?:is )?free") and sentence.says(
            "more|minimum|from"
        ):
            places = ", ".join(token.gloss for token in sentence.tokens if token.kind is Kind.PLACE)
            yield sentence.rule("free_delivery", places, threshold=amounts[0])
        elif sentence.says("minimum"):
            yield sentence.rule("minimum_order", amount=amounts[0])
        elif sentence.is_about("charge|extra") and not sentence.says("if") and (goods := goods_in(sentence.tokens)):
            yield sentence.rule("staff_quote", goods, amounts[0])


def _is_goods_name(text: str) -> bool:
    kinds = [token.kind for token in read(text)]
    return Kind.NOUN in kinds and Kind.FUNCTION not in kinds and Kind.WORD not in kinds
