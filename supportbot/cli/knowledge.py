"""Commands for the owner's files."""

from dataclasses import asdict
from pathlib import Path

import click

from supportbot import clock
from supportbot.audit import COMMAND_LINE
from supportbot.cli.lines import EXISTING_FILE, emit, tell
from supportbot.database import open_database
from supportbot.errors import UserError
from supportbot.knowledge import library
from supportbot.knowledge.changes import changes
from supportbot.knowledge.columns import ROLES, header_key
from supportbot.knowledge.reader import file_content, read_file, require_facts
from supportbot.settings import load_settings

_columns = click.option("--column", "columns", multiple=True, metavar="HEADER=ROLE", help="Say what a column holds.")


def _chosen(columns: tuple[str, ...]) -> dict[str, str]:
    roles = sorted({role for roles in ROLES.values() for role in roles})
    chosen = {header_key(header): role.strip() for header, _, role in (column.rpartition("=") for column in columns)}
    if not set(chosen.values()) <= set(roles) or "" in chosen:
        raise UserError(f"--column takes HEADER=ROLE, where the role is one of: {', '.join(roles)}.")
    return chosen


@click.group()
def knowledge() -> None:
    """Preview, import and undo the files that the bot answers from."""


@knowledge.command()
@_columns
@click.argument("file", type=EXISTING_FILE)
def preview(columns: tuple[str, ...], file: Path) -> None:
    """Print the public rows and passages understood from FILE, importing nothing."""
    reading = read_file(file.name, file_content(file), clock.now().date(), _chosen(columns))
    for column in reading.columns:
        tell(f'Column "{column.header}"{f" in {column.table}" if column.table else ""}: {column.role}')
    for skipped in reading.skipped:
        tell(f"{skipped.where}: {skipped.reason}")
    require_facts(file.name, reading)
    for kind in ("product", "order", "rate", "passage", "rule"):
        for row in getattr(reading, f"{kind}s"):
            # Where a row lay goes to standard error above; the same facts give the same output however they were saved.
            emit(
                {"type": kind}
                | {name: value for name, value in asdict(row).items() if name not in ("source", "key", "wordings")}
            )


@knowledge.command("import")
@_columns
@click.option("--keep-others", is_flag=True, help="Add it beside other price lists or delivery tables.")
@click.argument("file", type=EXISTING_FILE)
def import_(columns: tuple[str, ...], keep_others: bool, file: Path) -> None:
    """Import FILE in place of the older one, and print what changed."""
    database = open_database(load_settings())
    file_id = library.stage(database, file.name, file_content(file), _chosen(columns))
    with database.writing() as session:
        replaced = library.accept(session, file_id, COMMAND_LINE, keep_others=keep_others)
    with database.reading() as session:
        new, *old = (
            library.reading_of(library.get_file(session, number)) for number in (file_id, *(f.id for f in replaced))
        )
        conflicts = library.load_knowledge(session).conflicts
    for change in changes(old, new):
        emit(asdict(change))
    for conflict in conflicts:
        tell(f"The files disagree about {conflict.subject}. {conflict.outcome}")
    names = ", ".join(f.name for f in replaced)
    tell(
        f"Imported {file.name}{f' in place of {names}' if names else ''}. To undo: supportbot knowledge undo {file_id}"
    )


@knowledge.command("list")
def list_() -> None:
    """Print the current files."""
    with open_database(load_settings()).reading() as session:
        for file in library.files(session, "current"):
            emit({"id": file.id, "name": file.name, "kind": file.kind, "imported_at": file.imported_at.isoformat()})


@knowledge.command()
@click.argument("file_id", type=int)
def undo(file_id: int) -> None:
    """Withdraw a file and bring back the one that it replaced."""
    with open_database(load_settings()).writing() as session:
        restored = library.undo(session, file_id, COMMAND_LINE)
    tell(f"Undone. Back in use: {', '.join(file.name for file in restored) or 'nothing'}.")
