import pytest

from routing.intents import IntentClassifier


@pytest.fixture(scope="module")
def encoder():
    """These tests are about getting messages in and out, which needs no model."""


@pytest.fixture(scope="session")
def classifier():
    return IntentClassifier(None)
