"""Runs a model whose weights cannot be had, from its real config.json and random weights of the real size.

python benchmarks/real_size.py FOLDER

The weights are written beside the config. A first start and a restart each run in a process of their own, and then the
first two layers' logits are compared with those of transformers.
"""

import json
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM

from kvtransfer.engine.checkpoint import Checkpoint, read_config
from kvtransfer.engine.choice import Engine
from kvtransfer.engine.weights import Weights
from kvtransfer.model import LanguageModel

PROMPT = list(range(1_000, 1_256))


def write_weights(folder):
    """A file for each tensor, so that they are never all in memory."""
    with torch.device("meta"):
        network = AutoModelForCausalLM.from_config(read_config(folder))
    files, noise = {}, (0.02 * torch.randn(10_000_019)).bfloat16()
    for number, (name, parameter) in enumerate(network.named_parameters()):
        count = parameter.numel()
        drawn = noise.roll(7_919 * number).repeat(count // len(noise) + 1)[:count].view(parameter.shape)
        files[name] = f"model-{number}.safetensors"
        save_file({name: drawn + 1 if drawn.ndim == 1 else drawn}, folder / files[name])
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))


def start(folder, kept_in):
    started = time.perf_counter()
    model = LanguageModel.load(
        folder, name=folder.name, revision="random", engine=Engine.choose("int8", "cpu", kept_in)
    )
    loaded = time.perf_counter()
    model.logits(model.new_cache(), PROMPT)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return {"load_seconds": loaded - started, "prompt_seconds": time.perf_counter() - loaded, "peak_gb": peak}


@torch.no_grad()
def error_beside_transformers(folder):
    config, tensors = read_config(folder), Checkpoint(folder)
    config.num_hidden_layers = 2
    with torch.device("meta"):
        network = AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    network.load_state_dict({name: tensors[name].float() for name, _ in network.named_parameters()}, False, True)
    network.tie_weights()
    network.model.rotary_emb = type(network.model.rotary_emb)(config)
    expected = network(torch.tensor([PROMPT]), logits_to_keep=8, use_cache=False).logits[0]
    model = LanguageModel(config, Weights(tensors, Engine("cpu", "int8")), name=folder.name, revision="random")
    return float((model.logits(model.new_cache(), PROMPT, last=8) - expected).norm() / expected.norm())


def main(folder):
    if not (folder / "model.safetensors.index.json").exists():
        write_weights(folder)
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("first start", "restart"):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                figures = process.submit(start, folder, Path(scratch)).result()
            print(
                json.dumps({"start": kind} | {name: round(figure, 2) for name, figure in figures.items()}), flush=True
            )
        print(
            json.dumps({"packed_gb": round(sum(path.stat().st_size for path in Path(scratch).rglob("*.pt")) / 1e9, 2)})
        )
    print(json.dumps({"error_in_logits": round(error_beside_transformers(folder), 4)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
