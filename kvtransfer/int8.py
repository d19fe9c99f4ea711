"""Int8 linear layers that keep a language model's quality on a CPU.

A few activation channels are hundreds of times larger than the rest, so plain dynamic quantisation rounds
the rest to zero. Two steps avoid that, and neither needs calibration: an orthogonal rotation spreads each
outlier over a block of channels, and every token gets a scale of its own.
"""

import math
import warnings
from functools import cache

import torch
from torch import Tensor, nn

LARGEST_BLOCK = 128


def is_supported() -> bool:
    return torch.backends.quantized.engine in ("x86", "fbgemm")


@cache
def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(size)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.in_features = linear.in_features
        self.rotation = _hadamard(math.gcd(linear.in_features, LARGEST_BLOCK))
        self.bias = None if linear.bias is None else linear.bias.detach().float()
        weight = self._rotate(linear.weight.detach().float())
        scales = weight.abs().amax(dim=1).clamp_min(1e-12) / 127
        rounded = weight.div_(scales[:, None]).round_().to(torch.int8)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch deprecates these kernels but has no others for AVX2
            quantised = torch._make_per_channel_quantized_tensor(rounded, scales, torch.zeros_like(scales).long(), 0)
            self.packed = torch.ops.quantized.linear_prepack(quantised, None)

    def _rotate(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, len(self.rotation)) @ self.rotation).view(-1, self.in_features)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = self._rotate(inputs)
        scales = rows.abs().amax(dim=1, keepdim=True).clamp_min_(1e-12)
        # Seven bits: without VNNI the kernel sums pairs of products in 16 bits, which eight would overflow.
        outputs: Tensor = torch.ops.quantized.linear_dynamic(rows.div_(scales), self.packed, True).mul_(scales)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)


def quantise(model: nn.Module) -> None:
    """Replace every linear layer in place, one at a time so that the weights are never all in fp32."""
    for parent in [module for module in model.modules() if not isinstance(module, nn.Linear)]:
        for name in [name for name, child in parent.named_children() if isinstance(child, nn.Linear)]:
            setattr(parent, name, Int8Linear(getattr(parent, name)))
    model.float()
