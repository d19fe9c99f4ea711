import pytest
import torch

from tests.tiny_models import ARCHITECTURES, tiny_model


@pytest.fixture(params=ARCHITECTURES)
def architecture(request):
    return request.param


@pytest.fixture
def model(architecture):
    return tiny_model(architecture)


@pytest.fixture
def sequences():
    return torch.randint(0, 512, (12, 100), generator=torch.Generator().manual_seed(1)).tolist()


@pytest.fixture
def prompt():
    return torch.randint(0, 512, (40,), generator=torch.Generator().manual_seed(2)).tolist()
