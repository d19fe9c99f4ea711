"""The encoder's guess at a product that the vocabulary does not know. Good enough to ask about, never to quote."""

from collections.abc import Sequence

import numpy as np

from routing.encoding import Encoder

MOST_NAMES = 3_000  # encoding more would hold up the first answer for minutes
CLOSE = 0.6
MOST_GUESSES = 3


class SimilarNames:
    def __init__(self, names: Sequence[str], encoder: Encoder | None) -> None:
        self._encoder = encoder
        self._vectors = encoder.encode(names) if encoder and 0 < len(names) <= MOST_NAMES else None

    def closest(self, words: str) -> list[int]:
        if self._encoder is None or self._vectors is None or not words:
            return []
        similarity = self._vectors @ self._encoder.encode([words])[0]
        return [int(number) for number in np.argsort(-similarity)[:MOST_GUESSES] if similarity[number] >= CLOSE]
