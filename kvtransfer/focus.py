"""After a transfer, the target reads for itself the few tokens that the question is about.

A mapped cache carries the gist but blurs names and figures. The source's attention shows which of them matter.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn.functional import conv1d

from kvtransfer.cache import KVCache
from kvtransfer.handoff import Mapper
from kvtransfer.model import CHUNK_TOKENS, LanguageModel, check_deadline, chunks

ANSWER_REACH, QUESTION_REACH = 3, 10  # tokens to each side of one that is attended to


def focus_size(mapped: int) -> int:
    return min(mapped // 3, 32 + mapped // 20)


def _attention(model: LanguageModel, cache: KVCache, question: Sequence[int], deadline: float) -> Tensor:
    """[question, cache]: what the later half of the layers look at. Squaring favours the heads that single one out."""
    held, decoder = len(cache), model.decoder
    model.check_fits(held + len(question))
    cache.reserve(held + len(question))
    span, states = decoder.span(torch.arange(held, held + len(question))), decoder.embed(list(question))
    total = torch.zeros(len(question), held)
    for number, (layer, memory) in enumerate(zip(decoder.layers, cache.memory, strict=True)):
        check_deadline(deadline)
        entering, states = states, layer(states, span, memory, len(states))
        if number >= len(decoder.layers) // 2:
            total += layer.attention(entering, span, memory)[..., :held].float().square().sum(0).cpu()
    model.tokens_processed += len(question)
    return total


def _spread(weights: Tensor, reach: int) -> Tensor:
    window = torch.bartlett_window(2 * reach + 3, periodic=False)
    shares = weights / weights.sum().clamp_min(1e-20)
    return conv1d(shares[None, None], window[None, None] / window.sum(), padding=reach + 1)[0, 0]


def choose_focus(
    mapper: Mapper, source_cache: KVCache, target_cache: KVCache, question: Sequence[int], deadline: float = math.inf
) -> Tensor:
    """The slots to read again, in order. The source's cache must hold the target's tokens."""
    start, end = target_cache.first_mapped, len(target_cache)
    if start is None or not mapper.rereads_focus or not focus_size(end - start):
        return torch.arange(0)
    looks = _attention(mapper.source, source_cache, question[-CHUNK_TOKENS:], deadline)[:, start:end]
    # The last token looks at the answer itself, and the others at the sentence that matches them.
    interest = _spread(looks[-1], ANSWER_REACH) + _spread(looks.sum(0), QUESTION_REACH)
    return interest.topk(focus_size(end - start)).indices.sort().values + start


def reread(model: LanguageModel, cache: KVCache, slots: Tensor, deadline: float = math.inf) -> None:
    """Read those tokens in place. Each sees all that comes before it, mapped or not."""
    for part in chunks(len(slots)):
        states = model.decoder.embed([cache.token_ids[slot] for slot in slots[part].tolist()])
        model.run(cache, states, model.decoder.span(slots[part]), range(model.geometry.layers), 0, deadline)
        model.tokens_processed += len(states)


@contextmanager
def unchanged(cache: KVCache, slots: Tensor) -> Iterator[None]:
    """Puts those slots back afterwards, so that one test question gets no help from another."""
    saved = [memory[:, :, slots] for memory in cache.memory]
    try:
        yield
    finally:
        for memory, before in zip(cache.memory, saved, strict=True):
            memory[:, :, slots] = before
