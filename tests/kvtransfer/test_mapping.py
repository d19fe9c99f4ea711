import pytest
import torch
from sklearn.linear_model import Ridge

from kvtransfer.content import Content, extract, inject
from kvtransfer.errors import MapperError
from kvtransfer.evaluate import ArmResult, gate_failure, word_f1
from kvtransfer.fit import fit_mapper, solve_ridge
from kvtransfer.handoff import transfer
from kvtransfer.mapper import load_mapper
from kvtransfer.recording import record
from tests.tiny_models import tiny_model

YARN = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4.0, "original_max_position_embeddings": 512}


def read(model, token_ids, state_layers=()):
    cache = model.new_cache(state_layers)
    model.catch_up(cache, token_ids)
    return cache


def assert_continues_exactly(model, cache, prompt):
    expected = model.next_logits(model.new_cache(), prompt)
    torch.testing.assert_close(model.next_logits(cache, prompt[-1:]), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("overrides", [{}, {"rope_parameters": YARN}], ids=["plain", "yarn"])
def test_own_cache_stripped_rotated_and_injected_keeps_logits(architecture, overrides, prompt):
    model = tiny_model(architecture, **overrides)
    cache = read(model, prompt[:5])
    inject(model, cache, extract(model, read(model, prompt[:-1]), 5))
    assert_continues_exactly(model, cache, prompt)


def test_content_keys_do_not_depend_on_position(model):
    # A wrong rotary base cancels in a round trip, but not here: layer 0 sees only the token.
    cache = read(model, [17] * 200)
    keys = extract(model, cache, 3).keys[0]
    torch.testing.assert_close(keys, keys[:1].expand_as(keys), atol=1e-4, rtol=0)
    assert not torch.allclose(cache.keys(0)[:, 3], cache.keys(0)[:, 150], atol=0.1)


def test_model_mapped_to_itself_from_three_layers_keeps_logits(model, sequences, prompt, tmp_path):
    recording = record(model, model, sequences, tmp_path, dtype=torch.float32)
    mapper = fit_mapper(model, model, recording, source_layers=3, ridge=1e-8)
    assert all(layer in chosen and len(chosen) == 3 for layer, chosen in enumerate(mapper.source_layers))
    cache = model.new_cache()
    assert transfer(model, read(model, prompt[:-1]), model, cache, mapper) == 39
    assert_continues_exactly(model, cache, prompt)


def test_unequal_head_counts_map_exactly_where_an_exact_map_exists(architecture, sequences, prompt, tmp_path):
    source = tiny_model(architecture)
    target = tiny_model(architecture, num_key_value_heads=4)
    weights = source._network.state_dict()
    for name in [name for name in weights if "k_proj" in name or "v_proj" in name]:
        weights[name] = weights[name].unflatten(0, (2, 8)).repeat_interleave(2, dim=0).flatten(0, 1)
    target._network.load_state_dict(weights)  # the same function, with each KV head held twice
    recording = record(source, target, sequences, tmp_path, dtype=torch.float32)
    mapper = fit_mapper(source, target, recording, source_layers=2, ridge=1e-8)

    cache = read(target, prompt[:6])
    target.tokens_processed = 0
    assert transfer(source, read(source, prompt[:-1]), target, cache, mapper) == 33
    assert target.tokens_processed == 0
    assert_continues_exactly(target, cache, prompt)


def test_each_heads_block_is_its_own_ridge_regression():
    torch.manual_seed(0)
    features, wanted = torch.randn(300, 10) + 3, torch.randn(300, 16) - 2
    weight, bias = solve_ridge(features, wanted, 0.01)
    head = Ridge(alpha=0.01 * 300).fit(features.numpy(), wanted[:, 8:].numpy())
    assert weight[:, 8:].numpy() == pytest.approx(head.coef_.T, abs=1e-4)
    assert bias[8:].numpy() == pytest.approx(head.intercept_, abs=1e-4)


def test_mapper_is_given_the_residual_states_that_it_declares(model, prompt):
    class StateReader:
        state_layers = (2,)

        def __call__(self, source):
            self.seen = source.states[2]
            return Content(source.token_ids, source.keys, source.values, {})

    mapper = StateReader()
    source_cache = read(model, prompt[:20], mapper.state_layers)
    model.generate(source_cache, [1, 2], max_tokens=3, stop_ids=())
    model.catch_up(source_cache, prompt)
    transfer(model, source_cache, model, read(model, prompt[:4]), mapper)
    expected = model._network(torch.tensor([prompt]), output_hidden_states=True).hidden_states[2][0, 4:]
    torch.testing.assert_close(mapper.seen, expected, atol=1e-3, rtol=0)
    with pytest.raises(MapperError, match="residual states"):
        transfer(model, read(model, prompt), model, model.new_cache(), mapper)


def test_saved_mapper_loads_for_its_pair_only(sequences, prompt, tmp_path):
    source = tiny_model("llama")
    target = tiny_model("qwen3", seed=1, num_hidden_layers=3, num_key_value_heads=1, head_dim=16)
    mapper = fit_mapper(source, target, record(source, target, sequences, tmp_path))
    path = tmp_path / "pair.safetensors"
    mapper.save(path)
    content = extract(source, read(source, prompt), 4)
    loaded = load_mapper(path, source, target)
    torch.testing.assert_close(loaded(content).keys, mapper(content).keys, atol=0.02, rtol=0)
    with pytest.raises(MapperError, match=r"target revision seed1, not seed2\. Fit it again"):
        load_mapper(path, source, tiny_model("qwen3", seed=2))
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(MapperError, match="cannot be read"):
        load_mapper(path, source, target)


def test_recording_resumes_without_reading_again(sequences, tmp_path):
    source, target = tiny_model("llama"), tiny_model("llama", seed=1)
    record(source, target, sequences[:5], tmp_path)
    target.tokens_processed = 0
    assert len(record(source, target, sequences[:6], tmp_path).rows("target", "keys", 0)) == 6 * 96
    assert target.tokens_processed == 100


def test_fit_refuses_too_little_text_and_sliding_windows(sequences, tmp_path):
    model = tiny_model("mistral")
    recording = record(model, model, sequences[:1], tmp_path)
    with pytest.raises(MapperError, match="needs 256 tokens"):
        fit_mapper(model, model, recording)
    with pytest.raises(MapperError, match="sliding-window"):
        fit_mapper(model, tiny_model("mistral", sliding_window=16), recording)


def test_f1_counts_words_and_chinese_characters():
    assert word_f1("The Shah Alam.", ["Klang", "shah alam"]) == 1
    assert word_f1("在蒲种", ["蒲种"]) == pytest.approx(0.8)
    assert word_f1("", ["Ipoh"]) == 0


@pytest.mark.parametrize(
    ("kv", "small", "failure"),
    [
        (ArmResult(0.7, 1), 0.5, None),
        (ArmResult(0.1, 1), 0.0, "empty history"),
        (ArmResult(0.6, 1), 0.5, "keeps 75%"),
        (ArmResult(0.7, 1), 0.75, "below the small model"),
        (ArmResult(0.7, 3), 0.5, "no faster"),
    ],
)
def test_gate(kv, small, failure):
    arms = {"kv": kv, "small": ArmResult(small, 0.2), "reread": ArmResult(0.8, 3), "no_context": ArmResult(0.1, 0.5)}
    reason = gate_failure(arms, 0.8)
    assert reason is None if failure is None else failure in reason
