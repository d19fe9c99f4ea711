"""Who answers, as pure functions that give their reasons."""

from collections.abc import Sequence
from enum import StrEnum


class Tier(StrEnum):
    LOOKUP = "lookup"
    SMALL = "small"
    LARGE = "large"
    HUMAN = "human"


SURE_MARGIN = 0.02  # between the two best options, once the small model's opinion is added


def is_sure(scores: Sequence[float]) -> bool:
    ranked = sorted(scores, reverse=True)
    return len(ranked) < 2 or ranked[0] - ranked[1] >= SURE_MARGIN
