"""The owner's rules for each topic, applied to what the bot would have sent."""

from routing.amounts import may_state_money
from supportbot.conversation.commands import AskPolicy
from supportbot.conversation.wording.drafts import Draft
from supportbot.preferences import NEEDS_APPROVAL, Mode, Preferences
from supportbot.translation import N_

REASONS = {Mode.DRAFT: NEEDS_APPROVAL, Mode.PERSON: N_("the owner's rule for this topic")}


def rule_for(preferences: Preferences, topic: str, draft: Draft) -> tuple[Mode, str]:
    """The strictest rule that applies, and its topic. A reply that states an amount is about prices too."""
    if draft.outcome == "silent" or not any(mode != Mode.AUTOMATIC for mode in preferences.modes.values()):
        return Mode.AUTOMATIC, topic
    # The bot always writes an amount with its currency, and the owner's own sentences often have none.
    states_an_amount = may_state_money(draft.text, is_prose=AskPolicy.__name__ in draft.commands)
    topics = [topic, *(["price"] if states_an_amount else [])]
    rules = [(preferences.modes.get(each, Mode.AUTOMATIC), each) for each in topics]
    return max(rules, key=lambda rule: list(Mode).index(rule[0]))
