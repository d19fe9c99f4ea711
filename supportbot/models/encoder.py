"""The sentence encoder, with a file of the vectors that it has computed for examples and shop documents."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from routing.encoding import Vectors
from supportbot.errors import UserError

LONGEST_TEXT = 128  # tokens; the encoder was trained on no more
BATCH = 32
# Single messages are customers' words and must not be kept; examples and documents come in batches.
SMALLEST_STORED_BATCH = 12
STORED_BATCHES = 200


class SentenceEncoder:
    def __init__(self, folder: Path, revision: str, cache_folder: Path) -> None:
        transformers_logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            self._network = AutoModel.from_pretrained(folder).eval()
        except (OSError, ValueError) as error:
            raise UserError(f"No encoder could be loaded from {folder}. Check SUPPORTBOT_ENCODER_MODEL.") from error
        self._revision = revision
        self._folder = cache_folder / "vectors"

    def encode(self, texts: Sequence[str]) -> Vectors:
        if len(texts) < SMALLEST_STORED_BATCH:
            return self._compute(texts)
        digest = hashlib.sha256(repr((self._revision, list(texts))).encode()).hexdigest()
        path = self._folder / f"{digest[:32]}.npy"
        try:
            vectors: Vectors = np.load(path)
            path.touch()
        except (OSError, ValueError, EOFError):
            vectors = self._compute(texts)
            self._folder.mkdir(parents=True, exist_ok=True)
            np.save(path, vectors)
            for old in sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-STORED_BATCHES]:
                old.unlink(missing_ok=True)
        return vectors

    @torch.inference_mode()
    def _compute(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), self._network.config.hidden_size), dtype=np.float32)
        by_length = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        for start in range(0, len(texts), BATCH):
            rows = by_length[start : start + BATCH]
            batch = self._tokenizer(
                [texts[i] for i in rows], padding=True, truncation=True, max_length=LONGEST_TEXT, return_tensors="pt"
            )
            states = self._network(**batch).last_hidden_state * batch["attention_mask"][..., None]
            vectors[rows] = torch.nn.functional.normalize(states.sum(1)).numpy()
        return vectors
