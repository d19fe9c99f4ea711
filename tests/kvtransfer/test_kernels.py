import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kvtransfer.engine import avx2, fbgemm
from kvtransfer.engine.linear import Engine, Linear
from kvtransfer.errors import ModelError

pytestmark = pytest.mark.skipif(not fbgemm.is_supported(), reason="this processor has no int8 kernels")


@pytest.fixture(scope="module", params=["avx2", "fbgemm"])
def kernel(request):
    if request.param == "fbgemm":
        return fbgemm.FbgemmProduct
    if not (library := avx2.library()):
        pytest.skip("this needs AVX2 and a C compiler")
    return lambda weight: avx2.Avx2Product(weight, library)


def worst_error(kernel, inputs, weight):
    """As a share of the largest that each product could be."""
    bound = inputs.norm(dim=1)[:, None] * weight.norm(dim=1)
    return ((kernel(weight)(inputs) - inputs @ weight.T).abs() / bound).max()


@given(rows=st.integers(1, 11), blocks=st.integers(1, 5), panels=st.integers(1, 20), seed=st.integers(0, 999))
def test_every_shape_multiplies_rightly(kernel, rows, blocks, panels, seed):
    torch.manual_seed(seed)
    assert worst_error(kernel, torch.randn(rows, 64 * blocks), torch.randn(16 * panels, 64 * blocks)) < 0.02


def test_outlying_channels_and_tokens_do_not_drown_the_rest(kernel):
    torch.manual_seed(0)
    inputs, weight = torch.randn(16, 256), torch.randn(64, 256)
    inputs[:, 7] *= 100
    inputs[0] *= 1000
    expected = inputs @ weight.T
    assert ((kernel(weight)(inputs) - expected).norm(dim=1) / expected.norm(dim=1)).max() < 0.03


def test_inputs_that_equal_the_weights_do_not_overflow(kernel):
    # A single channel rotates into equal values everywhere, which gives the largest sums there can be.
    weight = torch.cat([torch.eye(64), -torch.eye(64), torch.ones(16, 64), torch.randn(16, 64)])
    assert worst_error(kernel, weight, weight) < 0.03


def test_rows_of_zeros_give_zeros(kernel):
    assert kernel(torch.zeros(16, 64))(torch.zeros(2, 64)).abs().max() < 1e-9


def test_with_no_compiler_torchs_kernel_is_used(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setattr(avx2, "library", avx2.library.__wrapped__)
    assert avx2.library() is None
    assert worst_error(lambda w: Linear(w, None, Engine("cpu", "int8")), torch.randn(3, 64), torch.randn(16, 64)) < 0.02


def test_a_gpu_is_chosen_when_torch_has_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (Engine.choose("int8"), Engine.choose("int8", "cpu")) == (Engine("cuda", "bf16"), Engine("cpu", "int8"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ModelError, match="no cuda device"):
        Engine.choose("int8", "cuda")
