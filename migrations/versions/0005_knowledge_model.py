"""Offers, charges and records in place of products, rates and rules; linked sheets.

Each stored reading is converted as it stands, and no file is read again, so the bot tells customers the figures that
the owner accepted and no others.
"""

import re
from collections import Counter
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from alembic import op

from supportbot.knowledge.model import key_of

revision = "0005"
down_revision = "0004"

Json = dict[str, Any]

_JSON = sa.JSON(none_as_null=True)
_FILES = sa.table(
    "knowledge_files",
    *map(sa.column, ("id", "kind", "status", "error", "has_passages")),
    *(sa.column(name, _JSON) for name in ("reading", "columns", "kinds", "choices", "refusal")),
)
_EDITS = sa.table("knowledge_edits", *map(sa.column, ("id", "kind", "key")), sa.column("value", _JSON))
_ADD_ONS = ("install", "dismantle", "disposal", "per_length")
_REASONS = {
    "tab is hidden": "hidden_tab",
    "row is hidden": "hidden_row",
    "struck out": "struck_out",
    "slipped": "slipped",
    "names no product": "no_name",
    "names no area": "no_area",
    "no readable phone": "no_contact",
    "no longer sold": "withdrawn",
    "formula": "unsaved_formula",
    "its price is": "unclear_price",
    "its note has": "amount_in_note",
    "for staff": "for_staff",
    "not understood": "not_understood",
}
# For each kind of rule that becomes a charge: its fixed fields, and where its amount, threshold and words go.
_PERCENT, _WAIVER = {"basis": "percent"}, {"name": "free delivery", "amount": "100", "is_delivery": True}
_CHARGES: dict[str, tuple[Json, str, str, str]] = {
    "floor_charge": ({"basis": "per_unit", "unit": "floor"}, "amount", "to_quantity", "goods"),
    **{work: ({"basis": "per_unit"}, "amount", "to_quantity", "goods") for work in _ADD_ONS},
    "bulk_discount": (_PERCENT | {"is_deduction": True}, "amount", "from_quantity", "goods"),
    "spend_discount": (_PERCENT | {"is_deduction": True}, "amount", "from_subtotal", "goods"),
    "percent_deducted": (_PERCENT | {"is_deduction": True}, "amount", "", ""),
    "percent_charge": (_PERCENT, "amount", "to_quantity", ""),
    "instalment": (_PERCENT | {"amount": "0", "unit": "month"}, "from_subtotal", "to_quantity", ""),
    "free_delivery": (_PERCENT | _WAIVER | {"is_deduction": True}, "", "from_subtotal", "places"),
    "minimum_order": ({"is_delivery": True, "is_offered": False}, "below_subtotal", "", ""),
    "not_by_courier": ({"is_delivery": True, "is_offered": False}, "", "", "goods"),
    "staff_quote": ({"name": "delivery charge", "is_delivery": True}, "amount", "", "goods"),
}


def upgrade() -> None:
    op.create_table(
        "sheet_links",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("largest_move", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("checked_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("refusal", sa.JSON()),
        sa.PrimaryKeyConstraint("id", name="pk_sheet_links"),
    )
    for name, empty in (("kinds", "[]"), ("retired", "{}"), ("choices", "{}")):
        op.add_column("knowledge_files", sa.Column(name, sa.JSON(), nullable=False, server_default=empty))
    for name in ("keeps_others", "has_passages"):
        op.add_column("knowledge_files", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    for name, kind in (("refusal", sa.JSON()), ("trial", sa.JSON()), ("link_id", sa.Integer())):
        op.add_column("knowledge_files", sa.Column(name, kind))
    _convert(op.get_bind())
    with op.batch_alter_table("knowledge_files") as files:
        for name in ("kind", "error", "columns"):
            files.drop_column(name)


def _convert(connection: sa.Connection) -> None:
    edits = {row.key: row for row in connection.execute(sa.select(_EDITS).where(_EDITS.c.kind == "rule"))}
    converted: dict[tuple[str, str], Json] = {}
    used = set()
    # The versions in use come last, so that an edit is taken as a change to the figure that they have.
    for file_id in connection.scalars(sa.select(_FILES.c.id).order_by(_FILES.c.status == "current", _FILES.c.id)).all():
        file = connection.execute(sa.select(_FILES).where(_FILES.c.id == file_id)).one()
        reading, facts = _reading(file.reading) if file.reading else ({}, [])
        for rule, kind, fact in facts:
            if edit := edits.get(rule["key"]):
                converted[kind, fact["key"]] = _edit(rule, kind, edit.value)
                used.add(edit.id)
        values = {
            "reading": reading,
            "kinds": _kinds(file.kind, file.reading),
            "choices": {"roles": {"*": file.columns}} if file.columns else {},
            "has_passages": bool(reading.get("passages")),
            "refusal": {"cause": file.error, "file": ""} if file.error else None,
        }
        connection.execute(_FILES.update().where(_FILES.c.id == file_id).values(values))
    connection.execute(_EDITS.delete().where(_EDITS.c.id.in_(used)))
    for (kind, key), value in converted.items():
        connection.execute(_EDITS.insert().values(kind=kind, key=key, value=value))


def _kinds(kind: str, old: Json) -> list[str]:
    held = {"prices": old.get("products"), "orders": old.get("orders"), "delivery": old.get("rates")}
    others = [name for name, rows in held.items() if rows and (kind != "document" or name == "orders")]
    return list(dict.fromkeys(filter(None, [kind, *others])))


def _source(old: Json) -> Json:
    tab, found, _row = old["where"].rpartition(", row ")
    return old | {"tab": tab if found else ""}


def _reading(old: Json) -> tuple[Json, list[tuple[Json, str, Json]]]:
    """The new reading, and for each old rule the kind of edit that it now takes and the fact that it became."""
    new: Json = {name: [] for name in ("charges", "entries", "groups", "closures")}
    new["offers"] = list(map(_offer, old["products"]))
    new["records"] = [order | {"source": _source(order["source"])} for order in old["orders"]]
    new["passages"] = [passage | {"source": _source(passage["source"])} for passage in old["passages"]]
    new["notes"] = [
        {
            "where": row["where"],
            "reason": next((new for words, new in _REASONS.items() if words in row["reason"]), "note"),
        }
        for row in old["skipped"]
    ]
    new["is_document"] = old["is_document"]
    for rate in old["rates"]:
        _add_rate(new, rate)
    facts, seen = [], Counter[tuple[str, ...]]()
    for rule in old["rules"]:
        is_stated = any(rule["source"] == each["source"] and rule["quote"] in each["text"] for each in old["passages"])
        kind, fact = _fact(rule, is_stated)
        if kind in ("charge", "group"):
            sentence = (kind, rule["source"]["where"], rule["quote"])
            fact["key"] = key_of(re.sub(r"[\d,.]+", " ", rule["quote"]), str(seen[sentence]))
            seen[sentence] += 1
        new[f"{kind}s"].append(fact)
        facts.append((rule, kind, fact))
    return new, facts


def _price(amount: str | None, unit: str, **more: object) -> Json:
    return {"amount": amount, "kind": "on_request" if amount is None else "exact", "unit": unit, **more}


def _offer(product: Json) -> Json:
    labels = (("name", product["name"]), ("size", product["size"]), ("section", product["category"]))
    pack, title = product["pack"], f"{product['name']} {product['size']}"
    others = [_price(product["promo_price"], pack, is_promotion=True)] if product["promo_price"] else []
    others += [_price(product["bulk_price"], pack, from_quantity=product["bulk_from"])] if product["bulk_from"] else []
    stock = {
        "is_there": product["in_stock"],
        "count": product["stock"],
        "is_ordered_in": product["to_order"],
        "restock": product["restock"] or None,
    }
    return {
        "key": key_of(product["code"]) if product["code"] else key_of(title, pack, product["details"]),
        "facets": [{"kind": kind, "value": value} for kind, value in labels if value],
        "source": _source(product["source"]),
        "price": _price(product["price"], pack),
        "other_prices": others,
        "stock": None if product["in_stock"] is None else stock,
        **{name: product[name] for name in ("code", "details", "remark", "warranty_months")},
    }


def _add_rate(new: Json, rate: Json) -> None:
    source, when = _source(rate["source"]), {"places": rate["area"], "method": rate["method"]}
    unpriced: list[Json] = [{"kind": "charge", "label": "", "amount": None, "is_offered": True}]
    for old in rate["charges"] or unpriced:
        goods = {"small_charge": "small items", "large_charge": "large items", "other_charge": old["label"]}
        charge = {
            "key": key_of(rate["area"], rate["method"], old["label"]),
            "name": old["label"],
            "source": source,
            "when": when | {"goods": goods.get(old["kind"], "")},
            "is_delivery": True,
            **{name: old[name] for name in ("amount", "is_offered")},
        }
        if old["kind"] == "first_kg":
            weight = re.search(r"(\d+(?:\.\d+)?) ?kg", old["label"], re.IGNORECASE)
            charge |= {"unit": "kg", "when": when | {"to_quantity": weight[1] if weight else "1"}}
        new["charges"].append(charge | ({"unit": "kg", "basis": "per_unit"} if old["kind"] == "extra_kg" else {}))
    if rate["free_from"]:
        key, condition = (
            key_of(rate["area"], rate["method"], "free delivery"),
            when | {"from_subtotal": rate["free_from"]},
        )
        new["charges"].append(_CHARGES["free_delivery"][0] | {"key": key, "source": source, "when": condition})
    if rate["lead_time"]:
        facets = [{"kind": "name", "value": rate["area"]}, {"kind": "column", "value": "lead time"}]
        new["entries"].append({"facets": facets, "value": rate["lead_time"], "source": source, "is_delivery": True})


def _fact(rule: Json, is_stated: bool) -> tuple[str, Json]:
    kind, stated = rule["kind"], {"source": _source(rule["source"]), "quote": rule["quote"]}
    if kind in ("closed_date", "closed_on_holidays"):
        return "closure", stated | {"key": key_of(rule["quote"], str(rule["day"])), "day": rule["day"]}
    if kind == "large_items":
        return "group", stated | {"name": "large items", "goods": rule["applies_to"]}
    if kind == "item_price" or (kind in _ADD_ONS and not is_stated):
        return "offer", _listed_rule(rule) | (stated if is_stated else {})
    fixed, amount, threshold, words = _CHARGES[kind]
    placed = {amount: rule["amount"], threshold: rule["threshold"], words: rule["applies_to"]}
    when = {name: value for name, value in placed.items() if name not in ("", "amount")}
    when |= {"method": "courier"} if kind == "not_by_courier" else {}
    return "charge", {"name": "", "amount": placed.get("amount"), "when": when} | fixed | stated


def _listed_rule(rule: Json) -> Json:
    """A rule that was a row of a price list had its title, "(remark)" and "/ unit" as its quote."""
    name = rule["applies_to"][:1].upper() + rule["applies_to"][1:]
    rest = "" if rule["kind"] == "item_price" else rule["quote"].removeprefix(rule["applies_to"])
    rest, _, unit = rest.rpartition(" / ") if rule["kind"] == "per_length" else (rest, "", "")
    remark = rest.strip().removeprefix("(").removesuffix(")")
    has_unsaid_length = rule["threshold"] and _plain(rule["threshold"]) not in remark
    return {
        "key": key_of(name, unit),
        "facets": [{"kind": "name", "value": name}],
        "source": _source(rule["source"]),
        "price": _price(rule["amount"], unit),
        "remark": remark,
        "details": _included(rule["threshold"]) if has_unsaid_length else "",
    }


def _plain(number: str) -> str:
    return f"{Decimal(number).normalize():f}"


def _included(length: str) -> str:
    return f"includes {_plain(length)} ft"


def _figure(amount: str | None) -> str | None:
    return None if amount is None else f"{Decimal(amount):.2f}"


def _edit(rule: Json, kind: str, old: Json) -> Json:
    """The old form saved every field, changed or not. A figure that was emptied switches its charge off."""
    changed = {
        name: {"was": [_figure(rule[name])], "now": _figure(old.get(name))}
        for name in ("amount", "threshold")
        if _figure(old.get(name, rule[name])) != _figure(rule[name])
    }
    words = old.get("applies_to", rule["applies_to"])
    if kind == "closure":
        return {"is_on": old["is_on"], "day": old.get("day")}
    if kind == "group":
        return {"is_on": old["is_on"], "goods": words}
    if kind == "offer":
        figures = {"amount": changed["amount"]} if "amount" in changed else {}
        figures = figures if old["is_on"] else {"amount": {"was": [_figure(rule["amount"])], "now": None}}
        edit: Json = {"figures": figures} | ({"name": words} if words and words != rule["applies_to"] else {})
        return edit | ({"details": _included(old["threshold"])} if "threshold" in changed and old["threshold"] else {})
    _fixed, amount, threshold, words_go_to = _CHARGES[rule["kind"]]
    places = {"amount": amount, "threshold": threshold}
    figures = {places[name]: change for name, change in changed.items() if places[name] and change["now"]}
    is_on = old["is_on"] and all(change["now"] for name, change in changed.items() if places[name])
    return {"is_on": is_on, "figures": figures} | ({words_go_to: words} if words_go_to else {})
