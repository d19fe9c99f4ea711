"""Logging, to standard error. No line holds what a customer wrote."""

import json
import logging
import traceback
from datetime import UTC, datetime
from types import TracebackType

from routing.masking import mask

FIELDS = ("task", "ticket", "route", "method", "status", "seconds")

activity = logging.getLogger("supportbot.activity")  # a line for each request and task, in JSON logs only


class TextFormatter(logging.Formatter):
    def formatException(
        self, ei: tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]
    ) -> str:
        """Where it happened and its type, but not its words, which may quote a message."""
        kind, _error, frames = ei
        return "".join(["Traceback:\n", *traceback.format_tb(frames), kind.__name__ if kind else ""])

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))


class JsonFormatter(TextFormatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": mask(record.getMessage()),
            "error": self.formatException(record.exc_info) if record.exc_info else None,
        } | {name: getattr(record, name, None) for name in FIELDS}
        return json.dumps({name: value for name, value in line.items() if value is not None})


def start_logging(log_format: str = "text") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if log_format == "json" else TextFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("supportbot").setLevel(logging.INFO)
    activity.setLevel(logging.INFO if log_format == "json" else logging.WARNING)
    for noisy in ("pdfminer", "waitress.queue"):
        logging.getLogger(noisy).setLevel(logging.ERROR)
