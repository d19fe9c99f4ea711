"""Free-generation question answering under each way of handing a context over."""

import re
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kvtransfer.chat import ChatFormat
from kvtransfer.handoff import transfer
from kvtransfer.mapper import Mapper
from kvtransfer.model import LanguageModel
from kvtransfer.recording import Progress, ignore_progress

ARMS = ("small", "reread", "kv", "no_context")
ANSWER_TOKENS = 16


@dataclass(frozen=True)
class Question:
    context: Sequence[int]
    suffix: Sequence[int]
    answers: Sequence[str]


@dataclass(frozen=True)
class ArmResult:
    f1: float  # mean, from 0 to 1
    first_token_seconds: float  # median, with the prefix cached and any mapping or re-reading counted


def _words(text: str) -> Counter[str]:
    words = re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", text.casefold())
    return Counter(word for word in words if word not in ("a", "an", "the"))


def word_f1(written: str, answers: Sequence[str]) -> float:
    """SQuAD's overlap measure against the closest answer, with each Chinese character as a word."""
    ours = _words(written)
    return max(2 * (ours & right).total() / max(1, ours.total() + right.total()) for right in map(_words, answers))


def compare_arms(
    small: LanguageModel,
    large: LanguageModel,
    chat: ChatFormat,
    mapper: Mapper,
    prefix: Sequence[int],
    questions: Sequence[Question],
    progress: Progress = ignore_progress,
) -> dict[str, ArmResult]:
    small_cache, large_cache = small.new_cache(mapper.state_layers), large.new_cache()
    large.catch_up(large_cache, prefix)
    scores: dict[str, list[float]] = {arm: [] for arm in ARMS}
    waits: dict[str, list[float]] = {arm: [] for arm in ARMS}
    for done, question in enumerate(questions):
        progress("Answering test questions", done, len(questions))
        # Untimed: in use, the small model has read the conversation before the question comes.
        small.catch_up(small_cache, [*prefix, *question.context])
        for arm in ARMS:
            model, cache = (small, small_cache) if arm == "small" else (large, large_cache)
            length = len(cache)
            started = time.perf_counter()
            if arm == "kv":
                transfer(small, small_cache, large, cache, mapper)
            elif arm == "reread":
                large.catch_up(cache, small_cache.token_ids)
            first = int(model.next_logits(cache, question.suffix).argmax())
            waits[arm].append(time.perf_counter() - started)
            written = [first]
            if first not in chat.stop_ids:
                written += model.generate(cache, written, max_tokens=ANSWER_TOKENS - 1, stop_ids=chat.stop_ids)
            cache.crop(length)
            scores[arm].append(word_f1(chat.decode(written).strip().partition("\n")[0], question.answers))
    progress("Answering test questions", len(questions), len(questions))
    return {arm: ArmResult(statistics.fmean(scores[arm]), statistics.median(waits[arm])) for arm in ARMS}


def gate_failure(results: dict[str, ArmResult], share_of_reread: float) -> str | None:
    """Why transfer should not be used, or None if it should."""
    kv, reread = results["kv"], results["reread"]
    if kv.f1 <= results["no_context"].f1:
        return "it scores no better than an empty history"
    if kv.f1 < share_of_reread * reread.f1:
        return f"it keeps {kv.f1 / reread.f1:.0%} of re-reading's score, under {share_of_reread:.0%}"
    if kv.f1 < results["small"].f1:
        return "it scores below the small model alone"
    if kv.first_token_seconds >= reread.first_token_seconds:
        return "it is no faster than re-reading"
    return None
