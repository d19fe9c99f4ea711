"""The int8 engine beside llama.cpp's Q8_0 on the same weights, and its perplexity beside transformers in fp32.

python benchmarks/engine.py MODEL TEXT.jsonl path/to/llama-bench

MODEL is a Llama-architecture model, and TEXT.jsonl has {"text"} lines. Needs `pip install gguf`.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gguf
import torch
from transformers import AutoModelForCausalLM

from kvtransfer.chat import ChatFormat
from kvtransfer.engine.linear import Engine
from kvtransfer.model import LanguageModel
from supportbot.models.files import locate

PREFILL, DECODE, ROUNDS, PERPLEXITY_TOKENS = 256, 32, 3, 512


def write_gguf(network, path):
    """With no vocabulary, since llama-bench feeds random token ids."""
    config, writer = network.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names, q8 = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers),
        gguf.GGMLQuantizationType.Q8_0,
    )
    for name, parameter in network.named_parameters():
        weight, name = parameter.detach().float().numpy(), names.get_name(name, try_suffixes=(".weight",))
        if weight.ndim == 1:
            writer.add_tensor(name, weight)
        else:
            writer.add_tensor(name, gguf.quantize(weight, q8), raw_dtype=q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def llama_speeds(program, path):
    sizes = ["-p", str(PREFILL), "-n", str(DECODE), "-t", str(torch.get_num_threads()), "-r", "1", "--no-warmup"]
    output = subprocess.run([program, "-m", path, *sizes, "-o", "json"], check=True, capture_output=True).stdout
    return [test["avg_ts"] for test in json.loads(output)]


def our_speeds(model, cache, token_ids):
    """Like llama-bench, it decodes from an empty cache, one token at a time with no drafting."""
    speeds = []
    for steps in ([token_ids[:PREFILL]], [[token] for token in token_ids[:DECODE]]):
        cache.crop(0)
        started = time.perf_counter()
        for step in steps:
            model.logits(cache, step)
        speeds.append(len(cache) / (time.perf_counter() - started))
    return speeds


def perplexity(logits, token_ids):
    return float(torch.nn.functional.cross_entropy(logits[:-1], torch.tensor(token_ids[1:])).exp())


def main(name, text, program):
    files = locate(name, "the first argument")
    prose = "\n".join(json.loads(line)["text"] for line in Path(text).read_text().splitlines()[:50])
    token_ids = ChatFormat.load(files.folder).encode(prose)[:PERPLEXITY_TOKENS]
    network = AutoModelForCausalLM.from_pretrained(files.folder, dtype=torch.float32)
    model = LanguageModel(network, name=name, revision=files.revision, engine=Engine.choose("int8", "cpu"))
    with torch.no_grad():
        exact = perplexity(network(torch.tensor([token_ids])).logits[0], token_ids)
    cache = model.new_cache()
    ours = perplexity(model.logits(cache, token_ids, last=len(token_ids)), token_ids)
    print(json.dumps({"perplexity": {"fp32": round(exact, 3), "int8": round(ours, 3)}}), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_gguf(network, path := Path(scratch) / "model.gguf")
        rounds = [(our_speeds(model, cache, token_ids), llama_speeds(program, path)) for _ in range(ROUNDS)]
    for engine, runs in zip(("supportbot", "llama.cpp"), zip(*rounds, strict=True), strict=True):
        prefill, decode = (round(statistics.median(speeds), 1) for speeds in zip(*runs, strict=True))
        print(json.dumps({"engine": engine, "prefill": prefill, "decode": decode, "rounds": runs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
