"""The test shop with every errand switched on, and short ways to get one recorded."""

from supportbot import clock
from supportbot.connections.sending import PART_GAP
from tests import people
from tests.errands import turn_on
from tests.outreach import template
from tests.shops import CUSTOMER

BOOKING = "book water heater installation {}"
ORDER = "I want to order {} hammers, self collect"
TEMPLATES = [
    template("reminder", "Hello {{name}}, {{what}} is on {{when}}."),
    template("update", "News from {{shop}}: {{message}}"),
]


def open_for_everything(counter):
    people.add_accounts(counter)
    people.add_staff(counter)
    on = {"enabled": True}
    reminders = on | {"templates": TEMPLATES}
    turn_on(counter, booking={}, orders=on, quotations=on, approvals=on, reminders=reminders, payment=on)
    return counter


def agree(counter, *texts, sender=CUSTOMER, **fields):
    """Returns the reply to the yes."""
    for text in texts:
        counter.ask(text, sender=sender, **fields)
    reply = counter.ask("yes", sender=sender, **fields)
    with clock.fixed_at(clock.now() + PART_GAP):  # when a file follows it
        counter.send()
    return reply
