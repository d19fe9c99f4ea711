"""Both models' caches over the calibration text, kept on disk so that a stopped fit resumes."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from kvtransfer.content import extract
from kvtransfer.mapper import PARTS, pair_identity
from kvtransfer.model import LanguageModel

Progress = Callable[[str, int, int], None]  # stage, steps done, steps in all

# The first tokens are attention sinks, whose extreme values would dominate a least-squares fit.
SINK_TOKENS = 4


def ignore_progress(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Recording:
    files: list[Path]  # one for each sequence

    def rows(self, side: str, part: str, layer: int) -> Tensor:
        """[tokens, width] over all sequences; `side` is "source" or "target"."""
        pieces = []
        for path in self.files:
            with safe_open(path, "pt") as file:
                pieces.append(file.get_tensor(f"{side}.{part}.{layer}"))
        return torch.cat(pieces).float()


def record(
    source: LanguageModel,
    target: LanguageModel,
    sequences: Sequence[Sequence[int]],
    folder: Path,
    *,
    prefix: Sequence[int] = (),
    dtype: torch.dtype = torch.float16,
    progress: Progress = ignore_progress,
) -> Recording:
    """Run both models over each sequence, after a shared prefix that is left out of the recording."""
    folder.mkdir(parents=True, exist_ok=True)
    models = {"source": source, "target": target}
    caches = {side: model.new_cache() for side, model in models.items()}
    files = []
    for done, sequence in enumerate(sequences):
        progress("Reading calibration text", done, len(sequences))
        token_ids = [*prefix, *sequence]
        fingerprint = json.dumps([pair_identity(source, target), len(prefix), token_ids])
        path = folder / f"{hashlib.sha256(fingerprint.encode()).hexdigest()[:24]}.safetensors"
        if not path.exists():
            tensors = {}
            for side, model in models.items():
                model.catch_up(caches[side], token_ids)
                content = extract(model, caches[side], max(len(prefix), SINK_TOKENS))
                for part in PARTS:
                    for layer, rows in enumerate(getattr(content, part)):
                        tensors[f"{side}.{part}.{layer}"] = rows.to(dtype, copy=True).contiguous()
            save_file(tensors, path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        files.append(path)
    progress("Reading calibration text", len(sequences), len(sequences))
    return Recording(files)
