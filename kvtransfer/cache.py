"""A model's memory of a token sequence. The only module that touches the cache API of transformers."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers.cache_utils import Cache, DynamicLayer

SPARE_TOKENS = 256


class _GrowingLayer(DynamicLayer):
    """Appends in place. The stock layer copies the whole history for every decoded token."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.length = 0
        self.store = torch.empty(2, 1, 0, 0, 0)  # [keys and values, batch, heads, capacity, head_dim]

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        _, heads, count, head_dim = key_states.shape
        start, end = self.length, self.length + count
        if end > self.store.shape[3]:
            larger = key_states.new_empty(2, 1, heads, end + SPARE_TOKENS, head_dim)
            if start:
                larger[..., :start, :] = self.store[..., :start, :]
            self.store = larger
        self.store[0, ..., start:end, :] = key_states
        self.store[1, ..., start:end, :] = value_states
        self.length = end
        self.is_initialized = True
        return self.store[0, ..., :end, :], self.store[1, ..., :end, :]

    def get_seq_length(self) -> int:
        return self.length


class KVCache:
    """Token ids with their keys and values, and the residual states of any layers that a mapper asked for."""

    def __init__(self, layer_count: int, state_layers: Sequence[int] = ()) -> None:
        self.token_ids: list[int] = []
        self.states: dict[int, Tensor] = {layer: torch.empty(0) for layer in state_layers}  # [tokens, hidden]
        self._layers = [_GrowingLayer() for _ in range(layer_count)]

    def __len__(self) -> int:
        return len(self.token_ids)

    @property
    def byte_size(self) -> int:
        return sum(layer.store.nbytes for layer in self._layers) + sum(s.nbytes for s in self.states.values())

    def keys(self, layer: int) -> Tensor:
        """Rotated keys, [heads, tokens, head_dim]."""
        return self._layers[layer].store[0, 0, :, : len(self)]

    def values(self, layer: int) -> Tensor:
        return self._layers[layer].store[1, 0, :, : len(self)]

    def shared_length(self, token_ids: Sequence[int]) -> int:
        """How many leading tokens this cache holds of `token_ids`."""
        pairs = enumerate(zip(self.token_ids, token_ids, strict=False))
        return next((i for i, (held, wanted) in pairs if held != wanted), min(len(self), len(token_ids)))

    def crop(self, length: int) -> None:
        del self.token_ids[length:]
        for layer in self._layers:
            layer.length = len(self)
        self.states = {layer: states[: len(self)] for layer, states in self.states.items()}

    @torch.no_grad()
    def inject(self, token_ids: Sequence[int], layers: Sequence[tuple[Tensor, Tensor]]) -> None:
        """Append keys and values that were computed elsewhere, each [heads, tokens, head_dim]."""
        for layer, (keys, values) in zip(self._layers, layers, strict=True):
            layer.update(keys[None], values[None])
        self.token_ids.extend(token_ids)

    def copy(self) -> "KVCache":
        twin = KVCache(len(self._layers))
        if self.token_ids:
            twin.inject(self.token_ids, [(self.keys(i), self.values(i)) for i in range(len(self._layers))])
        twin.states = dict(self.states)
        return twin

    @torch.no_grad()
    def read(self, decoder: nn.Module, token_ids: Sequence[int]) -> Tensor:
        """Run the decoder over new tokens and keep what it computed. Returns its output, [tokens, hidden]."""
        try:
            output = decoder(
                input_ids=torch.tensor([list(token_ids)], device=next(decoder.parameters()).device),
                cache=Cache(layers=list(self._layers)),
                use_cache=True,
                output_hidden_states=bool(self.states),
            )
        except BaseException:
            self.crop(len(self))  # an interrupted pass leaves the early layers longer than the late ones
            raise
        for layer, held in self.states.items():
            new = output.hidden_states[layer][0]
            self.states[layer] = torch.cat([held.to(new), new])
        self.token_ids.extend(token_ids)
        hidden: Tensor = output.last_hidden_state[0]
        return hidden
