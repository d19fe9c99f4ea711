"""Content space: keys with their rotary position taken out, and heads laid side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from kvtransfer.cache import KVCache
from kvtransfer.model import LanguageModel


@dataclass(frozen=True)
class Content:
    """A run of tokens as one model remembers it. Keys and values are [tokens, heads × head_dim] for each layer."""

    token_ids: Sequence[int]
    keys: Sequence[Tensor]
    values: Sequence[Tensor]
    states: dict[int, Tensor]


def _quarter_turn(keys: Tensor) -> Tensor:
    first, second = keys.chunk(2, dim=-1)
    return torch.cat([-second, first], dim=-1)


def _join_heads(tensor: Tensor) -> Tensor:
    return tensor.transpose(0, 1).flatten(1)


def extract(model: LanguageModel, cache: KVCache, start: int) -> Content:
    """What the cache holds from position `start` on."""
    cos, sin = model.rotary_angles(start, len(cache))
    scale = cos**2 + sin**2  # not 1 where a long-context scheme such as YaRN scales the angles
    layers = range(model.geometry.layers)
    rotated = (cache.keys(layer)[:, start:] for layer in layers)
    return Content(
        token_ids=cache.token_ids[start:],
        keys=[_join_heads((keys * cos - _quarter_turn(keys) * sin) / scale) for keys in rotated],
        values=[_join_heads(cache.values(layer)[:, start:]) for layer in layers],
        states={layer: states[start:] for layer, states in cache.states.items()},
    )


def inject(model: LanguageModel, cache: KVCache, content: Content) -> None:
    """Append content to the cache, rotated to the positions where it lands."""
    cos, sin = model.rotary_angles(len(cache), len(cache) + len(content.token_ids))

    def split_heads(tensor: Tensor) -> Tensor:
        return torch.unflatten(tensor, 1, (model.geometry.kv_heads, -1)).transpose(0, 1)

    layers = []
    for keys, values in zip(map(split_heads, content.keys), map(split_heads, content.values), strict=True):
        layers.append((keys * cos + _quarter_turn(keys) * sin, values))
    cache.inject(content.token_ids, layers)
