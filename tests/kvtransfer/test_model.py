import itertools
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoModelForCausalLM, GPT2Config

from kvtransfer import model as model_module
from kvtransfer.errors import DeadlinePassed, ModelError
from kvtransfer.probing import states_after
from kvtransfer.store import CacheStore
from tests.tiny_models import YARN, model_of, read, tiny_model, tiny_network


@pytest.mark.parametrize(
    "overrides", [{}, {"rope_parameters": YARN}, {"attention_bias": True}], ids=["plain", "yarn", "bias"]
)
def test_cache_extended_turn_by_turn_gives_the_logits_of_transformers(architecture, overrides, sequences):
    model = tiny_model(architecture, **overrides)
    token_ids = [token for sequence in sequences[:7] for token in sequence]  # outgrows the first buffer and chunk
    cache = model.new_cache()
    for end in (10, 11, 550):
        model.catch_up(cache, token_ids[:end])
    expected = tiny_network(architecture, **overrides)(torch.tensor([token_ids])).logits[0, -140:]
    torch.testing.assert_close(model.logits(cache, token_ids[550:], last=140), expected, atol=2e-3, rtol=0)
    assert model.tokens_processed == 700


def test_layers_that_have_no_positions_give_the_logits_of_transformers(prompt):
    special = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    model = tiny_model("smollm3", **special)
    expected = tiny_network("smollm3", **special)(torch.tensor([prompt])).logits[0]
    torch.testing.assert_close(model.logits(model.new_cache(), prompt, last=40), expected, atol=2e-3, rtol=0)


def test_each_branchs_states_are_those_of_reading_it_alone(model, prompt):
    cache, shared, branches = read(model, prompt[:10]), prompt[10:15], [prompt[15:30], prompt[30:]]
    for branch, states in zip(branches, states_after(model, cache, shared, branches, 2), strict=True):
        alone = read(model, [*prompt[:15], *branch], state_layers=[2])
        torch.testing.assert_close(states, alone.states[2][15 : len(alone)], atol=1e-3, rtol=0)
    assert cache.token_ids == prompt[:10]


def test_kept_states_are_those_of_transformers(architecture, model, prompt):
    cache = read(model, [*prompt[:20], 1, 2, 3], state_layers=[0, 2]).copy()
    model.catch_up(cache, prompt)
    expected = tiny_network(architecture)(torch.tensor([prompt]), output_hidden_states=True).hidden_states
    for layer, states in cache.states.items():
        torch.testing.assert_close(states[: len(cache)], expected[layer][0], atol=1e-3, rtol=0)


@pytest.mark.parametrize("precision", ["int8", "bf16"])
def test_lower_precisions_stay_close(architecture, precision, prompt):
    exact, rounded = (tiny_model(architecture, precision=p, initializer_range=0.05) for p in ("fp32", precision))
    expected, logits = (model.logits(model.new_cache(), prompt, last=40) for model in (exact, rounded))
    assert 0 < (logits - expected).norm() / expected.norm() < 0.06


def test_changed_history_is_read_again_from_the_first_difference(model, prompt):
    cache = read(model, prompt)
    edited = [*prompt[:30], prompt[30] ^ 1, *prompt[31:]]
    assert model.catch_up(cache, edited) == 10
    expected = model.logits(model.new_cache(), [*edited, 7])
    torch.testing.assert_close(model.logits(cache, [7]), expected, atol=1e-3, rtol=0)


def test_a_copy_shares_no_memory_with_its_original(model, prompt):
    cache = read(model, prompt)
    expected = model.logits(read(model, prompt), [7])
    model.catch_up(cache.copy(), [*prompt[:5], 1, 2, 3])
    torch.testing.assert_close(model.logits(cache, [7]), expected)


def test_a_deadline_that_passes_between_two_layers_leaves_the_cache_usable(model, prompt, monkeypatch):
    cache = read(model, prompt[:30])
    monkeypatch.setattr(model_module, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    with pytest.raises(DeadlinePassed):
        model.read(cache, [1, 2, 3], deadline=1.5)
    assert cache.token_ids == prompt[:30]
    expected = model.logits(model.new_cache(), prompt)
    torch.testing.assert_close(model.logits(cache, prompt[30:]), expected, atol=1e-3, rtol=0)


def test_text_past_the_context_or_a_sliding_window_is_refused(model):
    with pytest.raises(ModelError, match="2048 tokens"):
        read(model, [1] * 2049)
    with pytest.raises(ModelError, match="16 tokens"):
        read(tiny_model("mistral", sliding_window=16), [1] * 17)


def test_another_architecture_is_refused_with_a_remedy():
    network = AutoModelForCausalLM.from_config(GPT2Config(n_layer=1, n_embd=8, n_head=1))
    with pytest.raises(ModelError, match="Choose a Llama, Qwen3 or Mistral model"):
        model_of(network)


def test_store_drops_the_oldest_cache_to_stay_within_its_budget(model, prompt):
    cache = read(model, prompt).copy()
    store = CacheStore(byte_limit=2 * cache.byte_size)
    for key in "abc":
        store.keep(key, cache.copy())
    assert [store.held(key, prompt[:9]) for key in "abc"] == [0, 9, 9]
    assert [store.take(key) is not None for key in "abcc"] == [False, True, True, False]
