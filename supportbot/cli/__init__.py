"""The `supportbot` command. JSON goes to standard output, one object a line; everything else to standard error."""

import sys

import click

from kvtransfer.errors import ModelError
from supportbot.cli import connections, handoff, knowledge, measuring, operations, records, running
from supportbot.errors import UserError
from supportbot.operations.logs import start_logging


@click.group()
@click.version_option(package_name="supportbot")
def command() -> None:
    """A support bot that answers from your own files."""


for subcommand in (
    running.demo,
    running.init,
    running.serve,
    running.web,
    running.worker,
    operations.health,
    operations.backup,
    operations.restore,
    running.password,
    running.token,
    records.export,
    records.report,
    records.audit,
    records.customer,
    connections.doctor,
    connections.mail,
    measuring.replay,
    measuring.triage,
    knowledge.knowledge,
    handoff.handoff,
):
    command.add_command(subcommand)


def main() -> None:
    start_logging()
    try:
        command(prog_name="supportbot")
    except (UserError, ModelError) as error:
        sys.exit(str(error))
