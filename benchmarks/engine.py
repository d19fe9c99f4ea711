"""Our engine beside llama.cpp, on the same weights: perplexity, and the speed of reading and of decoding.

python benchmarks/engine.py MODEL TEXT.jsonl FOLDER

MODEL is a Llama-architecture model, and TEXT.jsonl has {"text"} lines. Each engine's files and perplexities are kept in
FOLDER, so a second run only times them. Needs `pip install gguf llama-cpp-python`, which compiles for this processor.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import gguf
import llama_cpp
import numpy as np
import torch

from kvtransfer.chat import ChatFormat
from kvtransfer.engine.checkpoint import Checkpoint, read_config
from kvtransfer.engine.choice import Engine
from kvtransfer.model import LanguageModel
from supportbot.models.files import locate

PREFILL, DECODE, ROUNDS = 256, 32, 5
TEXTS, TEXT_TOKENS = 4, 512
OURS, THEIRS = ("int8", "int5", "int4"), ("Q8_0", "Q5_K_M", "Q4_K_M")


def write_gguf(folder, path):
    """With no vocabulary, since it is given token ids."""
    config, writer = read_config(folder), gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, tensor in Checkpoint(folder).items():
        if "q_proj" in name or "k_proj" in name:  # it turns neighbouring channels together, not a head's two halves
            tensor = tensor.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
        weight = tensor.float() if tensor.ndim == 1 else tensor.half()
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weight.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class Theirs:
    def __init__(self, files, kind, folder):
        whole, path, threads = folder / "f16.gguf", folder / f"{kind}.gguf", torch.get_num_threads()
        if not whole.exists():
            write_gguf(files.folder, whole)
        if not path.exists():
            options = llama_cpp.llama_model_quantize_default_params()
            options.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
            assert llama_cpp.llama_model_quantize(bytes(whole), bytes(path), options) == 0
        model = llama_cpp.llama_model_load_from_file(bytes(path), llama_cpp.llama_model_default_params())
        options = llama_cpp.llama_context_default_params()
        options.n_ctx, options.n_threads, options.n_threads_batch = TEXT_TOKENS, threads, threads
        self._context = llama_cpp.llama_init_from_model(model, options)
        self._batch, self._held = llama_cpp.llama_batch_init(TEXT_TOKENS, 0, 1), 0
        self._vocabulary = read_config(files.folder).vocab_size

    def forget(self):
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self._context), True)
        self._held = 0

    def logits(self, token_ids, last=1):
        batch = self._batch
        for place, token in enumerate(token_ids):
            batch.token[place], batch.pos[place] = token, self._held + place
            batch.n_seq_id[place], batch.seq_id[place][0], batch.logits[place] = 1, 0, place >= len(token_ids) - last
        batch.n_tokens, self._held = len(token_ids), self._held + len(token_ids)
        assert llama_cpp.llama_decode(self._context, batch) == 0
        logits = llama_cpp.llama_get_logits(self._context)
        return torch.from_numpy(np.ctypeslib.as_array(logits, (last, self._vocabulary)))


class Ours:
    def __init__(self, files, precision, folder):
        engine = Engine.choose(precision, "cpu", folder)
        self._model = LanguageModel.load(files.folder, name=files.name, revision=files.revision, engine=engine)
        self._cache = self._model.new_cache()

    def forget(self):
        self._cache.crop(0)

    def logits(self, token_ids, last=1):
        return self._model.logits(self._cache, token_ids, last=last)


def speeds(engine, token_ids):
    """Like llama-bench, it decodes from an empty cache, one token at a time with no drafting."""
    engine.forget()
    engine.logits(token_ids[:1])  # brings the weights into memory
    rates = []
    for steps in ([token_ids[:PREFILL]], [[token] for token in token_ids[:DECODE]]):
        engine.forget()
        started = time.perf_counter()
        for step in steps:
            engine.logits(step)
        rates.append(sum(map(len, steps)) / (time.perf_counter() - started))
    return rates


def perplexity(engine, token_ids):
    losses = []
    for text in torch.tensor(token_ids).view(TEXTS, TEXT_TOKENS):
        engine.forget()
        losses.append(torch.nn.functional.cross_entropy(engine.logits(text.tolist(), TEXT_TOKENS)[:-1], text[1:]))
    return round(float(torch.stack(losses).mean().exp()), 3)


def main(name, text, folder):
    files, engines = locate(name, "the first argument"), {}
    prose = "\n".join(json.loads(line)["text"] for line in text.read_text().splitlines()[:50])
    token_ids = ChatFormat.load(files.folder).encode(prose)[: TEXTS * TEXT_TOKENS]
    folder.mkdir(parents=True, exist_ok=True)
    for kind in ("bf16", *OURS, *THEIRS):
        engine = (Theirs if kind in THEIRS else Ours)(files, kind, folder)
        if not (kept := folder / f"{kind}.perplexity").exists():
            kept.write_text(str(perplexity(engine, token_ids)))
        print(json.dumps({"weights": kind, "perplexity": float(kept.read_text())}), flush=True)
        if kind != "bf16":
            engines[kind] = engine
    rounds = [[speeds(engine, token_ids) for engine in engines.values()] for _ in range(ROUNDS)]
    for kind, runs in zip(engines, zip(*rounds, strict=True), strict=True):
        prefill, decode = ([round(rate, 1) for rate in rates] for rates in zip(*runs, strict=True))
        medians = {"prefill": statistics.median(prefill), "decode": statistics.median(decode)}
        print(json.dumps({"weights": kind} | medians | {"rounds": [prefill, decode]}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
