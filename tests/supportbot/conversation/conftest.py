import pytest


@pytest.fixture(scope="session")
def understanding(classifier, encoder):
    return classifier, encoder
