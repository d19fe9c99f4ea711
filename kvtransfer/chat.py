"""Token ids for a chat, built so that a longer conversation always extends the ids of a shorter one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from transformers import AutoTokenizer

from kvtransfer.errors import ModelError

_SLOT = "@@slot@@"


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str


class ChatFormat:
    """Takes the markers between turns from the model's own template and encodes each text apart from them.

    Re-rendering the template for every turn would not do: Qwen3's drops think blocks from earlier turns, and
    any template would read a control token that a user typed.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        if not tokenizer.chat_template:
            raise ModelError(f"{tokenizer.name_or_path} has no chat template. Choose an instruction-tuned model.")
        messages = [{"role": role, "content": _SLOT} for role in ("system", "user", "assistant", "user")]
        rendered = tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        markers = [self._ids(marker) for marker in rendered.split(_SLOT)]
        if len(markers) != len(messages) + 1:
            raise ModelError(f"{tokenizer.name_or_path} takes no system prompt. Choose a model that does.")
        self._start, self._open_first_user, self._open_assistant, self._open_user, self._open_answer = markers
        controls = [token for token in tokenizer.get_added_vocab() if len(token.strip()) > 1]
        self._control = re.compile("|".join(map(re.escape, controls)) or r"(?!)")
        self.stop_ids = frozenset(tokenizer.added_tokens_decoder)

    @classmethod
    def load(cls, folder: Path) -> "ChatFormat":
        try:
            return cls(AutoTokenizer.from_pretrained(folder))
        except (OSError, ValueError) as error:
            raise ModelError(f"No tokenizer could be loaded from {folder}. Check or delete that folder.") from error

    def shares_ids_with(self, other: "ChatFormat") -> bool:
        return bool(self._tokenizer.get_vocab() == other._tokenizer.get_vocab())

    def encode(self, text: str) -> list[int]:
        """Plain text only: a control token's spelling is broken by a space."""
        return self._ids(self._control.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text))

    def decode(self, token_ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(token_ids), skip_special_tokens=True))

    def words(self) -> list[str]:
        """The whole Latin words of the vocabulary."""
        spelt = self._tokenizer.batch_decode([[token] for token in range(self._tokenizer.vocab_size)])
        return [word.strip() for word in spelt if re.fullmatch(" [A-Za-z][a-z]{4,}", word)]

    def prefix(self, instructions: str) -> list[int]:
        """The system prompt, up to where the user starts to speak."""
        return [*self._start, *self.encode(instructions), *self._open_first_user]

    def history(self, turns: Sequence[Turn]) -> list[int]:
        """The turns after the prefix. Ends inside a user turn, so that a question can follow."""
        token_ids: list[int] = []
        for role, run in groupby(turns, key=lambda turn: turn.role):
            if role == "user":
                token_ids += [token for turn in run for token in self.encode(turn.text + "\n")]
            else:
                token_ids += [*self._open_assistant, *self.encode("\n".join(t.text for t in run)), *self._open_user]
        return token_ids

    def question(self, text: str, answer_start: str = "") -> list[int]:
        """The end of the user's turn and the start of the answer."""
        return [*self.encode(text), *self._open_answer, *self.encode(answer_start)]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])
