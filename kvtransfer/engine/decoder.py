"""The Llama family's decoder, a layer at a time. Transformers reads the weights; this runs them.

A handoff needs what a whole-model call cannot give: some layers without the rest, and some tokens without their
neighbours.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, rms_norm, scaled_dot_product_attention, silu

from kvtransfer.engine.linear import Engine, Linear

FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "smollm3")


@dataclass(frozen=True)
class Geometry:
    layers: int
    hidden: int
    kv_heads: int
    head_dim: int

    @property
    def width(self) -> int:
        return self.kv_heads * self.head_dim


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
class Span:
    """Tokens that go through the layers together."""

    slots: Tensor  # where each is kept in the cache
    rotation: Rotation
    mask: Tensor  # [tokens, slots up to the last one]: 0 where a token may look, and minus infinity elsewhere

    def last(self, count: int) -> "Span":
        rotation = Rotation(self.rotation.cos[-count:], self.rotation.sin[-count:])
        return Span(self.slots[-count:], rotation, self.mask[-count:])

    def unrotated(self) -> "Span":
        still = Rotation(torch.ones_like(self.rotation.cos), torch.zeros_like(self.rotation.sin))
        return Span(self.slots, still, self.mask)

    def dimmed(self, dimming: Tensor) -> "Span":
        """Looks less at the leading slots, each by its own amount."""
        dimming = dimming[: self.mask.shape[1]].to(self.mask)
        return Span(self.slots, self.rotation, self.mask - pad(dimming, (0, self.mask.shape[1] - len(dimming))))


class _Norm:
    def __init__(self, module: Any, engine: Engine) -> None:
        self.weight, self._epsilon = engine.place(module.weight), module.variance_epsilon

    def __call__(self, rows: Tensor) -> Tensor:
        return rms_norm(rows, self.weight.shape, self.weight, self._epsilon)


def _joined(engine: Engine, *modules: Any) -> Linear:
    bias = None if modules[0].bias is None else torch.cat([module.bias for module in modules])
    return Linear(torch.cat([module.weight for module in modules]), bias, engine)


class Layer:
    def __init__(self, block: Any, geometry: Geometry, engine: Engine) -> None:
        attention = block.self_attn
        self._geometry = geometry
        self._has_positions = bool(getattr(attention, "use_rope", True))  # every fourth layer of SmolLM3 has none
        self.norm = _Norm(block.input_layernorm, engine)
        self._queries = _joined(engine, attention.q_proj)
        self.project = _joined(engine, attention.k_proj, attention.v_proj)
        self._query_norm = _Norm(attention.q_norm, engine) if hasattr(attention, "q_norm") else None
        self._key_norm = _Norm(attention.k_norm, engine) if hasattr(attention, "k_norm") else None
        self._output = _joined(engine, attention.o_proj)
        self._mlp_norm = _Norm(block.post_attention_layernorm, engine)
        self._widen = _joined(engine, block.mlp.gate_proj, block.mlp.up_proj)
        self._narrow = _joined(engine, block.mlp.down_proj)
        self.cost = sum(part.cost for part in vars(self).values() if isinstance(part, Linear))

    def keys_values(self, normed: Tensor) -> tuple[Tensor, Tensor]:
        return self.split_heads(self.project(normed))

    def split_heads(self, projected: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values, each [tokens, heads, head_dim], with no position in the keys."""
        keys, values = projected.view(len(projected), 2, -1, self._geometry.head_dim).unbind(1)
        return self._key_norm(keys) if self._key_norm else keys, values

    def _queries_of(self, normed: Tensor) -> Tensor:
        queries = self._queries(normed).view(len(normed), -1, self._geometry.head_dim)
        return self._query_norm(queries) if self._query_norm else queries

    def __call__(self, states: Tensor, span: Span, memory: Tensor, wanted: int) -> Tensor:
        """Write every token's key and value to memory, and return the next states of the last `wanted` tokens."""
        normed, span = self.norm(states), span if self._has_positions else span.unrotated()
        write(memory, span.slots, span.rotation, *self.keys_values(normed))
        if not wanted:
            return states[:0]
        states = states[-wanted:] + self._output(self._attend(normed[-wanted:], span.last(wanted), memory))
        gate, up = self._widen(self._mlp_norm(states)).chunk(2, dim=1)
        return states.add_(self._narrow(silu(gate).mul_(up)))

    def attention(self, states: Tensor, span: Span, memory: Tensor) -> Tensor:
        """[heads, tokens, slots], for tokens that have been through the layer."""
        queries = span.rotation.apply(self._queries_of(self.norm(states))).transpose(0, 1)
        keys = memory[0, :, : span.mask.shape[1]].repeat_interleave(len(queries) // self._geometry.kv_heads, dim=0)
        return torch.baddbmm(span.mask, queries, keys.mT, alpha=self._geometry.head_dim**-0.5).softmax(-1)

    def _attend(self, normed: Tensor, span: Span, memory: Tensor) -> Tensor:
        queries = span.rotation.apply(self._queries_of(normed)).transpose(0, 1)[None]
        keys, values = memory[:, None, :, : span.mask.shape[1]]
        read = scaled_dot_product_attention(queries, keys, values, span.mask, enable_gqa=True)
        return read[0].transpose(0, 1).flatten(1)


def write(memory: Tensor, slots: Tensor, rotation: Rotation, keys: Tensor, values: Tensor) -> None:
    """Into one layer's memory, [keys and values, heads, capacity, head_dim]."""
    memory[0].index_copy_(1, slots, rotation.apply(keys).transpose(0, 1))
    memory[1].index_copy_(1, slots, values.transpose(0, 1))


class Decoder:
    def __init__(self, network: Any, engine: Engine) -> None:
        config, body = network.config, network.get_decoder()
        # Qwen3's head size is not hidden size ÷ heads, so the config's own figure comes first.
        head_dim = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        self.geometry = Geometry(config.num_hidden_layers, config.hidden_size, config.num_key_value_heads, head_dim)
        self.engine = engine
        self.layers = [Layer(block, self.geometry, engine) for block in body.layers]
        self._embeddings = body.embed_tokens.weight.detach().to(engine.device, copy=True)
        self._rotary = body.rotary_emb
        self._norm = _Norm(body.norm, engine)
        self._head = Linear(network.lm_head.weight, None, engine)

    def embed(self, token_ids: list[int]) -> Tensor:
        rows: Tensor = self._embeddings[token_ids]
        return rows.to(self.engine.dtype)

    def logits(self, states: Tensor) -> Tensor:
        return self._head(self._norm(states)).float()

    def project(self, layer: int, directions: Tensor) -> Tensor:
        """For fitting: the affine step from normalised states towards a layer's keys and values, on the CPU."""
        block = self.layers[layer]
        return block.project(self.engine.place(directions) * block.norm.weight).float().cpu()

    def content(self, layer: int, directions: Tensor) -> Tensor:
        """For fitting: [keys and values, tokens, width] from normalised states, on the CPU."""
        heads = self.layers[layer].split_heads(self.engine.place(self.project(layer, directions)))
        return torch.stack(heads).flatten(2).float().cpu()

    def rotation(self, positions: Tensor) -> Rotation:
        """From the model's own module: a wrong rotary base would cancel in a round trip and go unseen."""
        cos, sin = (angles[0, :, None] for angles in self._rotary(torch.empty(0), positions[None]))
        sin[..., : self.geometry.head_dim // 2] *= -1
        return Rotation(self.engine.place(cos), self.engine.place(sin))

    def span(self, slots: Tensor, positions: Tensor | None = None, visible: Tensor | None = None) -> Span:
        """By default each token's position is its slot, and it sees every slot up to its own."""
        seen = torch.arange(int(slots[-1]) + 1) <= slots[:, None]
        if visible is not None:
            seen &= visible
        mask = self.engine.place(torch.where(seen, 0.0, -torch.inf))
        return Span(slots.to(self.engine.device), self.rotation(slots if positions is None else positions), mask)
