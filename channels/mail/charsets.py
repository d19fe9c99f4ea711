"""Bytes to text, for mail whose charset label is missing, too narrow or wrong."""

import codecs
import re
from contextlib import suppress

from charset_normalizer import from_bytes

_GB, _BIG5 = ("gb18030",), ("big5hkscs", "cp950")
# Mail programs name the oldest charset of a family, and then use characters of the newest.
WIDER = {
    **dict.fromkeys(("gb2312", "gbk", "gb_2312-80", "cp936", "euc-cn"), _GB),
    **dict.fromkeys(("big5", "big5-hkscs", "cp950"), _BIG5),
    **dict.fromkeys(("shift_jis", "shift-jis", "sjis", "windows-31j"), ("cp932",)),
    **dict.fromkeys(("ks_c_5601-1987", "euc-kr"), ("cp949",)),
    **dict.fromkeys(("iso-8859-1", "latin1"), ("cp1252", "latin-1")),
    "iso-2022-jp": ("iso2022_jp_ext", "iso2022_jp_2"),
    "iso-8859-8-i": ("iso-8859-8",),
    "windows-874": ("cp874",),
}
NOT_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")
# The byte ranges of each family's everyday characters and punctuation.
EVERYDAY = {"gb18030": rb"[\xa1\xa3\xb0-\xd7][\xa1-\xfe]", "big5hkscs": rb"[\xa1\xa4-\xc5][\x40-\xfe]"}
SAMPLE = 20_000  # bytes

codecs.register_error("gb_euro", lambda error: ("€" if _is_euro(error) else "\ufffd", getattr(error, "start", 0) + 1))


def _is_euro(error: UnicodeError) -> bool:
    return isinstance(error, UnicodeDecodeError) and error.object[error.start] == 0x80


def decode(data: bytes, label: str | None = None) -> str:
    """Never fails, and gives nothing that a database would refuse."""
    return _decode(data, _codecs(label or "")).replace("\0", "").encode(errors="replace").decode().lstrip("\ufeff")


def _codecs(label: str) -> tuple[str, ...]:
    name = re.sub("^(x-)+", "", label.strip().casefold())
    with suppress(LookupError, ValueError):
        names = WIDER.get(name) or (codecs.lookup(name).name,)
        if names[0] not in NOT_CHARSETS:
            b"a".decode(names[0], errors="ignore")  # refuses codecs that do not give text
            return names
    return ()


def _decode(data: bytes, named: tuple[str, ...]) -> str:
    with suppress(UnicodeDecodeError):
        # Three-byte sequences are hardly ever valid by chance, nor are any in Western text.
        if re.search(rb"[\xe0-\xf4]", data) or named[:1] in ((), ("cp1252",), ("ascii",)):
            return data.decode()
    for codec in named:
        with suppress(UnicodeError):
            return data.decode(codec)
    if named and named[0] != "ascii":
        text = data.decode(named[0], errors="gb_euro" if named == _GB else "replace")
        if text.count("\ufffd") <= len(re.findall(r"[^\0-\x7f]", text)) // 10:  # merely damaged
            return text
    return data.decode(_guess(data[:SAMPLE]), errors="replace")


def _guess(sample: bytes) -> str:
    pairs = re.findall(rb"[\x81-\xfe][\x40-\xfe]", sample)
    counts = {codec: sum(bool(re.match(pattern, pair)) for pair in pairs) for codec, pattern in EVERYDAY.items()}
    likeliest = max(counts, key=lambda codec: counts[codec])
    has_runs = bool(re.search(rb"[\x81-\xfe].[\x81-\xfe]", sample)) and any(pair[1] > 0x7F for pair in pairs)
    if has_runs and counts[likeliest] > 0.7 * len(pairs):
        return likeliest
    found = from_bytes(sample).best() if has_runs else None
    return found.encoding if found else "cp1252"
