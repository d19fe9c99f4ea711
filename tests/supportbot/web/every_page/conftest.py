import pytest

from supportbot import clock
from supportbot.database import open_database
from supportbot.knowledge.folders import load_shop
from tests import histories, shops
from tests.stand_ins import StandIn


@pytest.fixture
def database_url():
    return ""


@pytest.fixture
def database(settings, mailing, tmp_path):
    """Takes the place of the usual shop, whose FAQ is in English. Something else answers at its public address."""
    database = open_database(settings)
    with clock.fixed_at(shops.NOW), StandIn() as elsewhere:
        settings.public_url = elsewhere.url
        load_shop(database, histories.write_shop(tmp_path / "kedai"))
        yield database
    database.engine.dispose()


@pytest.fixture
def history(settings, counter, owner, mailing):
    return histories.History(settings, counter, owner, mailing)
