"""Fits the mapper for the configured pair, and gates it."""

import shutil
from typing import Any

from filelock import FileLock, Timeout

from kvtransfer.chat import Turn
from kvtransfer.fit import ROWS_PER_FEATURE, fit_mapper
from kvtransfer.recording import Progress, record
from supportbot.errors import UserError
from supportbot.knowledge.base import Knowledge
from supportbot.models.conversations import calibration_turns
from supportbot.models.gate import run_gate
from supportbot.models.loaded import LoadedPair

SEQUENCE_TOKENS = 512
SOURCE_LAYERS = 4
DEFAULT_TOKENS = 8_192


def fit_and_gate(
    models: LoadedPair, knowledge: Knowledge, text: str | None, tokens: int | None, progress: Progress
) -> dict[str, Any]:
    """Stopped and started again, it resumes from the sequences already recorded."""
    small, large, chat = models.small, models.large, models.chat
    tokens = tokens or max(DEFAULT_TOKENS, (ROWS_PER_FEATURE + 1) * SOURCE_LAYERS * small.geometry.width)
    sequences: list[list[int]] = []
    if text is not None:
        ids = chat.encode(text[: 8 * tokens])[:tokens]
        sequences = [ids[start : start + SEQUENCE_TOKENS] for start in range(0, len(ids), SEQUENCE_TOKENS)]
    else:
        endless = calibration_turns(knowledge, models.pair.languages)
        while len(sequences) * SEQUENCE_TOKENS < tokens:
            turns: list[Turn] = []
            while len(chat.history(turns)) < SEQUENCE_TOKENS:
                turns += [next(endless), next(endless)]
            sequences.append(chat.history(turns)[:SEQUENCE_TOKENS])
    models.mapper_folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(models.mapper_folder / "fit.lock", timeout=0):
            recording = record(
                small, large, sequences, models.mapper_folder / "recording", prefix=models.prefix, progress=progress
            )
            mapper = fit_mapper(small, large, recording, source_layers=SOURCE_LAYERS, progress=progress)
            mapper.save(models.mapper_path)
            report = run_gate(models, mapper, progress)
            shutil.rmtree(models.mapper_folder / "recording")
    except Timeout as error:
        raise UserError("Another fit of this pair is running. Wait for it to finish.") from error
    return report
