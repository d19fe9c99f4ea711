"""Runs `supportbot mail inspect` over labelled mails, and times the reading of large and over-large ones.

python benchmarks/mail.py FOLDER

FOLDER holds .eml files and an index.jsonl of {"file", "kind", "reply_text"} lines.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from channels.mail import quotes, screening
from channels.mail.reading import read_mail
from channels.mail.signatures import split_signature
from channels.messages import Unreadable

KINDS = {"auto_reply": "auto_reply", "bounce": "bounce", "feedback_report": "report", "read_receipt": "report"}
HEAD = b"From: a@b.example\n"
LARGE = {
    "30 MB": HEAD + b"\n" + b"x" * 30_000_000,
    "nested 50,000 deep": HEAD + b"Content-Type: message/rfc822\n\n" * 50_000,
    "50,000 parts": HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 50_000,
    "a 24 MB attachment": HEAD
    + b"Content-Type: a/b\nContent-Transfer-Encoding: base64\n\n"
    + (b"A" * 76 + b"\n") * 320_000,
    "one line of 1 MB": HEAD + b"Content-Type: text/plain; format=flowed\n\n" + b"a " * 499_000,
    "1 MB of attributions": HEAD + b"\n" + b"On 1/2/26 a\n" * 83_000,
    "1 MB of open tags": HEAD + b"Content-Type: text/html\n\n" + b"<div>" * 199_000,
    "1 MB of parameters": HEAD + b'Content-Type: text/plain; a="' + b";" * 1_000_000 + b"\n\nx",
}


def inspect(folder):
    labels = [json.loads(line) for line in (folder / "index.jsonl").read_text().splitlines()]
    command = [sys.executable, "-m", "supportbot", "mail", "inspect", *(folder / label["file"] for label in labels)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    counts = Counter(mails=len(labels))
    for label, read in zip(labels, map(json.loads, lines), strict=True):
        counts["right kind"] += read["kind"] == KINDS.get(label["kind"], "message")
        counts["with a replacement character"] += "\ufffd" in str(read)
        counts["with a reply_text"] += "reply_text" in label
        counts["exact reply_text"] += read["text"] == label.get("reply_text")
    return counts


def timed(raw):
    started = time.perf_counter()
    try:
        mail, outcome = read_mail(raw), "read"
        quotes.unwrapped(split_signature(mail.text)[0])
        screening.objection_by_words(mail)
    except Unreadable:
        outcome = "refused"
    return f"{outcome} in {time.perf_counter() - started:.2f} s"


if __name__ == "__main__":
    print(json.dumps(inspect(Path(sys.argv[1]))))
    print(json.dumps({name: timed(raw) for name, raw in LARGE.items()}, indent=1))
