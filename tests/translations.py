"""Finds the texts that need translating. `python -m tests.translations` adds new ones to the .po files."""

import ast
from itertools import count
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import write_po
from jinja2 import Environment, nodes

from supportbot import translation

SOURCE = Path(translation.__file__).parent
# Each call's argument that holds a text. Reasons are stored in English, and translated when they are shown.
MARKERS = {"_": [0], "N_": [0], "for_staff": [0], "NeedsStaff": [0], "to_person": [1], "Draft": [2], "Refused": [0]}
MARKERS |= {"ChannelError": [0], "Unreadable": [0], "Finding": [0, 2], "Verdict": [2], "MapperError": [0], "track": [1]}
PACKAGES = [SOURCE, SOURCE.parent / "channels", SOURCE.parent / "kvtransfer"]
RELABELLED = {"no source", "stale source", "repeated failure", "attachment", "language"}


def _texts_in(argument):
    """An f-string's fields are numbered. One with no words of its own only joins other texts."""
    if isinstance(argument, ast.IfExp):
        return [*_texts_in(argument.body), *_texts_in(argument.orelse)]
    if isinstance(argument, ast.JoinedStr):
        numbers = count()
        text = "".join(p.value if isinstance(p, ast.Constant) else f"{{{next(numbers)}}}" for p in argument.values)
        return [text] if any(map(str.isalpha, text)) else []
    return [argument.value] if isinstance(argument, ast.Constant) and argument.value else []


def _in_python(path):
    for call in ast.walk(ast.parse(path.read_text())):
        if isinstance(call, ast.Call):
            places = MARKERS.get(getattr(call.func, "id", None) or getattr(call.func, "attr", None), [])
            yield from (text for place in places if place < len(call.args) for text in _texts_in(call.args[place]))


def _in_template(path):
    for call in Environment().parse(path.read_text()).find_all(nodes.Call):
        if getattr(call.node, "name", "") == "_" and isinstance(call.args[0], nodes.Const):
            yield call.args[0].value


def texts():
    found = [text for path in sorted(SOURCE.rglob("*.html")) for text in _in_template(path)]
    found += [text for package in PACKAGES for path in sorted(package.rglob("*.py")) for text in _in_python(path)]
    return [text for text in dict.fromkeys(found) if text not in RELABELLED]


def write(code, translations):
    note = "# Model-written, and not checked by a native speaker."
    catalog = Catalog(code, project="supportbot", version="", header_comment=note, fuzzy=False)
    for text in texts():
        catalog.add(text, translations.get(text, "")).flags.clear()
    path = SOURCE / "translations" / f"{code}.po"
    with path.open("wb") as file:
        file.write(
            f'{note}\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\nLanguage: {code}\\n"\n\n'.encode()
        )
        write_po(file, catalog, width=0, omit_header=True)


if __name__ == "__main__":
    for code in ("ms", "zh"):
        write(code, translation.catalogue(code))
