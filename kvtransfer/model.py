"""A causal language model that reads into, decodes from and scores on a cache that the caller owns."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM

from kvtransfer import int8
from kvtransfer.cache import KVCache
from kvtransfer.errors import DeadlinePassed, ModelError

Precision = Literal["int8", "fp32"]

# Reading in chunks bounds both the activations' memory and how far past a deadline a model can run.
CHUNK_TOKENS = 512


@dataclass(frozen=True)
class Geometry:
    layers: int
    kv_heads: int
    head_dim: int

    @property
    def width(self) -> int:
        return self.kv_heads * self.head_dim


class LanguageModel:
    def __init__(self, network: Any, *, name: str, revision: str, precision: Precision = "fp32") -> None:
        config = network.config
        self.name = name
        self.revision = revision
        self.precision = precision
        # Qwen3's head size is not hidden size ÷ heads, so the config's own figure comes first.
        head_dim = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        kv_heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        self.geometry = Geometry(config.num_hidden_layers, kv_heads, head_dim)
        self.context_tokens: int = config.max_position_embeddings
        self.tokens_processed = 0
        self._network = network.eval().requires_grad_(False)
        self._decoder = network.get_decoder()
        layer_types = set(getattr(config, "layer_types", None) or ())
        if layer_types - {"full_attention", "sliding_attention"} or not hasattr(self._decoder, "rotary_emb"):
            raise ModelError(f"{name} has no rotary key-value cache. Choose a Llama, Qwen3 or Mistral model.")
        window = getattr(config, "sliding_window", None) or self.context_tokens
        self.is_mappable = "sliding_attention" not in layer_types and window >= self.context_tokens

    @classmethod
    def load(cls, folder: Path, *, name: str, revision: str, precision: Precision) -> "LanguageModel":
        if not int8.is_supported():
            precision = "fp32"
        try:
            network = AutoModelForCausalLM.from_pretrained(
                folder, dtype="auto" if precision == "int8" else torch.float32
            )
        except (OSError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise ModelError(f"{name} could not be loaded ({reason}). Check or delete {folder}.") from error
        if precision == "int8":
            int8.quantise(network)
        return cls(network, name=name, revision=revision, precision=precision)

    def new_cache(self, state_layers: Sequence[int] = ()) -> KVCache:
        return KVCache(self.geometry.layers, state_layers)

    def rotary_angles(self, start: int, end: int) -> tuple[Tensor, Tensor]:
        """The model's own cosines and sines for those positions, each [tokens, head_dim]."""
        cos, sin = self._decoder.rotary_emb(torch.empty(0), torch.arange(start, end)[None])
        return cos[0], sin[0]

    def catch_up(self, cache: KVCache, token_ids: Sequence[int], deadline: float | None = None) -> int:
        """Make the cache hold exactly these tokens, reading only those it lacks. Returns how many it read."""
        kept = cache.shared_length(token_ids)
        cache.crop(kept)
        if kept < len(token_ids):
            self._read(cache, token_ids[kept:], deadline)
        return len(token_ids) - kept

    def next_logits(self, cache: KVCache, token_ids: Sequence[int], deadline: float | None = None) -> Tensor:
        """Append tokens to the cache and return the logits of the token after them."""
        return self._logits(self._read(cache, token_ids, deadline)[-1:])[0]

    def generate(
        self,
        cache: KVCache,
        suffix: Sequence[int],
        *,
        max_tokens: int,
        stop_ids: Collection[int],
        deadline: float | None = None,
    ) -> list[int]:
        """Decode greedily after the suffix. The cache is left as it was found."""
        length = len(cache)
        written: list[int] = []
        try:
            while len(written) < max_tokens:
                token = int(self.next_logits(cache, written[-1:] or suffix, deadline).argmax())
                if token in stop_ids:
                    break
                written.append(token)
        finally:
            cache.crop(length)
        return written

    def score(
        self,
        cache: KVCache,
        suffix: Sequence[int],
        candidates: Sequence[Sequence[int]],
        deadline: float | None = None,
    ) -> list[float]:
        """Log-probability of each candidate after the suffix. The cache is left as it was found."""
        length = len(cache)
        try:
            first = self.next_logits(cache, suffix, deadline).log_softmax(-1)
            scores = []
            for candidate in candidates:
                total = float(first[candidate[0]])
                if len(candidate) > 1:
                    rest = self._logits(self._read(cache, candidate[:-1], deadline)).log_softmax(-1)
                    total += float(rest[range(len(rest)), list(candidate[1:])].sum())
                    cache.crop(length + len(suffix))
                scores.append(total)
            return scores
        finally:
            cache.crop(length)

    def _read(self, cache: KVCache, token_ids: Sequence[int], deadline: float | None) -> Tensor:
        if len(cache) + len(token_ids) > self.context_tokens:
            raise ModelError(f"The text is longer than the {self.context_tokens} tokens that {self.name} can read.")
        outputs = []
        for start in range(0, len(token_ids), CHUNK_TOKENS):
            if deadline is not None and time.monotonic() > deadline:
                raise DeadlinePassed(f"{self.name} ran out of time")
            chunk = token_ids[start : start + CHUNK_TOKENS]
            outputs.append(cache.read(self._decoder, chunk))
            self.tokens_processed += len(chunk)
        return torch.cat(outputs)

    @torch.no_grad()
    def _logits(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self._network.lm_head(hidden)
        return logits
