"""Who answers, as pure functions that give their reasons."""

from collections.abc import Collection, Sequence
from enum import StrEnum


class Tier(StrEnum):
    LOOKUP = "lookup"
    SMALL = "small"
    LARGE = "large"
    HUMAN = "human"


SURE_MARGIN = 0.02  # between the two best options, once the small model's opinion is added


def available_tier(wanted: Tier, models: Collection[Tier]) -> Tier:
    """The lowest tier at or above the wanted one whose model is switched on."""
    order = list(Tier)
    return next(tier for tier in order[order.index(wanted) :] if tier in (*models, Tier.LOOKUP, Tier.HUMAN))


def is_sure(scores: Sequence[float]) -> bool:
    ranked = sorted(scores, reverse=True)
    return len(ranked) < 2 or ranked[0] - ranked[1] >= SURE_MARGIN
