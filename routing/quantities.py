"""Which number in a message is the quantity of which product."""

from collections.abc import Sequence

from routing.lexicon import Kind
from routing.products import Mention
from routing.tokens import Token

REACH = 4  # tokens between a product and its quantity
LARGEST_BARE_QUANTITY = 999


def is_quantity(token: Token) -> bool:
    if token.kind is Kind.NUMBER:
        return not token.unit and token.value == int(token.value) and 0 < token.value <= LARGEST_BARE_QUANTITY
    return token.kind is Kind.COUNT and token.unit != "person" and token.value > 0


def _is_amount(token: Token) -> bool:
    return is_quantity(token) or (token.kind is Kind.MEASURE and token.unit in ("kg", "l", "m"))


def _stands_alone(tokens: Sequence[Token], position: int, mentions: Sequence[Mention]) -> bool:
    """A count with no product of its own after it: "the stand fan, 10 units"."""
    is_count = position < len(tokens) and tokens[position].kind is Kind.COUNT
    following = tokens[position + 1 : position + 3]
    return (
        is_count
        and not any(t.kind in (Kind.NOUN, Kind.UNKNOWN) for t in following)
        and not any(0 < m.start - position <= 3 for m in mentions)
    )


def assign_quantities(tokens: Sequence[Token], mentions: Sequence[Mention]) -> list[Token | None]:
    """For each mention, its count, or a weight or volume that is not part of its name.

    People put every number in a list on the same side, so the first one decides for the rest.
    """
    taken = {id(token) for mention in mentions for token in mention.tokens}

    def nearest(positions: range) -> Token | None:
        for distance, position in enumerate(positions):
            token = tokens[position]
            if token.gloss == "," and _stands_alone(tokens, position + 1, mentions) and positions.step > 0:
                continue
            if token.kind is Kind.STOP or token.gloss in ("and", "or", "vs", "+", "&", ",", "、"):
                break
            # A bare number may be anything, so it must touch the product.
            if id(token) not in taken and _is_amount(token) and (token.kind is Kind.COUNT or distance < 2):
                return token
        return None

    found: list[Token | None] = []
    numbers_lead = None
    for index, mention in enumerate(mentions):
        floor = mentions[index - 1].end if index else 0
        ceiling = mentions[index + 1].start if index + 1 < len(mentions) else len(tokens)
        before = nearest(range(mention.start - 1, max(floor, mention.start - REACH) - 1, -1))
        after = nearest(range(mention.end, min(ceiling, mention.end + REACH)))
        if numbers_lead is None and (before or after):
            numbers_lead = before is not None
        chosen = nearest(range(mention.start, mention.end)) or (
            (before or after) if numbers_lead else (after or before)
        )
        taken.add(id(chosen))
        found.append(chosen)
    return found
