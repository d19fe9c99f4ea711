import pytest
from click.testing import CliRunner

from supportbot import cli


@pytest.fixture
def run(settings):
    """Runs a command in this process, on the test's database unless another home is given."""

    def run(*arguments, home=None, input=None, **environment):
        environment |= {"SUPPORTBOT_HOME": str(home or settings.home)}
        environment |= {} if home else {"SUPPORTBOT_DATABASE_URL": settings.database_url}
        return CliRunner().invoke(
            cli.command, list(map(str, arguments)), env=environment, input=input, catch_exceptions=False
        )

    return run
