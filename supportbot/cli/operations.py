"""Commands for whoever runs the server."""

from dataclasses import asdict
from pathlib import Path

import click
from sqlalchemy.exc import DBAPIError

from supportbot.audit import COMMAND_LINE
from supportbot.cli.lines import EXISTING_FILE, emit, tell
from supportbot.database import open_database
from supportbot.errors import UserError
from supportbot.operations import backups
from supportbot.operations.health import checks
from supportbot.pipeline.runtime import Runtime
from supportbot.settings import load_settings

START_AFRESH = "If it is damaged, restore into a new SUPPORTBOT_HOME or an empty Postgres database."


@click.command()
@click.argument("target", required=False, type=click.Path(dir_okay=False, path_type=Path))
def backup(target: Path | None) -> None:
    """Write everything, files included, to one ZIP file. It is safe while serving."""
    settings = load_settings()
    target = target or backups.dated_path(settings, "manual")
    if target.exists():
        raise UserError(f"{target} already exists. Name another file.")
    if not backups.holds_a_shop(database := open_database(settings)):
        raise UserError("This database holds no shop. Check SUPPORTBOT_HOME and SUPPORTBOT_DATABASE_URL.")
    emit({"file": str(target)} | backups.back_up(database, target, COMMAND_LINE).model_dump(mode="json"))


@click.command()
@click.argument("source", type=EXISTING_FILE)
@click.option("--replace", is_flag=True, help="Replace the shop that is there, after making a backup of it.")
def restore(source: Path, replace: bool) -> None:
    """Load a backup into the configured database, whether SQLite or Postgres."""
    settings = load_settings()
    try:
        database = open_database(settings)
    except UserError as error:
        raise UserError(f"{error} {START_AFRESH}") from error
    try:
        backups.require_stopped(database)
        if backups.holds_a_shop(database):
            if not replace:
                raise UserError("This database already holds a shop. Use an empty one, or add --replace.")
            backups.back_up(database, aside := backups.dated_path(settings, "before-restore"), COMMAND_LINE)
            tell(f"What was there is in {aside}.")
    except DBAPIError as error:
        raise UserError(f"The database that is there cannot be read. {START_AFRESH}") from error
    emit(backups.restore(database, source).model_dump(mode="json"))


@click.command()
def health() -> None:
    """Print the health page's lines. Exits with 1 if any needs mending."""
    runtime = Runtime(settings := load_settings(), open_database(settings))
    with runtime.database.reading() as session:
        found = checks(session, runtime.settings, runtime.calendar)
    for check in found:
        emit(asdict(check))
    if not all(check.is_ok for check in found):
        raise SystemExit(1)
