"""The map in use. The target runs its first layers itself; the rest come from residual states, through a bottleneck.

The target's own states know each word, and the source's know what the words mean there. The previous token's states
are read too, because heads that copy find their place by the token before.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from kvtransfer.cache import KVCache
from kvtransfer.engine.decoder import Geometry
from kvtransfer.engine.linear import linear_of
from kvtransfer.maps.content import ContentView
from kvtransfer.maps.fitted import Fitted
from kvtransfer.model import LanguageModel
from kvtransfer.recording import normalised

METHOD = "states"
SOURCE_DEPTHS = (0.25, 0.44, 0.63, 0.82, 0.97)


@dataclass(frozen=True)
class Layout:
    own_layers: int
    source_layers: Sequence[int]
    previous_layer: int  # of the source, read for the token before

    @classmethod
    def of(cls, source: Geometry, target: Geometry) -> "Layout":
        layers = [int(depth * source.layers) for depth in SOURCE_DEPTHS]
        return cls(max(target.layers // 6, 1), sorted(set(layers)), layers[1])


class StateMapper:
    rereads_focus = True

    def __init__(self, fitted: Fitted, source: LanguageModel, target: LanguageModel) -> None:
        tensors, engine = fitted.tensors, target.engine
        self.source, self.target = source, target
        self._layout = layout = Layout(**fitted.layout)
        self.state_layers = layout.source_layers
        # Kept apart from the weights: a few channels have means that int8 would round the others away for.
        self._mean, self._deviation = engine.place(tensors["mean"]), engine.place(tensors["deviation"])
        self._encode = linear_of(tensors["encoder"], None, engine)
        self._decode = {
            layer: linear_of(tensors[f"{layer}.weight"], tensors[f"{layer}.bias"], engine)
            for layer in range(layout.own_layers + 1, target.geometry.layers)
        }
        own = target.decoder.layers[: layout.own_layers]
        self.token_cost = sum(part.cost for part in own) + sum(m.cost for m in (self._encode, *self._decode.values()))

    def fill(self, source_cache: KVCache, target_cache: KVCache, tokens: slice, deadline: float) -> None:
        layout, decoder = self._layout, self.target.decoder
        slots = torch.arange(max(tokens.start - 1, 0), tokens.stop)  # with the token before
        states = decoder.embed(source_cache.token_ids[int(slots[0]) : tokens.stop])
        states = self.target.run(
            target_cache, states, decoder.span(slots), range(layout.own_layers), len(slots), deadline
        )
        current = torch.arange(tokens.start, tokens.stop)
        previous = (current - 1).clamp_min(0)
        blocks = [
            states[current - slots[0]],
            states[previous - slots[0]],
            *(source_cache.states[layer][current] for layer in layout.source_layers),
            source_cache.states[layout.previous_layer][previous],
        ]
        code = self._encode((torch.cat([normalised(block) for block in blocks], dim=1) - self._mean) / self._deviation)
        view, next_layer = ContentView(self.target, target_cache, tokens), decoder.layers[layout.own_layers]
        view.write(layout.own_layers, *next_layer.keys_values(next_layer.norm(blocks[0])))
        for layer, decode in self._decode.items():
            view.write(layer, *decoder.layers[layer].split_heads(decode(code)))
