"""JSON lines in and out, and progress."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
from pydantic import BaseModel, ValidationError
from rich.console import Console
from rich.progress import Progress as Bars

from kvtransfer.progress import Progress, ignore_progress
from supportbot.errors import UserError
from supportbot.knowledge.files.limits import decode
from supportbot.knowledge.reasons import Refused

Row = TypeVar("Row", bound=BaseModel)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def emit(row: dict[str, Any]) -> None:
    emit_all([row])


def emit_all(rows: Iterable[dict[str, Any]]) -> None:
    encoder = json.JSONEncoder(ensure_ascii=False, default=str)
    sys.stdout.buffer.writelines(encoder.encode(row).encode(errors="replace") + b"\n" for row in rows)
    sys.stdout.buffer.flush()


def tell(text: str) -> None:
    click.echo(text, err=True)


def parse_row(model: type[Row], line: str | bytes, where: str) -> Row:
    try:
        return model.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{where}: {' '.join(map(str, first['loc']))} {first['msg']}.".replace(":  ", ": ")) from error


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except Refused as error:
        raise UserError(f"{path} cannot be read: {error}.") from error


def read_rows(model: type[Row], path: Path) -> list[Row]:
    lines = enumerate(read_text(path).split("\n"), 1)
    return [parse_row(model, line, f"{path}, line {number}") for number, line in lines if line.strip()]


@contextmanager
def progress_bars(*, is_shown: bool = True) -> Iterator[Progress]:
    if not is_shown:
        yield ignore_progress
        return
    console = Console(stderr=True)
    with Bars(console=console, redirect_stdout=False, disable=not console.is_terminal) as bars:
        tasks = {}

        def report(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done, total=total)
            if not console.is_terminal and done % max(total // 8, 1) == 0:
                tell(f"{stage}: {done} of {total}")

        yield report
