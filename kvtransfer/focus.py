"""After a transfer, the target reads for itself the few tokens that the question is about.

A mapped cache carries the gist but blurs names and figures. The source's attention shows which of them matter, and so
do the question's own words: among many similar lines, a small model often looks at the wrong one.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn.functional import conv1d

from kvtransfer.cache import KVCache
from kvtransfer.handoff import Mapper
from kvtransfer.model import CHUNK_TOKENS, LanguageModel, check_deadline, chunks

FOCUS_VERSION = 2  # raise it with any change of method, so that results from the old one are not relied on
ANSWER_REACH, QUESTION_REACH = 3, 10  # tokens to each side of one that is attended to
LONGEST_ECHO = 4  # tokens
ECHO_WEIGHT = 0.5
MOST_BLUR = 160  # tokens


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


def _echoes(history: Sequence[int], question: Sequence[int]) -> Tensor:
    """[history]: where runs of the question's tokens recur. A run that is found in few places says more."""
    weights = [0.0] * len(history)
    for length in range(1, LONGEST_ECHO + 1):
        asked, runs = set(_runs(question, length)), _runs(history, length)
        found = Counter(run for run in runs if run in asked)
        for start, run in enumerate(runs):
            if run in found:
                weights[start + length // 2] += length / found[run] ** 2
    return torch.tensor(weights)


def _runs(token_ids: Sequence[int], length: int) -> list[tuple[int, ...]]:
    return [tuple(token_ids[start : start + length]) for start in range(len(token_ids) - length + 1)]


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
    interest += ECHO_WEIGHT * _spread(_echoes(target_cache.token_ids[start:end], question), QUESTION_REACH)
    return interest.topk(focus_size(end - start)).indices.sort().values + start


def reread(model: LanguageModel, cache: KVCache, slots: Tensor, deadline: float = math.inf) -> None:
    """Read those tokens in place. Each sees all that comes before it, mapped or not.

    The other mapped tokens are dimmed until together they weigh no more than a short history's do. Undimmed, many
    blurred figures drown the one that is sharp.
    """
    if cache.first_mapped is not None and len(slots):
        blurred = len(cache) - cache.first_mapped - len(slots)
        cache.dimming = torch.full((len(cache),), math.log(max(blurred / MOST_BLUR, 1)))
        cache.dimming[: cache.first_mapped] = cache.dimming[slots] = 0
    for part in chunks(len(slots)):
        states = model.decoder.embed([cache.token_ids[slot] for slot in slots[part].tolist()])
        model.run(cache, states, model.decoder.span(slots[part]), range(model.geometry.layers), 0, deadline)
        model.tokens_processed += len(states)


@contextmanager
def unchanged(cache: KVCache, slots: Tensor) -> Iterator[None]:
    """Puts those slots back afterwards, so that one test question gets no help from another."""
    saved, dimming = [memory[:, :, slots] for memory in cache.memory], cache.dimming
    try:
        yield
    finally:
        cache.dimming = dimming
        for memory, before in zip(cache.memory, saved, strict=True):
            memory[:, :, slots] = before
