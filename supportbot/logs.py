"""Logging, to standard error."""

import logging

from routing.masking import mask


class MaskingFormatter(logging.Formatter):
    """Our own lines hold no message text, but a library's error may quote some."""

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("%(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("supportbot").setLevel(logging.INFO)
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
