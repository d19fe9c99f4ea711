import pytest
from huggingface_hub import constants

from supportbot.models import files
from tests.hub import HubStandIn


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The client reads HF_ENDPOINT and HF_HUB_CACHE as it is imported, so its copies of them are changed."""
    with HubStandIn() as stand_in:
        url = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, stand_in.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url)
        monkeypatch.setattr(constants, "ENDPOINT", stand_in.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(files, "PAUSES", (0, 0))
        yield stand_in


@pytest.fixture
def settings(settings, tmp_path, hub):
    settings.cache, settings.encoder_model = tmp_path / "cache", "off"
    return settings
