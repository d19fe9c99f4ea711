"""What one kind of errand must supply to the mechanism in `steps.py`."""

from typing import Protocol

from supportbot.conversation.desk import Visit
from supportbot.conversation.errands.heard import Heard
from supportbot.conversation.errands.model import Step
from supportbot.conversation.updating.facts import Pending


class Flow(Protocol):
    """Each is a module."""

    ACTIONS: tuple[str, ...]
    TOPIC: str  # the intent under which the owner's rules and the report see it

    def is_on(self, visit: Visit) -> bool: ...

    def opened_by(self, heard: Heard) -> Pending | None:
        """If the message begins one of its errands. `heard.facts.pending` is any that is under way."""

    def take_details(self, heard: Heard, pending: Pending) -> bool:
        """Notes what the message gives. Returns whether it gave anything, even what was known already."""

    def next_step(self, heard: Heard, pending: Pending) -> Step:
        """It must follow from the errand and the records alone, so that the same terms give the same read-back."""
