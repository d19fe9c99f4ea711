"""Settles which products a message means, from its words and from what was said before."""

from collections.abc import Sequence
from dataclasses import replace

from routing.lexicon import Kind
from routing.products import WORK, Mention
from routing.quantities import assign_quantities, is_quantity
from routing.tokens import Token, has, latin_votes, read, split_at, terms_of
from supportbot.answering import cues
from supportbot.answering.enquiry import Enquiry, Item, clauses
from supportbot.answering.facts import MOST_REMEMBERED, Want

MOST_CANDIDATES = 50
MOST_CHOICES = 6  # shown when we ask which
ORDINALS = {"first": 1, "second": 2}
NAMING = (Kind.NOUN, Kind.UNKNOWN, Kind.ATTRIBUTE)
_SET_ASIDE = r"originally|not buy|not want|not take|can wait|cannot"


def find_items(enquiry: Enquiry) -> None:
    """Fill `enquiry.items` and `enquiry.unlisted`."""
    tokens = enquiry.tokens
    mentions = enquiry.desk.index.find(tokens)
    strong = [m for m in mentions if m.is_strong and not _is_only_a_modifier(m, tokens, mentions)]
    covered = {id(token) for mention in strong for token in mention.tokens}
    enquiry.unlisted = [t for t in enquiry.asked if t.kind is Kind.NOUN and id(t) not in covered]
    if not strong:
        weak = [m for m in mentions if not m.is_strong and any(token is m.tokens[0] for token in enquiry.asked)]
        enquiry.items = _follow_up(enquiry, weak) or _by_part_of_a_name(enquiry, weak)
        for item in (item for item in enquiry.items if item.is_guess):
            _choose_by_memory(enquiry, item)
        enquiry.unlisted = [t for t in enquiry.unlisted if not any(t in item.tokens for item in enquiry.items)]
        return
    in_passing = [enquiry.desk.products[min(mention.fits)].key for mention in strong if len(mention.fits) == 1]
    enquiry.facts.mentioned = [*enquiry.facts.mentioned, *in_passing][-MOST_REMEMBERED:]
    wanted = _wanted(enquiry, strong)
    items = [
        Item(sorted(m.fits)[:MOST_CANDIDATES], amount, is_exact=m.is_exact, tokens=m.tokens + m.borrowed)
        for m, amount in zip(strong, assign_quantities(tokens, strong), strict=True)
        if m in wanted
    ]
    for item, mention in zip(items, wanted, strict=True):
        names_two_sizes = enquiry.asks(r"big .*small|small .*big|\d\S* \w+ (?:and|or|vs) \d.* (?:each|both)")
        if names_two_sizes and len(wanted) == 1:  # both of them, not only the nearer one
            kinds = [kin for token in item.tokens if (kin := enquiry.desk.index.headed_by(token))]
            item.numbers = sorted(kinds[0])[:MOST_CANDIDATES] if kinds else item.numbers
        _choose_by_adjective(enquiry, item, tokens[max(mention.start - 2, 0) : mention.end + 2])
        for size in (m for m in mentions if not m.is_strong and any(t.kind is Kind.MEASURE for t in m.tokens)):
            item.numbers = [n for n in item.numbers if n in size.fits or len(wanted) > 1] or item.numbers
        item.is_exact |= _is_whole_packs(enquiry, item)
        item.is_exact &= not (len(wanted) == 1 and _may_mean_another(enquiry, item, mention))
    # In "a service for my bicycle" the bicycle is theirs.
    theirs = [
        i
        for i, m in zip(items, wanted, strict=True)
        if len(i.numbers) > 1 and has(tokens[max(m.start - 1, 0) : m.start], "my|for")
    ]
    enquiry.items = _merged([item for item in items if item not in theirs] or items)
    for item in enquiry.items:
        _choose_by_memory(enquiry, item)
    if enquiry.facts.is_asking and len(enquiry.items) == 1 and (whole := _into_focus(enquiry, enquiry.items[0])):
        enquiry.items = whole


def wants_of(enquiry: Enquiry, items: Sequence[Item]) -> list[Want]:
    products = enquiry.desk.products
    return [
        Want(
            tuple(products[n].key for n in item.numbers),
            int(item.amount.value) if item.amount and is_quantity(item.amount) else item.quantity,
        )
        for item in items
    ]


def _is_only_a_modifier(mention: Mention, tokens: Sequence[Token], mentions: Sequence[Mention]) -> bool:
    """ "Fridge gasket" is not a fridge, nor is "getah peti sejuk"."""
    noun = next((token for token in mention.tokens if token.kind is Kind.NOUN), None)
    if noun is None:
        return False
    votes = latin_votes(noun.text.split())
    position = mention.start - 1 if votes["ms"] > votes["en"] else mention.end
    if not 0 <= position < len(tokens) or tokens[position].kind is not Kind.NOUN:
        return False
    is_listed = any(other.is_strong and other.start <= position < other.end for other in mentions)
    return not is_listed and not has(tokens[position + 1 : position + 2], "use")


def _may_mean_another(enquiry: Enquiry, item: Item, mention: Mention) -> bool:
    """A word beside it belongs to another product's name, or it is only what some other thing comes with."""
    index, before = enquiry.desk.index, enquiry.tokens[: mention.start]
    if len(item.numbers) > 1 or len(mention.tokens) > 1:
        return False
    beside = [t for t in before[-1:] + enquiry.tokens[mention.end : mention.end + 1] if t.kind is Kind.ATTRIBUTE]
    is_feature = has(before[-2:], "which have|with") and any(t.kind in (Kind.UNKNOWN, Kind.NOUN) for t in before[-5:])
    return is_feature or any(index.named_by(token) and item.numbers[0] not in index.matching(token) for token in beside)


def _wanted(enquiry: Enquiry, mentions: list[Mention]) -> list[Mention]:
    """Leave out what they have, what they decided against, and what a long story names in passing."""
    tokens = enquiry.tokens

    def within(mention: Mention, part: Sequence[Token]) -> bool:
        return any(token is mention.tokens[0] for token in part)

    def is_set_aside(mention: Mention) -> bool:
        clause = next(clause for clause in clauses(tokens) if within(mention, clause))
        before = tokens[max(mention.start - 2, 0) : mention.start]
        is_theirs = has(tokens[max(mention.start - 2, 0) : mention.end + 1], "old")
        return is_theirs or has(before, "no need") or (has(clause, _SET_ASIDE) and len(clause) < len(tokens))

    kept = [mention for mention in mentions if not is_set_aside(mention)] or mentions
    if not enquiry.is_long:
        return kept
    if asked_about := [mention for mention in kept if within(mention, enquiry.asked)]:
        return asked_about
    sentences = [s for s in split_at(tokens, Kind.STOP) if any(within(mention, s) for mention in kept)]
    chosen = [s for s in sentences if has(s, "decide|want|take|must|order|buy|bought")] or sentences[-1:]
    chosen = [s for s in chosen if has(s, "decide")] or chosen
    told = [token for sentence in chosen for token in sentence]
    decided = next((told[i:] for i, token in enumerate(told) if token.gloss == "decide"), [])
    return [m for m in kept if within(m, decided)] or [m for m in kept if within(m, told)]


def _merged(items: list[Item]) -> list[Item]:
    """ "The fan ... the DC fan" is one product, named twice."""
    kept: list[Item] = []
    for item in sorted(items, key=lambda item: len(item.numbers)):
        twin = next((other for other in kept if set(other.numbers) <= set(item.numbers)), None)
        if twin and not (twin.amount and item.amount and twin.numbers != item.numbers):
            twin.amount = twin.amount or item.amount
        else:
            kept.append(item)
    return [item for item in items if any(item is other for other in kept)]


def _is_whole_packs(enquiry: Enquiry, item: Item) -> bool:
    """ "4 kg" of something sold by the kilo is a quantity, not a size that we lack."""
    if not item.amount or len(item.numbers) > 1 or enquiry.desk.products[item.numbers[0]].warranty_months:
        return False
    index, [number] = enquiry.desk.index, item.numbers
    sizes = [t.value for t in index.names[number] + index.details[number] if t.unit == item.amount.unit and t.value]
    return item.amount.kind is Kind.MEASURE and bool(sizes) and item.amount.value % sizes[0] == 0


def _choose_by_adjective(enquiry: Enquiry, item: Item, nearby: Sequence[Token]) -> None:
    priced = sorted((p, n) for n in item.numbers if (p := enquiry.desk.products[n].price))
    if len(priced) < 2 or (enquiry.asks("big") and enquiry.asks("small")):
        return
    # "Normal" and "big" tell two products apart, but not five.
    if (has(nearby, "cheap") and not has(nearby, "which")) or (len(item.numbers) == 2 and has(nearby, "normal")):
        item.numbers = [priced[0][1]]
    elif len(item.numbers) == 2 and has(nearby, "big|small"):
        first, second = (
            {t.unit: t.value for t in reversed(enquiry.desk.index.names[n]) if t.unit} for n in item.numbers
        )
        if unit := next((unit for unit in first if unit in second and first[unit] != second[unit]), None):
            item.numbers = [item.numbers[(first[unit] > second[unit]) != has(nearby, "big")]]


def _choose_by_memory(enquiry: Enquiry, item: Item) -> None:
    desk, facts = enquiry.desk, enquiry.facts
    is_choosing = enquiry.asks(f"{cues.ADVICE}|{cues.COMPARISON}|other|which|big|small") and not enquiry.asks("my|that")
    if len(item.numbers) > 1 and item.is_exact and not is_choosing:
        latest_first = [want.keys[0] for want in reversed(facts.products)] + facts.mentioned[::-1]
        known = [desk.numbers[key] for key in latest_first if desk.numbers.get(key) in item.numbers]
        owned = enquiry.own_orders
        bought = {n for order in owned for m in desk.index.find(read(order.items)) if len(m.fits) == 1 for n in m.fits}
        if known:
            item.numbers, item.is_recalled = known[:1], True
        elif len(bought & set(item.numbers)) == 1 and enquiry.says("my|bought|warranty"):
            item.numbers = list(bought & set(item.numbers))
    keys = tuple(desk.products[number].key for number in item.numbers)
    item.quantity = next((want.quantity for want in facts.products if want.keys == keys), None)


def _into_focus(enquiry: Enquiry, answer: Item) -> list[Item]:
    """The list that we asked about, with the customer's answer in place of its unclear item."""
    items = enquiry.recalled()
    for item in items:
        item.is_recalled = False
    for item in items:
        if len(item.numbers) > 1 and (shared := [n for n in item.numbers if n in answer.numbers]):
            item.numbers, item.amount = shared, answer.amount
            return items
    return []


def _follow_up(enquiry: Enquiry, weak: Sequence[Mention]) -> list[Item]:
    """ "The 12kg one", "the cheaper one" or "2", after we spoke of washing machines."""
    index, recalled = enquiry.desk.index, enquiry.recalled()
    words = [token for token in enquiry.asked if token.terms]
    unclear = next((item for item in recalled if len(item.numbers) > 1), None)
    if unclear and enquiry.facts.is_asking and len(words) == 1:
        rank = ORDINALS.get(words[0].gloss, int(words[0].value) if words[0].kind is Kind.NUMBER else 0)
        if 0 < rank <= min(len(unclear.numbers), MOST_CHOICES):
            return _into_focus(enquiry, Item([unclear.numbers[rank - 1]]))
    if enquiry.facts.is_asking and not words and enquiry.asks("yes|ok") and recalled and not unclear:
        return [replace(item, is_recalled=False) for item in recalled]
    if not recalled or any(not index.matching(token) for token in enquiry.unlisted):
        return []
    last = (unclear or recalled[-1]).numbers[0]
    kinds = [kin for token in index.names[last] if last in (kin := index.headed_by(token))]
    family = frozenset(unclear.numbers) if unclear else frozenset().union(*kinds[-1:])
    # "Does it have a light?" is still about the same fan; "the 52 inch?" is not.
    variants = [
        mention
        for mention in weak
        if mention.fits & family
        if unclear or (last not in mention.fits and not enquiry.asks("it|this|that have|can"))
        if unclear or any(t.kind is Kind.MEASURE or index.named_by(t) & family for t in mention.tokens)
    ]
    amounts = assign_quantities(enquiry.tokens, variants)
    found = [
        Item(sorted(m.fits & family), amount, tokens=m.tokens) for m, amount in zip(variants, amounts, strict=True)
    ]
    if not found and (unclear or not enquiry.asks(cues.DELIVERY)) and len(words) <= 3:
        narrowed = Item(sorted(family))
        _choose_by_adjective(enquiry, narrowed, enquiry.asked)
        found = [narrowed] if len(narrowed.numbers) < len(family) else []
    return _into_focus(enquiry, found[0]) if len(found) == 1 and unclear else _merged(found)


def _by_part_of_a_name(enquiry: Enquiry, weak: Sequence[Mention]) -> list[Item]:
    """A word from a name may be all there is ("matcha berapa"). Unless it is the only word, we ask."""
    index = enquiry.desk.index
    if enquiry.is_long or not enquiry.is_about("price", "availability", "quotation", "product_advice", within=0.1):
        return []
    is_priced = enquiry.is_about("price") and not enquiry.unlisted
    named = [
        m
        for m in weak
        if any((t.kind in NAMING or (t.gloss in WORK and is_priced)) and index.named_by(t) for t in m.tokens)
    ]
    if not named:
        kin = [kin for token in enquiry.unlisted if (kin := index.same_kind(token))]
        return [Item(sorted(kin[0])[:MOST_CANDIDATES], is_exact=False)] if kin and enquiry.is_about("price") else []
    mention = min(named, key=lambda m: (-len(m.tokens), len(m.fits)))
    is_whole = terms_of(t for t in enquiry.asked if t.kind is Kind.NOUN) <= terms_of(mention.tokens)
    is_specific = len(mention.tokens) > 1 or mention.tokens[0].kind is not Kind.NOUN or len(mention.tokens[0].terms) > 1
    if not is_whole and not any(token.kind is Kind.NOUN for token in mention.tokens):
        return []
    [amount] = assign_quantities(enquiry.tokens, [mention])
    is_exact = (
        is_whole and is_specific and mention.is_exact and any(t.kind is not Kind.ATTRIBUTE for t in mention.tokens)
    )
    return [
        Item(sorted(mention.fits)[:MOST_CANDIDATES], amount, is_exact=is_exact, tokens=mention.tokens, is_guess=True)
    ]
