"""The stored versions of the owner's files: preview, accept, undo, and the knowledge that they add up to."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from supportbot import audit, clock
from supportbot.database import Database
from supportbot.errors import NotFound, UserError
from supportbot.knowledge.base import Knowledge, assemble
from supportbot.knowledge.reader import read_file, require_facts
from supportbot.knowledge.records import Reading, key_of
from supportbot.knowledge.shop import Shop
from supportbot.tables import KnowledgeEdit, KnowledgeFile, ShopRecord, row_by_id
from supportbot.translation import _

READING = TypeAdapter(Reading)
SAME_FILE_OVERLAP = 0.3  # the share of rows in common that makes one file a version of another


def shop_record(session: Session, *, for_change: bool = False) -> ShopRecord:
    record = session.get(ShopRecord, 1, with_for_update=for_change or None)
    if record is None:
        raise UserError("No shop is loaded. Run `supportbot serve` and open the address that it prints.")
    record.revision += for_change
    return record


def shop_of(session: Session) -> Shop:
    return Shop.model_validate(shop_record(session).details)


def today(session: Session) -> date:
    return clock.now().astimezone(shop_of(session).zone).date()


def ensure_shop(session: Session) -> None:
    if session.get(ShopRecord, 1) is None:
        session.add(ShopRecord(id=1, details={"name": "supportbot"}, revision=0, secret_key=secrets.token_hex(32)))
        session.flush()


def save_shop(session: Session, shop: Shop, actor: str) -> None:
    """Details that `shop` was not given stay as they are."""
    ensure_shop(session)
    record, given = shop_record(session, for_change=True), shop.model_dump(mode="json", exclude_unset=True)
    if changed := [name for name, value in given.items() if record.details.get(name) != value]:
        record.details = record.details | given
        audit.record(session, "settings_changed", actor, shop=changed)


def files(session: Session, *statuses: str) -> list[KnowledgeFile]:
    query = select(KnowledgeFile).where(KnowledgeFile.status.in_(statuses))
    return list(session.scalars(query.order_by(KnowledgeFile.imported_at, KnowledgeFile.id)))


def import_times(session: Session) -> dict[int, datetime]:
    """Of every version that a reply may cite."""
    cited = select(KnowledgeFile.id, KnowledgeFile.imported_at).where(
        KnowledgeFile.status.not_in(("preview", "refused"))
    )
    return dict(session.execute(cited).all())


def get_file(session: Session, file_id: int) -> KnowledgeFile:
    file = row_by_id(session, KnowledgeFile, file_id)
    if file is None:
        raise NotFound(_("There is no file {number}. A preview lasts a day; upload the file again.", number=file_id))
    return file


def reading_of(file: KnowledgeFile) -> Reading:
    reading = READING.validate_python(file.reading)
    for name in ("products", "orders", "rates", "passages", "rules"):
        setattr(
            reading, name, [replace(row, source=replace(row.source, version=file.id)) for row in getattr(reading, name)]
        )
    return reading


def load_knowledge(session: Session, only: str | None = None) -> Knowledge:
    revision = shop_record(session).revision  # first, so that a change in between makes it too low and never too high
    current = [file for file in files(session, "current") if only in (None, file.kind)]
    edits = {(e.kind, e.key): e.value for e in session.scalars(select(KnowledgeEdit).order_by(KnowledgeEdit.id))}
    knowledge = assemble(
        shop_of(session), list(map(reading_of, current)), {f.id: f.imported_at for f in current}, edits
    )
    knowledge.revision = revision
    return knowledge


class KnowledgeCache:
    """Assembles the knowledge again only when it has changed."""

    def __init__(self, only: str | None = None) -> None:
        self._only = only
        self._held: Knowledge | None = None

    def current(self, session: Session) -> Knowledge:
        if self._held is None or self._held.revision != session.scalar(select(ShopRecord.revision)):
            self._held = load_knowledge(session, self._only)
        return self._held


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def stage(database: Database, name: str, content: bytes, chosen: Mapping[str, str] | None = None) -> int:
    """Read a file and store it as a preview, which changes no answer. Earlier column corrections apply again."""
    with database.reading() as session:
        day, current = today(session), files(session, "current")
    reading, columns = read_file(name, content, day, chosen), dict(chosen or {})
    # A correction belongs to one kind of sheet: a public "Notes" on the price list says nothing of the order sheet's.
    earlier = {h: role for f in current if f.kind == reading.kind or reading.is_empty for h, role in f.columns.items()}
    if earlier:
        columns = earlier | columns
        reading = read_file(name, content, day, columns)
    with database.writing() as session:
        file = KnowledgeFile(
            name=name,
            digest=digest_of(content),
            content=content,
            kind=reading.kind,
            status="preview",
            reading=READING.dump_python(reading, mode="json"),
            columns=columns,
        )
        session.add(file)
    return file.id


def _row_keys(reading: Reading) -> set[str]:
    keys = {key_of(order.number) for order in reading.orders} | {
        key_of(rate.area, rate.method) for rate in reading.rates
    }
    return (
        keys
        | {key_of(product.title) for product in reading.products}
        | {key_of(p.question or p.text) for p in reading.passages}
    )


def superseded(session: Session, file: KnowledgeFile, *, keep_others: bool) -> list[KnowledgeFile]:
    """The current files that this one would replace.

    Its own earlier versions always go. So does any other price list or delivery table, unless she keeps several.
    """
    keys = _row_keys(reading_of(file))

    def is_version(other: KnowledgeFile) -> bool:
        theirs = _row_keys(reading_of(other))
        return other.name == file.name or len(keys & theirs) > SAME_FILE_OVERLAP * min(len(keys), len(theirs))

    is_sole = file.kind in ("prices", "delivery") and not keep_others
    return [other for other in files(session, "current") if other.kind == file.kind and (is_sole or is_version(other))]


def accept(session: Session, file_id: int, actor: str, *, keep_others: bool = False) -> list[KnowledgeFile]:
    """Make a preview current in one transaction. Returns the files that it replaced."""
    shop_record(session, for_change=True)
    file = get_file(session, file_id)
    if file.status != "preview":
        raise UserError(f"{file.name} is {file.status}, not waiting to be accepted.")
    require_facts(file.name, reading_of(file))
    replaced = superseded(session, file, keep_others=keep_others)
    for old in replaced:
        old.status, old.replaced_by = "replaced", file.id
        if old.holds_erased:
            erase_version(old)
    file.status, file.imported_at = "current", clock.now()
    audit.record(session, "file_imported", actor, file=file.id, replaced=[old.id for old in replaced])
    return replaced


def erase_version(file: KnowledgeFile) -> None:
    """Its name stays, for the replies that cite it."""
    file.content, file.reading, file.status = b"", {}, "erased"


def undo(session: Session, file_id: int, actor: str) -> list[KnowledgeFile]:
    """Withdraw a current file and bring back what it replaced."""
    shop_record(session, for_change=True)
    file = get_file(session, file_id)
    if file.status != "current":
        raise UserError(f"{file.name} is {file.status}; only a current file can be undone.")
    restored = [old for old in files(session, "replaced") if old.replaced_by == file.id]
    for old in restored:
        old.status, old.replaced_by = "current", None
    file.status = "undone"
    audit.record(session, "file_undone", actor, file=file.id, restored=[old.id for old in restored])
    return restored


def save_edit(session: Session, kind: str, key: str, value: dict[str, Any], actor: str) -> None:
    shop_record(session, for_change=True)
    edit = session.scalar(select(KnowledgeEdit).where(KnowledgeEdit.kind == kind, KnowledgeEdit.key == key))
    edit = edit or KnowledgeEdit(kind=kind, key=key)
    edit.value = value
    session.add(edit)
    audit.record(session, f"{kind}_edited", actor, key=key)
