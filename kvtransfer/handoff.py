"""Gives the target model a conversation that the source model has read."""

from kvtransfer.cache import KVCache
from kvtransfer.content import extract, inject
from kvtransfer.errors import MapperError
from kvtransfer.mapper import Mapper
from kvtransfer.model import LanguageModel


def transfer(
    source: LanguageModel, source_cache: KVCache, target: LanguageModel, target_cache: KVCache, mapper: Mapper
) -> int:
    """Extend the target's cache with what only the source's holds. Returns the number of tokens mapped.

    The target keeps the leading tokens that the two agree on, which should include its own exact prefix.
    """
    if not set(mapper.state_layers) <= set(source_cache.states):
        raise MapperError("The source's cache was built without the residual states that this mapper reads.")
    kept = target_cache.shared_length(source_cache.token_ids)
    target_cache.crop(kept)
    if kept < len(source_cache):
        inject(target, target_cache, mapper(extract(source, source_cache, kept)))
    return len(source_cache) - kept
