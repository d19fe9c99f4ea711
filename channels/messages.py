"""What every channel has in common."""

import re
from dataclasses import dataclass
from typing import Literal, Protocol

TRIAL_CHANNEL = "trial"  # the dashboard's try-it page


@dataclass(frozen=True)
class Inbound:
    channel: str
    provider_id: str
    address: str  # where replies go, exactly as the provider gave it
    identities: tuple[tuple[str, str], ...]  # (kind, value) pairs that the provider vouches for
    text: str
    name: str = ""
    attachments: tuple[dict[str, str], ...] = ()
    needs_reply: bool = True


class DeliveryError(Exception):
    """`outcome` tells the caller what to do: try again, give up, or find out before sending again."""

    def __init__(self, reason: str, outcome: Literal["retry", "failed", "unknown"]) -> None:
        super().__init__(reason)
        self.outcome = outcome


class Sender(Protocol):
    def send(self, address: str, text: str) -> str:
        """Return the provider's message id, or raise DeliveryError."""


def split_text(text: str, limit: int) -> list[str]:
    """Parts of at most `limit` UTF-16 units, cut at the last line end, sentence end or space that fits."""
    parts = []
    while len(head := text[: limit + 1].encode("utf-16-le")) > 2 * limit:
        fits = head[: 2 * limit].decode("utf-16-le", errors="ignore")
        cuts = ([match.end() for match in re.finditer(mark, fits)] for mark in ("\n", r"[.!?] |[。！？]", r"[ ，]"))
        cut = next((ends[-1] for ends in cuts if ends and ends[-1] > limit // 4), len(fits))
        parts.append(text[:cut])
        text = text[cut:]
    return [part.strip() for part in (*parts, text) if part.strip()]
