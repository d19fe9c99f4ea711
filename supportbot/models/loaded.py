"""The pair of language models in memory, each loaded when it is first needed."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from transformers.utils import logging as transformers_logging

from kvtransfer.chat import ChatFormat, Turn
from kvtransfer.engine.choice import Engine
from kvtransfer.files import fingerprint
from kvtransfer.handoff import Mapper
from kvtransfer.maps.storage import load_mapper
from kvtransfer.model import LanguageModel
from supportbot.errors import UserError
from supportbot.models.files import ModelFiles, Pair
from supportbot.models.prompts import INSTRUCTIONS, readable
from supportbot.settings import Settings


class MapKind(StrEnum):
    FORWARD = "small-to-large"
    REVERSE = "large-to-small"
    PUBLISHED = "published"

    @property
    def source_name(self) -> str:
        return "large" if self is MapKind.REVERSE else "small"


class LoadedPair:
    def __init__(self, pair: Pair, settings: Settings) -> None:
        self.pair = pair
        self.settings = settings
        self.engine = Engine.choose(settings.precision, settings.device, settings.cache / "engine")
        transformers_logging.disable_progress_bar()

    def _load(self, files: ModelFiles | None, engine: Engine) -> LanguageModel:
        if files is None:
            raise UserError(
                "This needs both language models. Unset SUPPORTBOT_SMALL_MODEL and SUPPORTBOT_LARGE_MODEL, or name two."
            )
        return LanguageModel.load(files.folder, name=files.name, revision=files.revision, engine=engine)

    @cached_property
    def small(self) -> LanguageModel:
        """It has little weight to save, and the head that triages was trained on its states in 8 bits."""
        return self._load(self.pair.small, self.engine.at_least_int8)

    @cached_property
    def large(self) -> LanguageModel:
        return self._load(self.pair.large, self.engine)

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

    def history(self, turns: Sequence[Turn]) -> list[int]:
        """The turns as the models are given them, after the prefix."""
        return self.chat.history([Turn(turn.role, readable(turn.text, self.pair.languages)) for turn in turns])

    @property
    def mapper_folder(self) -> Path:
        revisions = [files.revision for files in (self.pair.small, self.pair.large) if files]
        return self.settings.cache / "mappers" / fingerprint(revisions, self.engine.precision)

    def mapper_path(self, kind: MapKind) -> Path:
        return self.mapper_folder / f"{kind}.safetensors"

    def source_and_target(self, kind: MapKind) -> tuple[LanguageModel, LanguageModel]:
        return (self.large, self.small) if kind is MapKind.REVERSE else (self.small, self.large)

    def load_mapper(self, kind: MapKind) -> Mapper:
        return load_mapper(self.mapper_path(kind), *self.source_and_target(kind))
