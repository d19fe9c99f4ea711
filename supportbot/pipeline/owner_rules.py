"""The owner's rules for each topic, applied to what the bot would have sent."""

from routing.lexicon import Kind
from routing.tokens import read
from supportbot.conversation.wording.drafts import Draft
from supportbot.preferences import NEEDS_APPROVAL, Mode, Preferences
from supportbot.translation import N_

REASONS = {Mode.DRAFT: NEEDS_APPROVAL, Mode.PERSON: N_("the owner's rule for this topic")}


def rule_for(preferences: Preferences, topic: str, draft: Draft) -> tuple[Mode, str]:
    """The strictest rule that applies, and its topic. A reply that states an amount is about prices too."""
    if draft.outcome == "silent" or not any(mode != Mode.AUTOMATIC for mode in preferences.modes.values()):
        return Mode.AUTOMATIC, topic
    topics = [topic, *(["price"] if any(token.kind is Kind.MONEY for token in read(draft.text)) else [])]
    rules = [(preferences.modes.get(each, Mode.AUTOMATIC), each) for each in topics]
    return max(rules, key=lambda rule: list(Mode).index(rule[0]))
