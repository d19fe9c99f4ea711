"""The things that an errand is for, and how a message changes the list of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from routing.facets import NO_ROWS
from routing.labels import FIGURES
from routing.lexicon import Kind
from routing.mentions import JOINERS, Mention, is_no_amount
from routing.tokens import COUNTERS, NAMING, Token, has
from supportbot.conversation.choosing.deciding import LIKELY, weigh
from supportbot.conversation.commands import AskOffers, AskTotal
from supportbot.conversation.desk import Desk
from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.reading.baskets import is_well_named, loose_amounts
from supportbot.conversation.reading.likeness import Likeness
from supportbot.conversation.reading.message import Message
from supportbot.conversation.updating.facts import Facts, Pending, Want
from supportbot.conversation.updating.lines import MOST_CHOICES, Amount, Line, State, adds, lines_named, merged
from supportbot.conversation.updating.memory import state_of, wants_in

WHICH_LINE = "which line"  # a detail: they gave a quantity, and we cannot tell of what
SUGGESTED = 3  # offers
LONGEST_QUOTED = 60  # characters of their own words
_OF_AMOUNTS = ("", *COUNTERS, "kg", "ton", "m")
_NO_NAMES = ("order", "buy", "extra", "delivery")
_SWAPS = re.compile(r"\b(?:instead|meant?|change|switch|swap|actually|tukar|ganti|maksud|silap|salah)\b|改|换|错")
_REMOVES = re.compile(
    r"\b(?:remove|cancel|drop|delete|take out|minus|skip|no more|"
    r"buang|batal(?:kan)?|keluarkan|(?:tak|x) ?jadi)\b|取消|去掉|删|不要"
)
_SETS = re.compile(
    r"\b(?:make (?:it|that|the)|change (?:\w+ ){0,3}to|jadi(?:kan)?|(?:up|down) to)\b|改成|改为|加到|减到"
)
_ADDS = re.compile(r"\b(?:add|also|plus|too|tambah|lagi|sekali|juga)\b|加|还要|再")


def lines_of(wants: Sequence[Want], desk: Desk) -> list[Line]:
    return list(state_of(Facts(focus=list(wants)), desk.catalogue).lines)


def quoted_words(tokens: Sequence[Token]) -> str:
    """Their words for a thing, to be said back. A price among them is left out, since it is not ours."""
    kept = [token.spelling for token in tokens if token.terms and token.kind is not Kind.MONEY]
    return " ".join(kept)[:LONGEST_QUOTED]


def _wanted(message: Message) -> list[Mention]:
    """Not what they mention in passing, beside things that they count."""
    things = [thing for thing in message.request.things if not thing.is_refused]
    if any(thing.amount for thing in things):
        return [thing for thing in things if thing.amount or thing.follows_joiner or is_well_named(message, thing)]
    return things


def _named(heard: Heard, things: Sequence[Mention], old: Sequence[Line]) -> list[Line]:
    message = heard.goods
    state = State(tuple(old), message.before.earlier, message.before.clues)
    lines = lines_named(state, message.request, things, message.desk.catalogue) if things else []
    return lines or [Line(thing.rows, Amount.of(thing.amount)) for thing in things]


def _judged(heard: Heard, lines: Sequence[Line]) -> tuple[list[Line], AskTotal | None]:
    """The judge may settle a line that the words leave open, but it never adds or drops one."""
    weighed = [each.command for each in weigh(heard.goods, heard.facts)[0] if each.chance >= LIKELY]
    for command in weighed:
        if isinstance(command, AskOffers | AskTotal) and len(command.lines) == len(lines):
            pairs = list(zip(lines, command.lines, strict=True))
            if all(theirs.rows <= ours.rows for ours, theirs in pairs):
                total = command if isinstance(command, AskTotal) else None
                return [Line(theirs.rows, ours.amount or theirs.amount) for ours, theirs in pairs], total
    return list(lines), None


def _picked(heard: Heard, old: list[Line]) -> list[Line] | None:
    """An answer to "which of these?", by its number or as "the big one"."""
    unclear = next((line for line in old if len(line.rows) > 1), None)
    choices = sorted(unclear.rows)[:MOST_CHOICES] if unclear else []
    place, message = heard.place_in_list, heard.goods
    if not place and not message.request.things and message.says("big|small|cheap"):
        offers = heard.visit.desk.catalogue.offers
        by_price = sorted(choices, key=lambda row: offers[row].price.amount or 0)
        place = choices.index(by_price[-1 if message.says("big") else 0]) + 1 if choices else None
    if not place or place > len(choices):
        return None
    return [Line(frozenset([choices[place - 1]]), line.amount) if line is unclear else line for line in old]


def _alike(heard: Heard) -> list[Line]:
    """The offers that the encoder finds nearest, to choose among, where their words do not name one of ours."""
    message = heard.goods
    has_a_name = bool(message.request.qualifiers) or any(
        message.tokens[n].kind in NAMING for n in message.request.unread
    )
    rows = Likeness(message).closest(SUGGESTED) if has_a_name else []
    return [Line(frozenset(rows))] if len(rows) > 1 else []


def take_services(heard: Heard, pending: Pending) -> bool:
    """What they name narrows the service, is added to it with "also", or else takes its place."""
    old = lines_of(pending.wants, heard.visit.desk)
    if not (lines := (_picked(heard, old) if pending.asked == "service" else None) or _services(heard, pending, old)):
        return False
    pending.wants = wants_in(lines, heard.visit.desk.catalogue)
    return True


def _services(heard: Heard, pending: Pending, old: list[Line]) -> list[Line]:
    message, is_under_way = heard.goods, bool(pending.asked or pending.read_back)
    things = [thing for thing in message.request.things if not thing.is_refused]
    well_named = [thing for thing in things if is_well_named(message, thing)]
    is_a_list = any(thing.follows_joiner for thing in things[1:])
    if not well_named and (
        (heard.is_yes and is_under_way) or (old and pending.asked != "service" and len(message.request.unread) > 1)
    ):
        return []
    if not well_named and not old and (len(things) != 1 or len(things[0].rows) > 1) and (alike := _alike(heard)):
        return alike
    named = _named(heard, things if is_a_list else well_named or things, old)
    if is_under_way and named and all(any(line.rows & new.rows for line in old) for new in named):
        return [_narrowed(line, named) for line in old]
    return [*old, *named] if named and is_under_way and _ADDS.search(heard.rest) else named


def _narrowed(line: Line, named: Sequence[Line]) -> Line:
    new = next((new for new in named if new.rows & line.rows), line)
    return Line(line.rows & new.rows, new.amount or line.amount)


def take_goods(heard: Heard, pending: Pending) -> bool:
    """A first list, or a change to one."""
    desk, message = heard.visit.desk, heard.goods
    old = lines_of(pending.wants, desk)
    pending.details.pop(WHICH_LINE, None)
    if pending.asked == "goods" and (picked := _picked(heard, old)):
        pending.wants = wants_in(picked, desk.catalogue)
        return True
    unmatched = list(_unmatched(message))
    lines = _edited(heard, pending, old) if old else _first_list(heard, pending)
    if lines is None and not unmatched:
        return WHICH_LINE in pending.details
    pending.unmatched = list(dict.fromkeys([*(pending.unmatched if old else ()), *unmatched]))
    pending.wants = wants_in(merged(old if lines is None else lines), desk.catalogue)
    return True


def _first_list(heard: Heard, pending: Pending) -> list[Line] | None:
    if not (lines := _named(heard, _wanted(heard.goods), ())):
        return (_alike(heard) or None) if pending.asked == "goods" else None
    lines, total = _judged(heard, lines)
    pending.extras = {extra.charge.key: extra.count for extra in total.extras} if total else {}
    loose = loose_amounts(heard.goods)
    if len(loose) == 1 and (len(lines) == 1 or heard.goods.says("each")):
        return [replace(line, amount=line.amount or Amount.of(loose[0])) for line in lines]
    return lines


def _edited(heard: Heard, pending: Pending, old: list[Line]) -> list[Line] | None:
    """None if the message changes nothing."""
    message = heard.goods
    things = message.request.things
    removed = [thing for thing in things if thing.is_refused or _is_removed(message, thing)]
    wanted = [thing for thing in _wanted(message) if thing not in removed]
    if heard.is_yes and not any(is_well_named(message, thing) for thing in wanted):
        return None
    gone = [line for line in old if any(_is_named_by(line, thing, old) for thing in removed)]
    lines = [line for line in old if line not in gone]
    unwanted = NO_ROWS.union(*(line.rows for line in gone))
    for new in _named(heard, wanted, old):
        lines = _with_line(heard, lines, Line(new.rows - unwanted or new.rows, new.amount), gone)
    amounts = [token for token in message.request.amounts or _bare_figures(message) if not _is_refused(message, token)]
    if amounts and not any(thing.amount for thing in wanted):
        return _with_amount(heard, pending, lines, amounts[-1], wanted)
    return lines if gone or wanted else None


def _is_removed(message: Message, thing: Mention) -> bool:
    return bool(_REMOVES.search(" ".join(token.spelling for token in message.part(thing.part))))


def _is_named_by(line: Line, thing: Mention, lines: Sequence[Line]) -> bool:
    """A word that fits several of their lines removes none."""
    return bool(line.rows & thing.rows) and sum(bool(each.rows & thing.rows) for each in lines) == 1


def _is_refused(message: Message, amount: Token) -> bool:
    """The 5 of "not 5, make it 8"."""
    position = next(n for n, token in enumerate(message.tokens) if token is amount)
    return has(message.tokens[max(position - 1, 0) : position], "not|originally|from")


def _bare_figures(message: Message) -> list[Token]:
    """In a short message that names nothing else."""
    tokens, in_names = (
        message.tokens,
        {n for t in message.request.things for w in t.words for n in range(w.start, w.end)},
    )
    figures = [
        t for n, t in enumerate(tokens) if t.kind in FIGURES and n not in in_names and not is_no_amount(tokens, n)
    ]
    return figures if len(message.telling) <= len(figures) + 2 and not message.request.things else []


def _is_more(heard: Heard) -> bool:
    """ "Make it five, the spare also" gives a new count, and adds nothing."""
    return (adds(heard.goods.request) or bool(_ADDS.search(heard.rest))) and not _SETS.search(heard.rest)


def _with_line(heard: Heard, lines: list[Line], new: Line, gone: Sequence[Line]) -> list[Line]:
    same = [line for line in lines if line.rows & new.rows]
    is_more = _is_more(heard)
    if len(same) == 1 and is_more and new.amount and same[0].rows <= new.rows:
        return [*lines, Line(same[0].rows, new.amount)]
    if len(same) == 1 and not (is_more and len(new.rows) > 1):
        return [Line(line.rows & new.rows, new.amount or line.amount) if line is same[0] else line for line in lines]
    if gone:
        return [*lines, Line(new.rows, new.amount or gone[0].amount)]
    unclear = next((line for line in lines if len(line.rows) > 1), None)
    if unclear and not is_more and len(heard.goods.request.things) == 1:  # it was none of those that we listed
        return [Line(new.rows, new.amount or line.amount) if line is unclear else line for line in lines]
    swapped = _most_like(heard.visit.desk, lines, new) if _SWAPS.search(heard.rest) and not is_more else None
    if swapped:
        return [Line(new.rows, new.amount or line.amount) if line is swapped else line for line in lines]
    return [*lines, new]


def _most_like(desk: Desk, lines: Sequence[Line], new: Line) -> Line | None:
    def terms(line: Line) -> set[str]:
        return {term for label in desk.catalogue.index.labels[min(line.rows)] for term in label.terms}

    best = max(lines, key=lambda line: len(terms(line) & terms(new)), default=None)
    return best if best and (len(lines) == 1 or terms(best) & terms(new)) else None


def _with_amount(
    heard: Heard, pending: Pending, lines: list[Line], token: Token, named: Sequence[Mention]
) -> list[Line] | None:
    """A quantity that stands apart goes to the line that we asked about, that they named, or that has its unit."""
    asked = heard.visit.desk.catalogue.numbers.get(pending.asked.removeprefix("count of "))
    ways = (
        [line for line in lines if asked in line.rows],
        [line for line in lines if any(line.rows & thing.rows for thing in named)],
        lines,
        [line for line in lines if line.amount and line.amount.unit == token.unit],
        [line for line in lines if not line.amount],
    )
    if (taker := next((fitting[0] for fitting in ways if len(fitting) == 1), None)) is None:
        pending.details[WHICH_LINE] = "yes"
        return lines
    keeps_unit = taker.amount and not token.unit and asked not in taker.rows
    amount = Amount(token.value, taker.amount.unit if taker.amount and keeps_unit else token.unit)
    if _is_more(heard):
        return [*lines, Line(taker.rows, amount)]
    return [Line(line.rows, amount) if line is taker else line for line in lines]


def _unmatched(message: Message) -> Iterator[str]:
    """The parts of a list that count something, or follow an "and", and name nothing of ours."""
    tokens = message.tokens
    named = {word.start for thing in message.request.things for word in thing.words}
    used = {id(thing.amount) for thing in message.request.things}
    breaks = [n for n, token in enumerate(tokens) if token.kind is Kind.STOP or token.gloss in (*JOINERS, ",")]
    for start, end in zip([0, *breaks], [*breaks, len(tokens)], strict=True):
        said = (tokens[n] for n in range(start, end) if not is_no_amount(tokens, n))
        part = [token for token in takewhile(_is_of_goods, said) if token.gloss not in _NO_NAMES]
        is_counted = any(
            token.kind in FIGURES and token.unit in _OF_AMOUNTS and id(token) not in used for token in part
        )
        follows_a_thing = bool(named) and start in breaks and tokens[start].gloss in JOINERS
        is_joined = follows_a_thing and not has(part, "i|my|you|please|can")
        is_a_thing = any(token.kind in (*NAMING, Kind.CODE) for token in part)
        if named.isdisjoint(range(start, end)) and is_a_thing and (is_counted or is_joined):
            yield quoted_words(part)


def _is_of_goods(token: Token) -> bool:
    return token.kind is not Kind.PLACE and token.gloss not in ("pickup", "pay")
