"""Torch's int8 kernel, used so that it keeps a language model's quality.

A few activation channels are hundreds of times larger than the rest, so plain dynamic quantisation rounds
the rest to zero. Two steps avoid that, and neither needs calibration: an orthogonal rotation spreads each
outlier over a block of channels, and every token gets a scale of its own.
"""

import math
import warnings
from functools import cache

import torch
from torch import Tensor

LARGEST_BLOCK = 128


def is_supported() -> bool:
    return torch.backends.quantized.engine in ("x86", "fbgemm")


@cache
def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(size)


class FbgemmProduct:
    def __init__(self, weight: Tensor) -> None:
        self._rotation = _hadamard(math.gcd(weight.shape[1], LARGEST_BLOCK))
        weight = self._rotate(weight.float())
        scales = weight.abs().amax(dim=1).clamp_min(1e-12) / 127
        rounded = weight.div_(scales[:, None]).round_().to(torch.int8)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch deprecates these kernels but has no others as fast
            quantised = torch._make_per_channel_quantized_tensor(rounded, scales, torch.zeros_like(scales).long(), 0)
            self._packed = torch.ops.quantized.linear_prepack(quantised, None)

    def _rotate(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, len(self._rotation)) @ self._rotation).view(rows.shape)

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = self._rotate(inputs)
        scales = rows.abs().amax(dim=1, keepdim=True).clamp_min_(1e-12)
        # Seven bits: without VNNI the kernel sums pairs of products in 16 bits, which eight would overflow.
        outputs: Tensor = torch.ops.quantized.linear_dynamic(rows.div_(scales), self._packed, True).mul_(scales)
        return outputs
