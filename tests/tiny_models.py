"""Real architectures with tiny random weights."""

import torch
from transformers import (
    AutoModelForCausalLM,
    LlamaConfig,
    Ministral3Config,
    MistralConfig,
    Qwen2Config,
    Qwen3Config,
    SmolLM3Config,
)

from kvtransfer.engine.choice import Engine
from kvtransfer.engine.weights import Weights
from kvtransfer.model import LanguageModel

# Each has its own rotary base, and a head size that is not hidden size ÷ heads.
ARCHITECTURES = {"llama": (LlamaConfig, 1e5), "qwen3": (Qwen3Config, 1e6), "mistral": (MistralConfig, 500.0)}
# These differ from one of those only in how they are loaded, or in their positions.
VARIANTS = {"smollm3": (SmolLM3Config, 5e6), "qwen2": (Qwen2Config, 1e6), "ministral3": (Ministral3Config, 1e6)}
YARN = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4.0, "original_max_position_embeddings": 512}


def tiny_network(architecture, *, seed=0, **overrides):
    config_class, rotary_base = (ARCHITECTURES | VARIANTS)[architecture]
    settings = {
        "vocab_size": 512,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 4,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 8,
        "max_position_embeddings": 2048,
        "initializer_range": 0.2,
        "sliding_window": None,
        "rope_parameters": {"rope_type": "default", "rope_theta": rotary_base},
    }
    torch.manual_seed(seed)
    return AutoModelForCausalLM.from_config(config_class(**settings | overrides)).eval()


def tiny_model(architecture, *, seed=0, precision="fp32", **overrides):
    network = tiny_network(architecture, seed=seed, **overrides)
    return model_of(network, name=architecture, revision=f"seed{seed}", precision=precision)


def model_of(network, *, name="tiny", revision="1", precision="fp32"):
    weights = Weights(network.state_dict(), Engine("cpu", precision))
    return LanguageModel(network.config, weights, name=name, revision=revision)


def read(model, token_ids, state_layers=()):
    cache = model.new_cache(state_layers)
    model.read(cache, token_ids)
    return cache
