"""Maps from one model's cache to another's, and the file that holds one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from kvtransfer.content import Content
from kvtransfer.errors import MapperError
from kvtransfer.model import LanguageModel

FORMAT_VERSION = "1"
PARTS = ("keys", "values")


class Mapper(Protocol):
    @property
    def state_layers(self) -> Sequence[int]:
        """The source's layers whose residual states the map needs beside keys and values."""

    def __call__(self, source: Content) -> Content: ...


def pair_identity(source: LanguageModel, target: LanguageModel) -> dict[str, str]:
    """What must be unchanged for a fitted map to hold."""
    return {
        f"{side} {fact}": getattr(model, fact)
        for side, model in (("source", source), ("target", target))
        for fact in ("revision", "precision")
    }


@dataclass(frozen=True)
class RidgeMapper:
    """The published method (Heo et al., arXiv 2608.03893): an affine map from k source layers to each target layer.

    Every head of a target layer reads the same features, so their maps are the column blocks of one matrix.
    """

    identity: dict[str, str]
    source_layers: list[list[int]]
    tensors: dict[str, Tensor]  # "<part>.<target layer>.weight" is [k × source width, target width]
    state_layers: Sequence[int] = ()

    def __call__(self, source: Content) -> Content:
        return Content(source.token_ids, self._map("keys", source.keys), self._map("values", source.values), {})

    def _map(self, part: str, source: Sequence[Tensor]) -> list[Tensor]:
        return [
            torch.addmm(
                self.tensors[f"{part}.{layer}.bias"].float(),
                torch.cat([source[i] for i in chosen], dim=1),
                self.tensors[f"{part}.{layer}.weight"].float(),
            )
            for layer, chosen in enumerate(self.source_layers)
        ]

    def save(self, path: Path) -> None:
        metadata = {"format": FORMAT_VERSION, "method": "ridge", "source layers": json.dumps(self.source_layers)}
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        save_file(
            {name: t.half().contiguous() for name, t in self.tensors.items()}, unfinished, metadata | self.identity
        )
        unfinished.replace(path)


def load_mapper(path: Path, source: LanguageModel, target: LanguageModel) -> RidgeMapper:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if (metadata.get("format"), metadata.get("method")) != (FORMAT_VERSION, "ridge"):
                raise MapperError(f"{path.name} is in a format that this version does not know. Fit it again.")
            identity = pair_identity(source, target)
            for fact, actual in identity.items():
                if metadata.get(fact) != actual:
                    raise MapperError(
                        f"{path.name} was fitted for {fact} {metadata.get(fact)}, not {actual}. Fit it again."
                    )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise MapperError(f"{path.name} cannot be read ({error}). Fit it again.") from error
    return RidgeMapper(identity, json.loads(metadata["source layers"]), tensors)
