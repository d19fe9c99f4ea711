"""Builds and calls avx2.c. Where it cannot be built, torch's own int8 kernel does the same job more slowly."""

import ctypes
import logging
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

BLOCK, PANEL = 64, 16
FLAGS = "-O3 -mavx2 -mfma -fopenmp -ffinite-math-only -fno-math-errno -fno-signed-zeros -fno-strict-aliasing"

log = logging.getLogger(__name__)


@cache
def _processor_flags() -> set[str]:
    return set(Path("/proc/cpuinfo").read_text().split()) if sys.platform == "linux" else set()


def has_vnni() -> bool:
    """With these instructions, torch's own kernel is the faster one."""
    return bool(_processor_flags() & {"avx512_vnni", "avx_vnni"})


@cache
def library() -> ctypes.CDLL | None:
    """Compiled afresh in each process, which takes about a second and leaves no stale binary anywhere."""
    if not {"avx2", "fma"} <= _processor_flags():
        return None
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_suffix(".c"), Path(folder) / "avx2.so"
        command = [os.environ.get("CC", "cc"), *FLAGS.split(), "-shared", "-fPIC", str(source), "-o", str(built), "-lm"]
        try:
            subprocess.run(command, check=True, capture_output=True, timeout=120)
            return ctypes.CDLL(str(built))
        except (OSError, subprocess.SubprocessError) as error:
            log.warning("The models would be faster with gcc installed (%s).", type(error).__name__)
            return None


def _call(function: "ctypes._NamedFuncPointer", *arguments: Tensor | int) -> None:
    function(
        *(ctypes.c_void_p(a.data_ptr()) if isinstance(a, Tensor) else ctypes.c_int64(a) for a in arguments),
        torch.get_num_threads(),
    )


class Avx2Product:
    def __init__(self, weight: Tensor, kernel: ctypes.CDLL) -> None:
        self._outputs, self._inputs = weight.shape
        if not self.takes(weight):
            raise ValueError(f"The kernel needs whole blocks and panels, not a shape of {tuple(weight.shape)}")
        self._kernel = kernel
        self._row_bytes = ctypes.c_int64.in_dll(kernel, "block_bytes").value * self._inputs // BLOCK
        self._packed = torch.empty(weight.numel(), dtype=torch.uint8)
        self._scales = torch.empty(self._outputs, dtype=torch.float32)
        # A few rows at a time, so that the weights are never all in fp32.
        for start in range(0, self._outputs, 16 * PANEL):
            rows = weight[start : start + 16 * PANEL].float().contiguous()
            _call(
                kernel.pack, rows, len(rows), self._inputs, self._packed[start * self._inputs :], self._scales[start:]
            )

    @staticmethod
    def takes(weight: Tensor) -> bool:
        return weight.shape[0] % PANEL == 0 and weight.shape[1] % BLOCK == 0

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = inputs.float().contiguous().view(len(inputs), self._inputs)
        scratch = torch.empty(len(rows) * self._row_bytes, dtype=torch.uint8)
        outputs = rows.new_empty(len(rows), self._outputs)
        weights = (self._packed, self._scales, self._outputs)
        _call(self._kernel.multiply, rows, len(rows), self._inputs, *weights, scratch, outputs)
        return outputs
