"""Notes on the ticket what a message has said, and what its reply was about."""

from collections.abc import Sequence

from routing.requests import Ask
from supportbot.conversation.commands import AskOffers, AskPolicy, AskRecord, AskTotal, Command
from supportbot.conversation.desk import Desk
from supportbot.conversation.updating.facts import Facts
from supportbot.conversation.updating.lines import Line
from supportbot.conversation.updating.memory import wants_in


def note_lines(facts: Facts, lines: Sequence[Line], desk: Desk) -> None:
    if lines:
        facts.attend_to(wants_in(lines, desk.catalogue))


def note_commands(facts: Facts, commands: Sequence[Command], desk: Desk) -> None:
    facts.last_commands = [type(command).__name__ for command in commands]
    facts.last_passages = [desk.knowledge.passages[c.passage].key for c in commands if isinstance(c, AskPolicy)]
    facts.asks = []
    for command in commands:
        if isinstance(command, AskOffers):
            facts.asks = sorted(command.asks or {Ask.PRICE})
        elif isinstance(command, AskTotal):
            facts.asks = sorted(command.asks - {Ask.DURATION} | {Ask.TOTAL})
            facts.quoted = [desk.catalogue.offers[min(line.rows)].key for line in command.lines if len(line.rows) == 1]
            facts.extras = {extra.charge.key: extra.count for extra in command.extras}
            facts.add_ons = [extra.charge.name for extra in command.extras]
        elif isinstance(command, AskRecord):
            facts.orders = [record.number for record in command.records]
