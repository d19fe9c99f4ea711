"""Models as their publishers lay them out on disk, and the packed weights that are kept for the next start."""

import json

import pytest
import torch
from safetensors.torch import save_file
from transformers import Mistral3Config

from kvtransfer.engine import weights
from kvtransfer.engine.choice import Engine
from kvtransfer.errors import ModelError
from kvtransfer.model import LanguageModel
from tests.tiny_models import YARN, read, tiny_network

LLAMA_3 = {
    "rope_type": "llama3",
    "rope_theta": 5e5,
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
MINISTRAL_3 = YARN | {"mscale": 1.0, "mscale_all_dim": 1.0, "llama_4_scaling_beta": 0.1}


def load(folder, precision="fp32", kept_in=None, revision="1"):
    return LanguageModel.load(folder, name="maker/tiny", revision=revision, engine=Engine("cpu", precision, kept_in))


def logits(model, prompt):
    return model.logits(model.new_cache(), prompt, last=len(prompt))


@pytest.mark.parametrize(
    ("architecture", "overrides"),
    [
        ("llama", {"rope_parameters": LLAMA_3, "tie_word_embeddings": True}),
        ("qwen2", {}),
        ("qwen3", {"tie_word_embeddings": True}),
        ("ministral3", {"rope_parameters": MINISTRAL_3}),
    ],
)
def test_a_family_saved_in_shards_gives_the_logits_of_transformers(architecture, overrides, prompt, tmp_path):
    network = tiny_network(architecture, **overrides)
    network.save_pretrained(tmp_path, max_shard_size="200KB")
    expected = network(torch.tensor([prompt])).logits[0]
    torch.testing.assert_close(logits(load(tmp_path), prompt), expected, atol=2e-3, rtol=0)


def test_ministral_3_is_read_from_inside_its_vision_model_and_from_fp8(prompt, tmp_path):
    network, stored = tiny_network("ministral3", rope_parameters=MINISTRAL_3), {"vision_tower.weight": torch.ones(3)}
    for name, tensor in network.state_dict().items():
        stored[f"language_model.{name}"] = tensor
        if "proj" in name:
            scale = tensor.abs().max() / 448
            rounded = (tensor / scale).to(torch.float8_e4m3fn)
            stored |= {f"language_model.{name}": rounded, f"language_model.{name}_scale_inv": scale}
            tensor.copy_(rounded.float() * scale)
    save_file(stored, tmp_path / "model.safetensors")
    expected = network(torch.tensor([prompt])).logits[0]
    Mistral3Config(text_config=network.config).save_pretrained(tmp_path)
    model = load(tmp_path)
    torch.testing.assert_close(logits(model, prompt), expected, atol=2e-3, rtol=0)
    with pytest.raises(ModelError, match="512 tokens"):  # from there on it would scale its queries
        read(model, [1] * 513)


def test_files_that_do_not_fit_their_config_are_refused_by_name(tmp_path):
    tiny_network("llama").save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    for change, reason in (({"num_hidden_layers": 5}, "it lacks 'model.layers.4"), ({"head_dim": 16}, "do not fit")):
        (tmp_path / "config.json").write_text(json.dumps(config | change))
        with pytest.raises(ModelError, match=f"maker/tiny could not be loaded .*{reason}"):
            load(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="could not be loaded"):
        load(tmp_path)


@pytest.fixture
def saved(tmp_path):
    if not Engine("cpu", "int8").kernels:
        pytest.skip("this needs a C compiler")
    tiny_network("qwen3", initializer_range=0.05).save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("precision", ["int8", "int5"])
def test_a_second_start_packs_nothing_and_gives_the_same_logits(saved, precision, prompt, tmp_path, monkeypatch):
    first = logits(load(saved, precision, tmp_path / "kept"), prompt)
    monkeypatch.setattr(weights, "pack", lambda *_: pytest.fail("it packed again"))
    assert torch.equal(logits(load(saved, precision, tmp_path / "kept"), prompt), first)


def test_packed_weights_that_are_damaged_or_outdated_are_replaced(saved, prompt, tmp_path):
    kept = tmp_path / "kept"
    first = logits(load(saved, "int8", kept), prompt)
    [path] = kept.rglob("*.pt")
    path.write_bytes(path.read_bytes()[:5_000])
    assert torch.equal(logits(load(saved, "int8", kept), prompt), first)
    tiny_network("qwen3", seed=1).save_pretrained(saved)
    assert not torch.allclose(logits(load(saved, "int8", kept, revision="2"), prompt), first)
    assert (len(list(kept.rglob("*.pt"))), path.exists()) == (1, False)


def test_a_folder_that_cannot_be_written_only_makes_the_next_start_slower(saved, prompt, tmp_path, caplog):
    (tmp_path / "a file").touch()
    assert torch.equal(logits(load(saved, "int8", tmp_path / "a file"), prompt), logits(load(saved, "int8"), prompt))
    assert "could not be kept" in caplog.text
