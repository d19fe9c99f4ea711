"""Where a model runs and at what precision, and linear layers that follow that choice."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import linear

from kvtransfer.engine import avx2, fbgemm
from kvtransfer.errors import ModelError

Precision = Literal["int8", "bf16", "fp32"]


@dataclass(frozen=True)
class Engine:
    device: str = "cpu"
    precision: Precision = "fp32"

    @classmethod
    def choose(cls, precision: Precision, device: str = "auto") -> "Engine":
        """The nearest to the wanted precision that the machine has. Int8 is for x86; a GPU takes bf16 for it."""
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        elif device != "cpu" and not getattr(torch, device).is_available():
            raise ModelError(f"Torch finds no {device} device. Install a build of torch that has it, or use the cpu.")
        if precision == "int8" and device != "cpu":
            precision = "bf16"
        elif precision == "int8" and not fbgemm.is_supported():
            precision = "fp32"
        return cls(device, precision)

    @property
    def dtype(self) -> torch.dtype:
        """Of activations and caches."""
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    def place(self, tensor: Tensor) -> Tensor:
        """Always a copy, so that a model keeps no hold on its memory-mapped file."""
        return tensor.detach().to(self.device, self.dtype, copy=True)


def _product(weight: Tensor, engine: Engine) -> Callable[[Tensor], Tensor]:
    if engine.precision != "int8":
        return partial(linear, weight=engine.place(weight))
    if avx2.Avx2Product.takes(weight) and not avx2.has_vnni() and (kernel := avx2.library()):
        return avx2.Avx2Product(weight, kernel)
    return fbgemm.FbgemmProduct(weight)


class Linear:
    """Takes [rows, inputs] to [rows, outputs], with a weight of [outputs, inputs]."""

    def __init__(self, weight: Tensor, bias: Tensor | None, engine: Engine) -> None:
        self._product = _product(weight.detach(), engine)
        self.cost = weight.numel()  # multiplications a row
        self._bias = None if bias is None else engine.place(bias)

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs = self._product(inputs)
        return outputs if self._bias is None else outputs.add_(self._bias)
