"""The pair of language models in memory, each loaded when it is first needed."""

import hashlib
from functools import cached_property
from pathlib import Path

from transformers.utils import logging as transformers_logging

from kvtransfer.chat import ChatFormat
from kvtransfer.model import LanguageModel
from supportbot.answering.prompts import INSTRUCTIONS
from supportbot.errors import UserError
from supportbot.models.files import ModelFiles, Pair
from supportbot.settings import Settings


class LoadedPair:
    def __init__(self, pair: Pair, settings: Settings) -> None:
        self.pair = pair
        self.settings = settings
        transformers_logging.disable_progress_bar()

    def _load(self, files: ModelFiles | None) -> LanguageModel:
        if files is None:
            raise UserError(
                "This needs both language models. Unset SUPPORTBOT_SMALL_MODEL and SUPPORTBOT_LARGE_MODEL, or name two."
            )
        return LanguageModel.load(
            files.folder, name=files.name, revision=files.revision, precision=self.settings.precision
        )

    @cached_property
    def small(self) -> LanguageModel:
        return self._load(self.pair.small)

    @cached_property
    def large(self) -> LanguageModel:
        return self._load(self.pair.large)

    @cached_property
    def chat(self) -> ChatFormat:
        first, *others = [ChatFormat.load(files.folder) for files in (self.pair.large, self.pair.small) if files]
        if not all(first.shares_ids_with(other) for other in others):
            raise UserError(
                "The two models have different tokenizers. Set SUPPORTBOT_SMALL_MODEL "
                "and SUPPORTBOT_LARGE_MODEL to one family."
            )
        return first

    @cached_property
    def prefix(self) -> list[int]:
        return self.chat.prefix(INSTRUCTIONS)

    @property
    def mapper_folder(self) -> Path:
        revisions = [files.revision for files in (self.pair.small, self.pair.large) if files]
        return (
            self.settings.cache
            / "mappers"
            / hashlib.sha256(repr((revisions, self.settings.precision)).encode()).hexdigest()[:16]
        )

    @property
    def mapper_path(self) -> Path:
        return self.mapper_folder / "small-to-large.safetensors"
