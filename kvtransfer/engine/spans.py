"""Tokens that go through the layers together: where each is kept, its position, and what it may look at."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import pad

HIDDEN = -1e30  # in a mask; the kernels are compiled for finite numbers only
FEW_QUERIES, LARGEST_GROUP = 4, 64  # as in attention.c


@dataclass(frozen=True)
class Rotation:
    """Rotary positions for a run of tokens."""

    cos: Tensor  # [tokens, 1, head_dim]
    sin: Tensor  # likewise, with the first half negated

    def apply(self, heads: Tensor) -> Tensor:
        return torch.addcmul(heads * self.cos, heads.roll(heads.shape[-1] // 2, -1), self.sin)

    def undo(self, heads: Tensor) -> Tensor:
        scale = self.cos**2 + self.sin**2  # not 1 where a long-context scheme such as YaRN scales the angles
        return Rotation(self.cos / scale, -self.sin / scale).apply(heads)


@dataclass(frozen=True)
class Blur:
    """Slots whose keys and values are only estimates, and how much less each head should look at them."""

    slots: Tensor  # [leading slots]: 1 where it is an estimate, and 0 elsewhere
    dimming: Tensor  # [layers, heads]: taken from those slots' attention scores


@dataclass(frozen=True)
class Span:
    slots: Tensor  # where each is kept in the cache
    rotation: Rotation
    mask: Tensor  # [tokens, slots up to the last one]: 0 where a token may look, and HIDDEN elsewhere
    blur: Blur | None = None  # over as many slots as the mask

    def last(self, count: int) -> "Span":
        if count == len(self.slots):
            return self
        rotation = Rotation(self.rotation.cos[-count:], self.rotation.sin[-count:])
        return Span(self.slots[-count:], rotation, self.mask[-count:], self.blur)

    def unrotated(self) -> "Span":
        still = Rotation(torch.ones_like(self.rotation.cos), torch.zeros_like(self.rotation.sin))
        return replace(self, rotation=still)

    def blurred(self, blur: Blur | None) -> "Span":
        if blur is None:
            return self
        slots = pad(blur.slots, (0, self.mask.shape[1] - len(blur.slots)))
        return replace(self, blur=Blur(slots.to(self.mask), blur.dimming.to(self.mask)))

    def mask_for(self, layer: int) -> Tensor:
        """[heads or 1, tokens, slots], with the dimming."""
        return self.mask[None] - self.blur.dimming[layer, :, None, None] * self.blur.slots if self.blur else self.mask[None]

    @cached_property
    def mask_by_slot(self) -> Tensor:
        """As attention.c reads it. A few tokens are taken singly, and more in whole groups."""
        spare = -len(self.slots) % LARGEST_GROUP if len(self.slots) > FEW_QUERIES else 0
        return pad(self.mask.T, (0, spare), value=HIDDEN).contiguous()
