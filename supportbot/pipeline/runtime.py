"""The parts that a worker or a replay needs, each built on first use so that only its users load torch."""

from functools import cached_property
from typing import TYPE_CHECKING

from routing.encoding import Encoder
from routing.intents import IntentClassifier
from supportbot.connections.channels import Channels
from supportbot.database import Database
from supportbot.models.files import Pair, locate_encoder, locate_pair
from supportbot.pipeline.triage import Triage
from supportbot.settings import Settings

if TYPE_CHECKING:
    from supportbot.pipeline.escalation import Escalation


def load_encoder(settings: Settings) -> Encoder | None:
    if not (files := locate_encoder(settings)):
        return None
    from supportbot.models.encoder import SentenceEncoder

    return SentenceEncoder(files.folder, files.revision, settings.cache)


class Runtime:
    def __init__(self, settings: Settings, database: Database, *, introduce: bool = True) -> None:
        self.settings = settings
        self.database = database
        self._introduce = introduce

    @cached_property
    def pair(self) -> Pair:
        return locate_pair(self.settings)

    @cached_property
    def encoder(self) -> Encoder | None:
        return load_encoder(self.settings)

    @cached_property
    def classifier(self) -> IntentClassifier:
        return IntentClassifier(self.encoder)

    @cached_property
    def triage(self) -> Triage:
        return Triage(self.database, self.classifier, self.encoder, self.pair, introduce=self._introduce)

    @cached_property
    def escalation(self) -> "Escalation":
        from supportbot.models.assistant import Assistant
        from supportbot.models.loaded import LoadedPair
        from supportbot.pipeline.escalation import Escalation

        return Escalation(self.database, Assistant(LoadedPair(self.pair, self.settings)), introduce=self._introduce)

    @cached_property
    def channels(self) -> Channels:
        return Channels(self.settings, self.database)
