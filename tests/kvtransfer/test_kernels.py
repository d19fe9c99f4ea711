import platform

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kvtransfer.engine import torch_int8
from kvtransfer.engine.attention import attend, remember
from kvtransfer.engine.choice import Engine
from kvtransfer.engine.linear import Norm, PackedLinear, TorchLinear, linear_of, pack
from kvtransfer.errors import ModelError
from tests.tiny_models import tiny_model

# A processor that has the later instructions can run the kernels for the earlier ones too.
BUILDS = {"native": "", "256 bits": "-mno-avx512f", "AVX2 alone": "-mno-avx512f -mno-avxvnni"}
TORCHS = {"torch": torch_int8.product_of, "torch, on any processor": torch_int8.WeightOnlyProduct}
FP32 = Engine()


def engine_for(build, precision="int8"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", BUILDS[build] if platform.machine() == "x86_64" else "")
        if not (engine := Engine("cpu", precision)).kernels:
            pytest.skip("this needs a C compiler")
        return engine


@pytest.fixture(scope="module", params=BUILDS)
def build(request):
    return request.param


@pytest.fixture(scope="module", params=[*BUILDS, *TORCHS])
def kernel(request):
    if request.param in TORCHS:
        return TORCHS[request.param]
    engine = engine_for(request.param)
    return lambda weight: linear_of(weight, None, engine)


def worst_error(kernel, inputs, weight):
    """As a share of the largest that each product could be."""
    bound = inputs.norm(dim=1)[:, None] * weight.norm(dim=1)
    return ((kernel(weight)(inputs) - inputs @ weight.T).abs() / bound).max()


def error(ours, expected):
    return (ours - expected).norm() / expected.norm()


@given(rows=st.integers(1, 15), inputs=st.integers(16, 330), outputs=st.integers(1, 330), seed=st.integers(0, 999))
def test_every_shape_multiplies_rightly(kernel, rows, inputs, outputs, seed):
    torch.manual_seed(seed)
    assert worst_error(kernel, torch.randn(rows, inputs), torch.randn(outputs, inputs)) < 0.02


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


def test_a_matrix_that_is_packed_in_several_slices_is_whole(kernel):
    torch.manual_seed(0)
    assert worst_error(kernel, torch.randn(3, 64), torch.randn(2_100, 64)) < 0.02


@pytest.mark.parametrize(("precision", "most"), [("int5", 0.055), ("int4", 0.105)])
def test_fewer_bits_lose_what_they_must_and_a_row_gets_the_same_alone_as_among_many(build, precision, most):
    torch.manual_seed(0)
    inputs, weight = torch.randn(15, 200), torch.randn(100, 200)
    layer = linear_of(weight, None, engine_for(build, precision))
    assert most / 2 < error(layer(inputs), inputs @ weight.T) < most
    torch.testing.assert_close(torch.cat([layer(rows) for rows in inputs.split([1, 2, 3, 4, 5])]), layer(inputs))


def test_knowing_which_inputs_are_large_halves_the_error_of_few_bits(build):
    torch.manual_seed(0)
    sizes = torch.ones(256).index_fill(0, torch.tensor([7, 100]), 40)
    inputs, weight, kernels = torch.randn(16, 256) * sizes, torch.randn(64, 256), engine_for(build).kernels
    plain, evened = (PackedLinear(pack(weight, kernels, 4, known), None, kernels)(inputs) for known in (None, sizes))
    assert error(evened, inputs @ weight.T) < error(plain, inputs @ weight.T) / 2


def test_the_steps_that_the_kernel_does_in_passing_match_torchs(build):
    torch.manual_seed(0)
    weight, bias, norm = torch.randn(40, 100), torch.randn(40), Norm(torch.randn(100), 0.5)
    rows, states = 3 * torch.randn(7, 200), 50 * torch.randn(7, 40)
    for step in (
        lambda layer: layer.of_normalised(rows[:, :100], norm),
        lambda layer: layer.add_to(states.clone(), rows[:, :100]),
        lambda layer: layer.add_gated_to(states.clone(), rows),
    ):
        assert error(step(linear_of(weight, bias, engine_for(build))), step(linear_of(weight, bias, FP32))) < 0.025


def test_a_kernel_is_never_given_the_wrong_shape(build):
    with pytest.raises(ValueError, match="cannot take"):
        linear_of(torch.ones(8, 64), None, engine_for(build))(torch.ones(2, 63))


@pytest.fixture(scope="module")
def decoders():
    return {size: tiny_model("llama", head_dim=size, num_hidden_layers=1).decoder for size in (8, 64, 80, 128)}


@given(
    tokens=st.integers(1, 5) | st.integers(1, 140),
    held=st.integers(0, 150),
    size=st.sampled_from([8, 64, 80, 128]),
    group=st.integers(1, 3),
    seed=st.integers(0, 999),
)
def test_attention_matches_torchs_under_any_mask(build, decoders, tokens, held, size, group, seed):
    torch.manual_seed(seed)
    slots, decoder = torch.arange(held, held + tokens), decoders[size]
    visible = (torch.rand(tokens, held + tokens) < 0.7) & (torch.rand(held + tokens) < 0.7)
    visible[range(tokens), slots] = True
    span = decoder.span(slots, visible=visible).dimmed(3 * torch.rand(held))
    earlier, queries = torch.randn(2, 2, held + tokens + 3, size), torch.randn(tokens, 2 * group, size)
    keys, values = torch.randn(tokens, 2, 2, size).unbind(1)
    read = []
    for engine in (engine_for(build), FP32):
        memory = earlier.to(engine.cache_dtype, copy=True)
        remember(engine, memory, slots, span.rotation, keys, values)
        read.append(attend(engine, memory, span, queries))
    torch.testing.assert_close(*read, atol=0.03, rtol=0)


def test_with_no_compiler_torchs_kernel_is_used_in_8_bits(monkeypatch, caplog):
    monkeypatch.setenv("CC", "no-such-compiler")
    engine = Engine.choose("int5", "cpu")
    assert (engine.kernels, engine.precision, engine.cache_dtype) == (None, "int8", torch.float32)
    assert "faster with gcc" in caplog.text
    assert isinstance(linear_of(torch.ones(16, 64), None, engine), TorchLinear)
    assert worst_error(lambda weight: linear_of(weight, None, engine), torch.randn(3, 64), torch.randn(16, 64)) < 0.02


def test_a_gpu_is_chosen_when_torch_has_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (Engine.choose("int8"), Engine.choose("int8", "cpu")) == (Engine("cuda", "bf16"), Engine("cpu", "int8"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ModelError, match="no cuda device"):
        Engine.choose("int8", "cuda")
