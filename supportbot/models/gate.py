"""Decides whether transfer is good enough to use, on conversations that the fit never saw."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

from kvtransfer.evaluate import Question, compare_arms, gate_failure
from kvtransfer.mapper import Mapper
from kvtransfer.recording import Progress
from supportbot.models.conversations import recall_questions
from supportbot.models.loaded import LoadedPair

SHARE_OF_REREAD = 0.8
QUESTIONS = 24


def _layout(models: LoadedPair) -> str:
    """Changes when the prompt or the mapper does."""
    return hashlib.sha256(repr((models.prefix, models.mapper_path.stat().st_mtime_ns)).encode()).hexdigest()[:16]


def run_gate(models: LoadedPair, mapper: Mapper, progress: Progress) -> dict[str, Any]:
    chat = models.chat
    questions = [
        Question(chat.history(turns), chat.question(question, start), [answer])
        for turns, question, start, answer in recall_questions(QUESTIONS)
    ]
    arms = compare_arms(models.small, models.large, chat, mapper, models.prefix, questions, progress)
    report = {
        "layout": _layout(models),
        "failure": gate_failure(arms, SHARE_OF_REREAD),
        "arms": {n: asdict(a) for n, a in arms.items()},
    }
    (models.mapper_folder / "gate.json").write_text(json.dumps(report))
    return report


def objection(models: LoadedPair, language: str) -> str | None:
    """Why the gate does not allow transfer, or None if it does. A glossed conversation counts as English."""
    try:
        report = json.loads((models.mapper_folder / "gate.json").read_text())
    except (OSError, ValueError):
        report = {}
    if report.get("layout") != _layout(models):
        return "the mapper has not been through the gate"
    if language != "en" and language in models.pair.languages:
        return "the gate has been run for English only"
    return report["failure"] and f"the mapper failed the gate: {report['failure']}"
