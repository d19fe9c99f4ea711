"""The public facts that the importer hands on. Nothing from a private column is in any of them."""

import hashlib
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal

from routing.text import atoms, normalise

SheetKind = Literal["prices", "orders", "delivery"]
ChargeKind = Literal["charge", "small_charge", "large_charge", "first_kg", "extra_kg", "other_charge"]
RuleKind = Literal[
    "closed_date",
    "closed_on_holidays",
    "large_items",
    "floor_charge",
    "install",
    "dismantle",
    "disposal",
    "per_length",
    "item_price",
    "bulk_discount",
    "spend_discount",
    "free_delivery",
    "instalment",
    "percent_charge",
    "percent_deducted",
    "minimum_order",
    "not_by_courier",
    "staff_quote",
]


def key_of(*texts: str) -> str:
    """The same for texts that differ only in case, spacing or punctuation."""
    words = [atom for text in texts for kind, atom in atoms(normalise(text)) if kind not in ("stop", "pause")]
    return hashlib.sha256("".join(words).replace("-", "").encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Source:
    file: str
    where: str
    version: int = 0  # the stored file's id


@dataclass(frozen=True)
class Product:
    name: str
    source: Source
    price: Decimal | None = None  # None: staff must quote it
    code: str = ""
    size: str = ""
    details: str = ""
    category: str = ""
    pack: str = ""  # what one price buys, such as "10 keping"
    remark: str = ""
    promo_price: Decimal | None = None
    bulk_price: Decimal | None = None
    bulk_from: int = 0
    stock: int | None = None
    in_stock: bool | None = None
    to_order: bool = False
    restock: str = ""
    warranty_months: int | None = None

    @property
    def title(self) -> str:
        return f"{self.name} {self.size}".strip()

    @property
    def key(self) -> str:
        return key_of(self.code) if self.code else key_of(self.title, self.pack, self.details)


@dataclass(frozen=True)
class Order:
    number: str
    source: Source
    phones: tuple[str, ...] = ()
    items: str = ""
    status: str = ""
    total: Decimal | None = None
    courier: str = ""
    tracking: str = ""
    due: date | None = None
    placed: date | None = None
    emails: tuple[str, ...] = ()


@dataclass(frozen=True)
class Charge:
    kind: ChargeKind
    label: str
    amount: Decimal | None
    is_offered: bool = True


@dataclass(frozen=True)
class DeliveryRate:
    area: str
    source: Source
    charges: tuple[Charge, ...] = ()
    free_from: Decimal | None = None
    lead_time: str = ""
    method: str = ""


@dataclass(frozen=True)
class Passage:
    text: str
    source: Source
    question: str = ""
    section: str = ""
    wordings: dict[str, str] = field(default_factory=dict)  # the owner's own, by language
    is_added: bool = False  # in the dashboard, and so in no file

    @property
    def key(self) -> str:
        return key_of(self.question, self.text)


@dataclass(frozen=True)
class Rule:
    """A charge or closure found in prose. docs/knowledge.md says what each field means for each kind."""

    kind: RuleKind
    quote: str
    source: Source
    applies_to: str = ""
    amount: Decimal | None = None
    threshold: Decimal | None = None
    day: date | None = None
    is_on: bool = True
    key: str = ""


@dataclass(frozen=True)
class Column:
    table: str
    header: str
    role: str


@dataclass(frozen=True)
class Skipped:
    where: str
    reason: str


@dataclass
class Reading:
    """All that was understood from one file."""

    products: list[Product] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    rates: list[DeliveryRate] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    is_document: bool = False

    @property
    def kind(self) -> str:
        sizes = {"prices": len(self.products), "orders": len(self.orders), "delivery": len(self.rates)}
        kind = max(sizes, key=lambda name: sizes[name])
        return "document" if not sizes[kind] or (self.is_document and len(self.passages) > 2) else kind

    @property
    def is_empty(self) -> bool:
        return not (self.products or self.orders or self.rates or self.passages)
