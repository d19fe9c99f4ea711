import os

import pytest


@pytest.fixture(params=["sqlite", "postgres"] if os.environ.get("BOTH_DATABASES") else ["sqlite"])
def database_url(request):
    """CI has no time for these on Postgres too. There, the drill and the served test carry the channels' traffic."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
