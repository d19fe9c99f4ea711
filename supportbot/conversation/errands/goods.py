"""The things that an errand is for, and how a message changes the list of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from routing.facets import NO_ROWS
from routing.labels import FIGURES
from routing.mentions import Mention, is_no_amount
from routing.tokens import Token, read
from supportbot.conversation.choosing.deciding import LIKELY, weigh
from supportbot.conversation.commands import AskOffers, AskTotal
from supportbot.conversation.desk import Desk
from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.errands.mentions import (
    ADDS,
    is_refused_amount,
    lines_alike,
    lines_for,
    lines_of,
    lines_picked,
    things_wanted,
    unmatched_in,
)
from supportbot.conversation.reading.baskets import is_well_named, loose_amounts
from supportbot.conversation.reading.likeness import Likeness
from supportbot.conversation.reading.message import Message, read_message
from supportbot.conversation.updating.facts import Facts, Pending
from supportbot.conversation.updating.lines import Amount, Line, adds, merged
from supportbot.conversation.updating.memory import wants_in

TAKEN_FOR = "their word for "  # a detail, followed by an offer's key
MAY_MEAN = "may mean "  # a detail, followed by their words
MOST_SUGGESTED = 4
WHICH_LINE = "which line"  # a detail: they gave a quantity, and we cannot tell of what
_SWAPS = re.compile(r"\b(?:instead|meant?|change|switch|swap|actually|tukar|ganti|maksud|silap|salah)\b|改|换|错")
_REMOVES = re.compile(
    r"\b(?:remove|cancel|drop|delete|take out|minus|skip|no more|nvm|never ?mind|forget|"
    r"buang|batal(?:kan)?|keluarkan|(?:tak|x) ?jadi)\b|取消|去掉|删|不要"
)
_SETS = re.compile(
    r"\b(?:make (?:it|that|the)|change (?:\w+ ){0,3}to|jadi(?:kan)?|(?:up|down) to)\b|改成|改为|加到|减到"
)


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


def take_goods(heard: Heard, pending: Pending) -> bool:
    """A first list, or a change to one."""
    desk, message = heard.visit.desk, heard.goods
    old = lines_of(pending.wants, desk)
    pending.details.pop(WHICH_LINE, None)
    if pending.asked == "goods" and (picked := lines_picked(heard, old)):
        pending.wants = wants_in(picked, desk.catalogue)
        return True
    is_only_a_count = len(old) == 1 and not message.request.things and not (pending.asked or pending.read_back)
    unmatched = [] if is_only_a_count else list(unmatched_in(message))
    lines = _edited(heard, pending, old) if old else _first_list(heard, pending)
    if lines is None and not unmatched:
        return WHICH_LINE in pending.details
    pending.details |= _guesses(message)
    pending.unmatched = list(dict.fromkeys([*(pending.unmatched if old else ()), *unmatched]))
    _note_likely(heard, pending, unmatched)
    pending.wants = wants_in(merged(_with_likely(desk, pending, old if lines is None else lines)), desk.catalogue)
    return True


def _note_likely(heard: Heard, pending: Pending, unmatched: Sequence[str]) -> None:
    """The offer that the encoder finds nearest to each is only suggested, and stays out until they name it."""
    for words in unmatched[:MOST_SUGGESTED]:
        for row in Likeness(read_message(heard.visit, words, Facts())).closest(1):
            pending.details[MAY_MEAN + words] = heard.visit.desk.catalogue.offers[row].key


def _with_likely(desk: Desk, pending: Pending, lines: Sequence[Line]) -> list[Line]:
    """A suggested offer that they have now named takes the place of their first words for it, and their count."""
    lines, known = list(lines), {key for want in pending.wants for key in want.keys}
    for words in list(pending.unmatched) if pending.wants else ():
        key = pending.details.get(MAY_MEAN + words, "")
        for position, line in enumerate(lines):
            if key not in known and line.rows == {desk.catalogue.numbers.get(key)}:
                count = next((token for token in read(words) if token.kind in FIGURES), None)
                lines[position] = Line(line.rows, line.amount or Amount.of(count))
                pending.unmatched.remove(words)
    return lines


def _guesses(message: Message) -> dict[str, str]:
    """Their words for each offer that only a dictionary's second meaning leads to. The read-back points these out."""
    guessed = [thing for thing in things_wanted(message) if all(word.is_guess for word in thing.words)]
    return {
        TAKEN_FOR + message.desk.catalogue.offers[min(thing.rows)].key: message.tokens[thing.words[0].start].spelling
        for thing in guessed
        if len(thing.rows) == 1
    }


def _first_list(heard: Heard, pending: Pending) -> list[Line] | None:
    if not (lines := lines_for(heard, [t for t in things_wanted(heard.goods) if not _is_removed(heard.goods, t)], ())):
        return (lines_alike(heard) or None) if pending.asked == "goods" else None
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
    wanted = [thing for thing in things_wanted(message) if thing not in removed]
    if heard.is_yes and not any(is_well_named(message, thing) for thing in wanted):
        return None
    gone = [line for line in old if any(_is_named_by(line, thing, old) for thing in removed)]
    lines = [line for line in old if line not in gone]
    unwanted = NO_ROWS.union(*(line.rows for line in gone))
    for new in lines_for(heard, wanted, old):
        lines = _with_line(heard, lines, Line(new.rows - unwanted or new.rows, new.amount), gone)
    figures = (
        [] if any(unmatched_in(message)) and pending.read_back else message.request.amounts or _bare_figures(message)
    )
    amounts = [
        token for token in figures if not is_refused_amount(message, token)
    ]  # "add 2 of what we lack" counts nothing
    if amounts and not any(thing.amount for thing in wanted):
        return _with_amount(heard, pending, lines, amounts[-1], wanted)
    uncounted = [line for line in lines if line in old and not line.amount]
    if amounts and len(uncounted) == 1:  # "5 packs, and 2 of the other"
        return [Line(line.rows, Amount.of(amounts[0])) if line is uncounted[0] else line for line in lines]
    return lines if gone or wanted else None


def _is_removed(message: Message, thing: Mention) -> bool:
    return bool(_REMOVES.search(" ".join(token.spelling for token in message.part(thing.part))))


def _is_named_by(line: Line, thing: Mention, lines: Sequence[Line]) -> bool:
    """A word that fits several of their lines removes none."""
    return bool(line.rows & thing.rows) and sum(bool(each.rows & thing.rows) for each in lines) == 1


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
    return (adds(heard.goods.request) or bool(ADDS.search(heard.rest))) and not _SETS.search(heard.rest)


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
