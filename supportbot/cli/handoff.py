"""Commands for the mapper. Each imports torch only when it runs."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click
from pydantic import BaseModel, Field

from supportbot.cli.lines import EXISTING_FILE, emit, progress_bars, read_rows, read_text, tell
from supportbot.cli.running import SAMPLE_SHOP
from supportbot.database import open_database
from supportbot.errors import UserError
from supportbot.knowledge import library
from supportbot.knowledge.base import Knowledge
from supportbot.knowledge.folders import load_shop
from supportbot.models.files import locate_pair
from supportbot.settings import Settings, load_settings

if TYPE_CHECKING:
    from supportbot.models.loaded import LoadedPair


class _Question(BaseModel):
    context: str
    question: str
    answers: list[str] = Field(min_length=1)


def _models(settings: Settings) -> "LoadedPair":
    from supportbot.models.loaded import LoadedPair

    return LoadedPair(locate_pair(settings), settings)


def _knowledge(settings: Settings) -> Knowledge:
    """The shop's, or the sample shop's if none is loaded."""
    with open_database(settings).reading() as session:
        if library.files(session, "current"):
            return library.load_knowledge(session)
    with tempfile.TemporaryDirectory() as scratch:
        database = open_database(settings.model_copy(update={"home": Path(scratch), "database_url": ""}))
        load_shop(database, SAMPLE_SHOP)
        with database.reading() as session:
            return library.load_knowledge(session)


@click.group()
def handoff() -> None:
    """Fit and measure the map from the small model's cache to the large one's."""


@handoff.command()
@click.option("--text", type=EXISTING_FILE, help="Plain text to fit on, in place of the shop's public knowledge.")
@click.option("--tokens", type=click.IntRange(1, 200_000), help="How much text to fit on.")
def fit(text: Path | None, tokens: int | None) -> None:
    """Fit the mapper for the configured pair, and gate it."""
    from supportbot.models.fitting import fit_and_gate

    settings = load_settings()
    with progress_bars() as progress:
        report = fit_and_gate(
            _models(settings), _knowledge(settings), read_text(text) if text else None, tokens, progress
        )
    emit({"passed": not report["failure"], "failure": report["failure"]} | report["arms"])
    if report["failure"]:
        tell(
            f"The mapper failed the gate: {report['failure']}. "
            "The large model will re-read unless SUPPORTBOT_HANDOFF=kv."
        )


@handoff.command()
@click.argument("questions", type=EXISTING_FILE)
@click.option("--limit", type=click.IntRange(1))
@click.option("--json", "_as_json", is_flag=True, help="JSON, which is also the default.")
def bench(questions: Path, limit: int | None, _as_json: bool) -> None:
    """Compare the ways of handing over a context, on lines of context, question and answers."""
    from kvtransfer.evaluate import Question, compare_arms
    from kvtransfer.mapper import load_mapper

    rows, models = read_rows(_Question, questions)[:limit], _models(load_settings())
    if not rows or not models.mapper_path.exists():
        raise UserError(
            "No mapper has been fitted for this pair. Run: supportbot handoff fit" if rows else f"{questions} is empty."
        )
    chat, mapper = models.chat, load_mapper(models.mapper_path, models.small, models.large)
    asked = [
        Question(
            chat.encode(row.context), chat.question(f"\n{row.question} Answer in a few words.", "Answer:"), row.answers
        )
        for row in rows
    ]
    with progress_bars() as progress:
        arms = compare_arms(models.small, models.large, chat, mapper, models.prefix, asked, progress)
    emit({name: asdict(arm) for name, arm in arms.items()})
