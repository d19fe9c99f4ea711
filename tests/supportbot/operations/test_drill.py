"""The drill's short form. It runs the Compose file's own commands as plain processes."""

import re

import pytest
import yaml

from supportbot.operations.health import ROLES
from supportbot.settings import Settings
from tests import deployments
from tests.drill import drill, has_passed


@pytest.mark.usefixtures("postgres", "redis_url")  # which skip it where they are not installed
def test_no_message_order_or_reminder_is_lost_or_doubled_when_parts_are_killed(tmp_path):
    results = drill("postgres", tmp_path, contacts=8, seconds=45)
    assert has_passed(results), str(results)
    assert (results["stored"], results["refused"] > 0) == (80, True), results
    assert (results["orders"], results["reminders"]) == (4, 4), results


def test_the_compose_file_runs_every_role_with_settings_that_exist():
    services = yaml.safe_load(deployments.COMPOSE.read_text())["services"]
    assert {arguments[1] for arguments in deployments.composed_commands().values() if arguments[0] == "worker"} == set(
        ROLES
    )
    image = deployments.COMPOSE.with_name("Dockerfile").read_text()
    named = {*services["web"]["environment"], *re.findall(r"SUPPORTBOT_\w+", image)}
    assert named <= {f"SUPPORTBOT_{name.upper()}" for name in Settings.model_fields}
    assert [name for name, service in services.items() if "ports" in service] == ["https"]
