"""What the importer refuses, and the checks that come before any parsing."""

import io
import zipfile

from charset_normalizer import from_bytes

from supportbot.errors import UserError

LARGEST_FILE = 20 * 2**20
LARGEST_UNPACKED = 100 * 2**20
MOST_ROWS = 100_000
MOST_COLUMNS = 100
MOST_PAGES = 200
MOST_CHARACTERS = 500_000
LONGEST_CELL = 2_000
ENCODINGS = ["gb18030", "big5", "cp1252", "utf_16_le", "utf_16_be"]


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
    if b"\0" not in content:
        try:
            return content.decode()
        except UnicodeDecodeError:
            # Chinese comes in runs of high bytes; a Western accent or dash stands alone.
            if not any(min(content[i : i + 3]) > 127 for i in range(min(len(content), 100_000) - 2)):
                return content.decode("cp1252", errors="replace")
    return str(from_bytes(content, cp_isolation=ENCODINGS).best() or "\0")
