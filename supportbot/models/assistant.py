"""The language models at work: the small one follows each conversation, and the large one takes over its cache."""

import time
from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from kvtransfer.cache import KVCache
from kvtransfer.chat import Turn
from kvtransfer.errors import MapperError
from kvtransfer.handoff import transfer
from kvtransfer.mapper import Mapper, load_mapper
from kvtransfer.model import LanguageModel
from kvtransfer.store import CacheStore
from routing.grounding import sentence_fault
from routing.text import sentences
from routing.tiers import Tier, is_sure
from supportbot.answering import prompts
from supportbot.answering.drafts import Decision, Draft, Handoff, Plan
from supportbot.models import gate
from supportbot.models.loaded import LoadedPair

CACHE_BYTES = 2**30
LONGEST_HISTORY = 2_048  # tokens; older turns give way to a summary
CLAIM_TOKENS = 48
# Turns a model's preference, in nats a token, into the units of retrieval's scores.
OPINION_WEIGHT = {Tier.SMALL: 0.05, Tier.LARGE: 0.08}

Transcript = Sequence[tuple[str, str]]  # (author, text)


@dataclass
class _MapperSlot:
    stamp: int | None = None
    mapper: Mapper | None = None
    fault: str = field(default="no mapper has been fitted")


class Assistant:
    def __init__(self, models: LoadedPair) -> None:
        self.models = models
        self._caches = CacheStore(CACHE_BYTES)
        self._slot = _MapperSlot()
        self._baseline = lru_cache(maxsize=4096)(self._score_without_history)

    def warm_up(self) -> None:
        if self.models.pair.small:
            _ = self._small_prefix
        if self.models.pair.large:
            _ = self._large_prefix

    def follow(self, key: Hashable, transcript: Transcript) -> int:
        """Bring the small model's cache up to date. Returns the number of tokens that it had to read."""
        ids = self._token_ids(transcript)
        if not self.models.pair.small or len(ids) > LONGEST_HISTORY:
            return 0
        return self._follow(key, ids, time.monotonic() + self.models.settings.model_seconds)[1]

    def decide(self, key: Hashable, transcript: Transcript, plan: Plan) -> Decision:
        self.warm_up()
        deadline = time.monotonic() + self.models.settings.model_seconds
        ids, options = self._token_ids(transcript), plan.answer.options
        is_too_long = len(ids) > LONGEST_HISTORY
        if is_too_long:
            recent = ids[-LONGEST_HISTORY // 2 :]
            ids = [*self.models.prefix, *self.models.chat.encode(prompts.summary(plan.facts) + "\n"), *recent]
        if plan.answer.tier is Tier.SMALL:
            scores = self._weigh(Tier.SMALL, self._follow(key, ids, deadline)[0], plan, deadline)
            if is_sure(scores) or not self.models.pair.large:
                return Decision(options[scores.index(max(scores))].draft, Tier.SMALL)
        large, cache = self.models.large, self._large_prefix
        try:
            before = large.tokens_processed
            handoff = self._hand_over(key, ids, plan.language, is_too_long, deadline)
            handoff.tokens_read = large.tokens_processed - before + len(self.models.chat.question(""))
            scores = self._weigh(Tier.LARGE, cache, plan, deadline) if len(options) > 1 else [0.0]
            draft = deepcopy(options[scores.index(max(scores))].draft)
            dropped = self._add_advice(cache, plan, draft, handoff, deadline)
            handoff.tokens_processed = large.tokens_processed - before
        finally:
            cache.crop(len(self.models.prefix))
        return Decision(draft, Tier.LARGE, handoff, dropped)

    def _token_ids(self, transcript: Transcript) -> list[int]:
        languages = self.models.pair.languages
        turns = [
            Turn("user" if author == "customer" else "assistant", prompts.readable(text, languages))
            for author, text in transcript
        ]
        return [*self.models.prefix, *self.models.chat.history(turns)]

    def _with_prefix(self, model: LanguageModel) -> KVCache:
        cache = model.new_cache()
        model.catch_up(cache, self.models.prefix)
        return cache

    @cached_property
    def _small_prefix(self) -> KVCache:
        return self._with_prefix(self.models.small)

    @cached_property
    def _large_prefix(self) -> KVCache:
        return self._with_prefix(self.models.large)

    def _follow(self, key: Hashable, ids: Sequence[int], deadline: float) -> tuple[KVCache, int]:
        state_layers = self._slot.mapper.state_layers if self._slot.mapper else ()
        cache = self._caches.take(key) or self._small_prefix.copy()
        if not set(state_layers) <= set(cache.states):
            cache = self.models.small.new_cache(state_layers)
        read = self.models.small.catch_up(cache, ids, deadline)
        self._caches.keep(key, cache)
        return cache, read

    def _current_mapper(self) -> _MapperSlot:
        """Picks up a mapper that is fitted while the server runs."""
        path = self.models.mapper_path
        stamp = path.stat().st_mtime_ns if path.exists() else None
        if stamp != self._slot.stamp:
            self._slot = _MapperSlot(stamp)
            try:
                self._slot.mapper = load_mapper(path, self.models.small, self.models.large) if stamp else None
            except MapperError as error:
                self._slot.fault = str(error)
        return self._slot

    def _reason_to_reread(self, language: str) -> str | None:
        mode = self.models.settings.handoff
        if mode == "reread":
            return "re-reading is set"
        if not self.models.pair.small:
            return "the small model is off"
        if self._current_mapper().mapper is None:
            return self._slot.fault
        return gate.objection(self.models, language) if mode == "auto" else None

    def _hand_over(
        self, key: Hashable, ids: Sequence[int], language: str, is_too_long: bool, deadline: float
    ) -> Handoff:
        """Put the conversation into the large model's cache."""
        large, cache = self.models.large, self._large_prefix
        reason = "the history is too long" if is_too_long else self._reason_to_reread(language)
        if reason or self._slot.mapper is None:
            large.catch_up(cache, ids, deadline)
            return Handoff("summary" if is_too_long else "reread", reason or self._slot.fault)
        mapped = transfer(self.models.small, self._follow(key, ids, deadline)[0], large, cache, self._slot.mapper)
        return Handoff(
            "kv", "transfer is set" if self.models.settings.handoff == "kv" else "the mapper passed the gate", mapped
        )

    def _model(self, tier: Tier) -> LanguageModel:
        return self.models.small if tier is Tier.SMALL else self.models.large

    def _score_without_history(self, tier: Tier, claim: tuple[int, ...]) -> float:
        cache = self._small_prefix if tier is Tier.SMALL else self._large_blank
        return self._model(tier).score(cache, self.models.chat.question(""), [claim])[0]

    @cached_property
    def _large_blank(self) -> KVCache:
        return self._with_prefix(self.models.large)

    def _weigh(self, tier: Tier, cache: KVCache, plan: Plan, deadline: float) -> list[float]:
        """Each option's prior, plus how much likelier the conversation makes its claim than silence does."""
        chat, options = self.models.chat, plan.answer.options
        claims = [tuple(chat.encode(option.claim or ".")[:CLAIM_TOKENS]) for option in options]
        scores = self._model(tier).score(cache, chat.question(""), claims, deadline)
        return [
            option.prior + OPINION_WEIGHT[tier] * (score - self._baseline(tier, claim)) / len(claim)
            for option, claim, score in zip(options, claims, scores, strict=True)
        ]

    def _add_advice(self, cache: KVCache, plan: Plan, draft: Draft, handoff: Handoff, deadline: float) -> str | None:
        """Returns why the model's sentence was left out, if it was."""
        rows, chat = plan.answer.advice_from, self.models.chat
        if not rows or plan.language not in self.models.pair.languages:
            return None
        start = prompts.ADVICE_STARTS[plan.language]
        suffix = chat.question(prompts.advice_question(rows), start)
        handoff.tokens_read += len(suffix) - len(chat.question(""))
        written = self.models.large.generate(
            cache, suffix, max_tokens=prompts.ADVICE_TOKENS, stop_ids=chat.stop_ids, deadline=deadline
        )
        handoff.tokens_decoded = len(written)
        sentence = next(iter(sentences(start + chat.decode(written))), "")
        fault = sentence_fault(sentence, rows) if sentence.endswith((".", "。")) else "it is unfinished"
        if not fault:
            draft.add_text(sentence, *(f"{row.subject} {row.text}" for row in rows))
        return fault
