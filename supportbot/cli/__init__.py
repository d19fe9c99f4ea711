"""The `supportbot` command. JSON goes to standard output, one object a line; everything else to standard error."""

import logging
import sys

import click

from kvtransfer.errors import ModelError
from supportbot.cli import connections, handoff, knowledge, measuring, running
from supportbot.errors import UserError


@click.group()
@click.version_option(package_name="supportbot")
def command() -> None:
    """A support bot that answers from your own files."""


for subcommand in (
    running.demo,
    running.init,
    running.serve,
    running.worker,
    running.password,
    running.export,
    connections.doctor,
    connections.mail,
    measuring.replay,
    measuring.triage,
    knowledge.knowledge,
    handoff.handoff,
):
    command.add_command(subcommand)


def main() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("supportbot").setLevel(logging.INFO)
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        command(prog_name="supportbot")
    except (UserError, ModelError) as error:
        sys.exit(str(error))
