"""Files that staff send. The type is judged by the content, since WhatsApp refuses one that is labelled wrongly."""

import mimetypes
from pathlib import PureWindowsPath

from channels.messages import WHATSAPP, Enclosure
from supportbot.errors import UserError
from supportbot.translation import _

MOST_FILES = 5
LARGEST_FILE, LARGEST_PHOTO = 16 * 10**6, 5 * 10**6  # WhatsApp's limits
_SIGNATURES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG\r\n\x1a\n": "image/png", b"%PDF-": "application/pdf"}


def checked_upload(name: str, content: bytes, channel: str) -> Enclosure:
    name = "".join(filter(str.isprintable, PureWindowsPath(name).name))[-120:]
    media_type = next((kind for start, kind in _SIGNATURES.items() if content.startswith(start)), None)
    if not content:
        raise UserError(_("{name} is empty.", name=name))
    if channel == WHATSAPP and not media_type:
        raise UserError(_("{name} cannot go by WhatsApp. Send a JPEG, PNG or PDF file.", name=name))
    largest = LARGEST_PHOTO if channel == WHATSAPP and media_type != "application/pdf" else LARGEST_FILE
    if len(content) > largest:
        raise UserError(_("{name} is larger than {size} MB.", name=name, size=largest // 10**6))
    guessed = mimetypes.guess_type(name)[0] or ""
    is_document = guessed.startswith("application/")
    return Enclosure(media_type or (guessed if is_document else "application/octet-stream"), name, content=content)
