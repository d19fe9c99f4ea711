"""Conversations composed from templates, for fitting and gating the mapper. No customer's text is used."""

import random
from collections.abc import Iterator, Sequence
from decimal import Decimal

from kvtransfer.chat import Turn
from routing.intents import built_in_examples
from routing.lexicon import Kind, lexicon
from supportbot.answering.prompts import readable
from supportbot.answering.wording import LANGUAGES, say
from supportbot.knowledge.base import Knowledge

ASKING_PRICE = {"en": "How much is the {}?", "ms": "Berapa harga {}?", "zh": "{} 多少钱？"}
ASKING_WARRANTY = {"en": "How long is its warranty?", "ms": "Waranti berapa lama?", "zh": "保修多久？"}


def _places() -> list[str]:
    return sorted(place.title() for place in lexicon().states)


def calibration_turns(knowledge: Knowledge, languages: Sequence[str]) -> Iterator[Turn]:
    """An endless, repeatable conversation about the shop's public facts."""
    chance, examples, places = random.Random(0), built_in_examples(), _places()
    priced = [product for product in knowledge.products if product.price]
    while True:
        language = chance.choice(["en", *LANGUAGES])
        exchanges = [
            (chance.choice(examples).text, say(language, chance.choice(["not_sure", "which_product", "which_place"])))
        ]
        if priced:
            product = chance.choice(priced)
            price = say(language, "price", product=product.title, price=product.price, pack="")
            details = (
                say(language, "details", product=product.title, details=product.details) if product.details else ""
            )
            exchanges.append((ASKING_PRICE[language].format(product.title), f"{price} {details}"))
            if product.warranty_months:
                exchanges.append(
                    (
                        ASKING_WARRANTY[language],
                        say(language, "warranty", product=product.title, months=product.warranty_months),
                    )
                )
        if knowledge.passages:
            passage = chance.choice(knowledge.passages)
            exchanges.append((passage.question or passage.section or chance.choice(examples).text, passage.text))
        place = chance.choice(places)
        exchanges.append(
            (
                f"I stay in {place}.",
                say(language, "delivery_charge", place=place, amount=Decimal(chance.randrange(5, 200))),
            )
        )
        for asked, answered in exchanges:
            yield Turn("user", readable(asked, languages))
            yield Turn("assistant", readable(answered, languages))


def recall_questions(count: int) -> Iterator[tuple[list[Turn], str, str, str]]:
    """(turns, question, start of the answer, answer). The facts are drawn at random, so only the history holds them."""
    chance, places = random.Random(1), _places()
    goods = sorted({c.gloss for senses in lexicon().senses.values() for c in senses.values() if c.kind is Kind.NOUN})
    for number in range(count):
        place, names = chance.choice(places), chance.sample(goods, 4)
        prices = chance.sample(range(11, 990), len(names))
        turns = [Turn("user", f"Hello, I live in {place}."), Turn("assistant", say("en", "how_can_we_help"))]
        for name, price in zip(names, prices, strict=True):
            turns += [
                Turn("user", ASKING_PRICE["en"].format(name)),
                Turn("assistant", say("en", "price", product=name, price=Decimal(price), pack="")),
            ]
        asked = chance.randrange(len(names))
        yield [
            (turns, "Where do I live?", "You live in", place),
            (turns, f"What was the price of the {names[asked]}?", "The price was", f"RM{prices[asked]}"),
            (turns, f"Which product costs RM{prices[asked]}?", "It is the", names[asked]),
        ][number % 3]
