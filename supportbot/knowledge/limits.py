"""What the importer refuses, and the checks that come before any parsing."""

import io
import zipfile
from contextlib import suppress

from charset_normalizer import from_bytes

from routing.lexicon import lexicon
from routing.text import normalise
from supportbot.errors import UserError

LARGEST_FILE = 20 * 2**20
LARGEST_UNPACKED = 100 * 2**20
MOST_ROWS = 100_000
MOST_COLUMNS = 100
MOST_PAGES = 200
MOST_CHARACTERS = 500_000
LONGEST_CELL = 2_000


class Refused(UserError):
    """A file that cannot be imported. The message gives the cause."""


def check_archive(content: bytes, kind: str) -> None:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refused(f"it has a password or is in an old Office format. Save it again as a plain {kind} file")
    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Refused(f"it is damaged or is not really a {kind} file. Open it and save it again") from error
    if unpacked > LARGEST_UNPACKED:
        raise Refused(f"it unpacks to more than {LARGEST_UNPACKED // 2**20} MB. Remove pictures or split it")


def decode(content: bytes) -> str:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = content.decode("utf-16", errors="replace")
    else:
        text = _guess(content)
    if "\0" in text or "\ufffd" in text:
        raise Refused("it is not readable text. Save it again as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _guess(content: bytes) -> str:
    if b"\0" in content:
        return str(from_bytes(content, cp_isolation=["utf_16_le", "utf_16_be"]).best() or "\0")
    with suppress(UnicodeDecodeError):
        return content.decode()
    # The same bytes are often valid in both Chinese encodings, but give everyday characters in only one.
    chinese = max((content.decode(encoding, errors="replace") for encoding in ("gb18030", "big5")), key=_everyday_share)
    return chinese if _everyday_share(chinese) > 0.5 else content.decode("cp1252", errors="replace")


def _everyday_share(text: str) -> float:
    foreign = [character for character in normalise(text[:100_000]) if not character.isascii()]
    return sum(character in lexicon().words for character in foreign) / max(len(foreign), 1)
