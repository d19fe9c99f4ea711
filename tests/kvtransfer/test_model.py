import time

import pytest
import torch

from kvtransfer import int8
from kvtransfer.errors import DeadlinePassed, ModelError
from kvtransfer.store import CacheStore
from tests.tiny_models import tiny_network


def test_cache_extended_turn_by_turn_gives_the_logits_of_one_plain_pass(architecture, model, sequences):
    token_ids = [token for sequence in sequences[:7] for token in sequence]  # outgrows the first buffer and chunk
    cache = model.new_cache()
    for end in (10, 11, 699):
        model.catch_up(cache, token_ids[:end])
    expected = tiny_network(architecture)(torch.tensor([token_ids])).logits[0, -1]
    torch.testing.assert_close(model.next_logits(cache, token_ids[699:]), expected, atol=1e-3, rtol=0)
    assert model.tokens_processed == 700


def test_changed_history_is_read_again_from_the_first_difference(model, prompt):
    cache = model.new_cache()
    model.catch_up(cache, prompt)
    edited = [*prompt[:30], prompt[30] ^ 1, *prompt[31:]]
    assert model.catch_up(cache, edited) == 10
    expected = model.next_logits(model.new_cache(), [*edited, 7])
    torch.testing.assert_close(model.next_logits(cache, [7]), expected, atol=1e-3, rtol=0)


def test_generation_matches_transformers_and_leaves_only_the_transcript(architecture, model, prompt):
    cache = model.new_cache()
    model.catch_up(cache, prompt[:30])
    written = model.generate(cache, prompt[30:], max_tokens=8, stop_ids=())
    expected = tiny_network(architecture).generate(torch.tensor([prompt]), max_new_tokens=8, do_sample=False)
    assert written == expected[0, 40:].tolist()
    assert cache.token_ids == prompt[:30]


def test_scores_are_the_candidates_log_probabilities(architecture, model, prompt):
    candidates = [[5], [9, 3, 4], [9, 8]]
    network = tiny_network(architecture)
    expected = []
    for candidate in candidates:
        log_probabilities = network(torch.tensor([prompt + candidate])).logits[0, 39:].log_softmax(-1).detach()
        expected.append(sum(float(log_probabilities[i, token]) for i, token in enumerate(candidate)))
    assert model.score(model.new_cache(), prompt, candidates) == pytest.approx(expected, abs=1e-3)


def test_passed_deadline_stops_generation_and_leaves_the_cache_usable(model, prompt):
    cache = model.new_cache()
    model.catch_up(cache, prompt)
    with pytest.raises(DeadlinePassed):
        model.generate(cache, [1], max_tokens=5, stop_ids=(), deadline=time.monotonic() - 1)
    assert cache.token_ids == prompt


def test_text_past_the_context_is_refused(model):
    with pytest.raises(ModelError, match="2048 tokens"):
        model.catch_up(model.new_cache(), [1] * 2049)


def test_store_drops_the_oldest_cache_to_stay_within_its_budget(model, prompt):
    cache = model.new_cache()
    model.catch_up(cache, prompt)
    store = CacheStore(byte_limit=2 * cache.byte_size)
    for key in "abc":
        store.keep(key, cache.copy())
    assert [store.take(key) is not None for key in "abc"] == [False, True, True]


@pytest.mark.skipif(not int8.is_supported(), reason="this processor has no int8 kernels")
def test_int8_layer_survives_outlying_channels_and_tokens():
    torch.manual_seed(0)
    linear = torch.nn.Linear(256, 64).requires_grad_(False)
    inputs = torch.randn(1, 16, 256)
    inputs[..., 7] *= 100
    inputs[:, 0] *= 1000
    error = (int8.Int8Linear(linear)(inputs) - linear(inputs)).norm(dim=-1) / linear(inputs).norm(dim=-1)
    assert error.max() < 0.03
