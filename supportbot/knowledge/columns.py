"""What a column holds, judged by its header. A column that is not recognised is private."""

import re
from collections.abc import Mapping, Sequence

from routing.lexicon import Kind
from routing.text import normalise
from routing.tokens import read
from supportbot.knowledge.records import SheetKind

PRIVATE = "private"
_INTERNAL = (
    r"dealer|pengedar|ejen|agent|reseller|stokis|wholesale|trade|margin|profit|untung|markup|supplier|pembekal|vendor|"
    r"\bmodal|internal|dalaman|sulit|staff?\b|komisen|commission|\bbeli\b|buying|purchase (price|cost)|landed|"
    r"成本|进[货价]|批发|代理|供应|利润|底价|内部"
)
_PRICE = (
    r"price|harga|\bhrg\b|\brrp\b|\brsp\b|\bsrp\b|retail|runcit|"
    r"\bfee\b|yuran|charge|\bcaj\b|upah|\brate\b|kadar|价|收费|费用"
)
_PRICE_FILLER = (
    rf"{_PRICE}|\b(rm|myr|sell(ing)?|sales?|jual(an)?|list|nett?|unit|per|each|satu|customer|pelanggan|current|semasa|terkini|"
    r"new|baru|normal|biasa|standard|kedai|incl|inc|sst|se[a-z]+|pack|pek|pcs|kg|20\d\d)\b|[售零单卖格钱现令吉元]|[\W_]"
)
_QUANTITY_BREAK = r"\d+ ?\D{0,12}(ke atas|keatas|above|or more|and up|\+|以上)|(min|from|dari|>=?|≥)\D{0,6}\d+"

# For each kind of table, its roles in the order in which they are tried.
PATTERNS: dict[SheetKind, dict[str, str]] = {
    "prices": {
        "bulk_price": rf"(?=.*({_PRICE}|borong))(?=.*({_QUANTITY_BREAK}))",
        "bulk_from": r"^(?!.*(harga|price|rm))(?=.*\b(min\w*|qty|kuantiti)\b).*(borong|bulk|pukal)",
        PRIVATE: (
            r"cost|\bkos\b|borong|lama|\bold\b|\bmin\b|minimum|"
            r"floor|lowest|terendah|reorder|sold|terjual|value|nilai"
        ),
        "promo_price": (
            r"(promo|offer|tawaran|special)\w* (price|harga)|harga (promo|"
            r"tawaran|istimewa)|^promo\w*( \(rm\))?$|特价|促销价"
        ),
        "price": rf"(?=.*({_PRICE}|\brm\b|\bjual\b))({_PRICE_FILLER})*+$",
        "warranty": r"warrant|waranti|jaminan|gerenti|guarantee|保[修固用家]",
        "stock": r"stock|stok|\bbaki\b|^(qty|quantity|kuantiti|bal|balance)\b|on hand|availab|库存|存货|数量|现货",
        "code": r"code|\bkod\b|\bsku\b|^model( no\.?)?$|(part|item) no|编号|货号|型号|代码",
        "category": r"categor|kategori|^jenis$|^type$|kumpulan|类别|分类",
        "brand": r"brand|jenama|品牌|牌子",
        "remark": r"remark|\bnotes?\b|\bnota\b|catatan|\beta\b|备注",
        "pack": r"\bisi\b|^(unit|uom|per|unit jual\w*)$|packing|pcs ?/|单位",
        "size": r"size|saiz|ukuran|berat|weight|colou?r|warna|varia|^pek$|尺寸|重量|颜色|包装",
        "details": (
            r"spec|spesifikasi|descri|keterangan|penerangan|butiran|detail|ciri|feature|"
            r"^(date|tarikh|masa|tempoh|duration)$|sesuai|siap dalam|ready in|lead time|规格|说明|描述"
        ),
        "name": (
            r"name|nama|product|produk|item|barang|perkara|servi[cs]|perkhidmatan|"
            r"kelas|class|menu|pakej|package|^jenis |[品名]|项目|服务"
        ),
    },
    "orders": {
        "tracking": r"track|jejak|kiriman|no\.? pos\b|\bawb\b|consignment|快递单|运单|追踪",
        "email": r"e-?mail|\be-?mel\b|电邮|邮箱",
        "phone": r"phone|\btel\b|telefon|\bfon\b|\bh/?p\b|whats ?app|wasap|\bwa\b|mobile|contact|电话|手机|联络",
        "due": (
            r"\beta\b|expect|estimat|jangka|\bdue\b|(delivery|ready|collection|"
            r"pickup) date|(tarikh|tkh) (hantar|siap|ambil|sampai)|预计|送货日|交货"
        ),
        "placed": r"date|tarikh|\btkh\b|日期",
        "status": (
            r"^(order |job |delivery )?status( (pesanan|order|job|kerja|tempahan|"
            r"hantar|penghantaran))?$|keadaan|kedudukan|peringkat|progress|^(订单)?状态|进度"
        ),
        "number": r"(\bno\b|nombor|number|#|\bid\b).*(order|pesanan|"
        r"resit|invoi|job|tempahan|rujukan|kerja|tiket|bil\b)|"
        r"(order|invoice|inv|job|receipt|ref|so|do|booking|ticket) ?(no\b|"
        r"number|#|id\b)|^(order|job|invoice|invois|resit|ref|rujukan)$|单号|编号",
        PRIVATE: r"cost|\bkos\b|deposit|baki|balance|caj|charge|nama (pelanggan|pembeli)|customer",
        "total": r"total|jumlah|amount|amaun|^harga|^price|金额|总",
        "courier": r"courier|kurier|cara hantar|快递|物流",
        "items": r"item|barang|produ[ck]|servi[cs]|perkara|butiran|descri|kerja|^(pesanan|tempahan)$|[货商产]品|项目",
    },
    "delivery": {
        "free_from": r"free|percuma|免",
        "lead_time": r"lead|anggar|sampai|jangka|estimat|days?\b|time|\beta\b|tempoh|hari|masa|jadual|时[间效]|天",
        "area": r"area|kawasan|zone?\b|destina|lo[ck]a[st]i|tempat|negeri|state|daerah|region|地[区点]|区域|目的地",
        "method": r"^(by|via|method|mode|cara|kaedah|courier|kurier|oleh)\b|方式",
        "note": r"remark|\bnotes?\b|\bnota\b|catatan|备注",
        "first_kg": r"first.*kg|kg.*(first|pertama)|首",
        "extra_kg": r"(next|extra|add|each|setiap|tambahan|per).*kg|kg.*(tambahan|seterusnya|berikut)|续",
        "small_charge": r"small|kecil|ringan|小",
        "large_charge": r"large|bulky|\bbig\b|besar|berat(?!.*kg)|大",
        PRIVATE: r"\bmin|(kos|cost).*(lori|minyak|sebenar|actual|driver|fuel)|(actual|our|fuel|driver) cost",
        "charge": rf"(?=.*({_PRICE}|\brm\b|\bkos\b|cost|tambang|费))({_PRICE_FILLER}|"
        r"delivery|shipping|postage|cost|kos|tambang|"
        r"(peng)?hantar(an)?|runner|pos|lori|trip|order|[运送货费])*+$",
        "other_charge": rf"{_PRICE}|\brm\b|\dkg|lori|lorry|\bvan\b|motor|费",
    },
}
ROLES = {kind: sorted({*patterns, PRIVATE}) for kind, patterns in PATTERNS.items()}
ROLES["prices"].append("variant_price")
CHARGES = ("charge", "small_charge", "large_charge", "first_kg", "extra_kg", "other_charge")
REPEATABLE = ("details", "size", "remark", "area", "other_charge", "variant_price", "phone")


def header_key(header: str) -> str:
    return " ".join(normalise(header).replace("_", " ").split())


def variant_of(header: str) -> str:
    return " ".join(re.sub(rf"{_PRICE}|\brm\b|\bjual\b|[()]", " ", header, flags=re.IGNORECASE).split())


def _role(kind: SheetKind, header: str) -> str:
    key = header_key(header)
    if (
        not key
        or len(key) > 80
        or re.search(_INTERNAL.replace(r"|\bbeli\b", "") if kind == "delivery" else _INTERNAL, key)
    ):
        return PRIVATE
    if kind == "prices" and re.search(_PRICE, key) and not re.search(PATTERNS[kind][PRIVATE], key):
        tokens = read(variant_of(header))
        sizes = ("big", "small", "s", "m", "l", "xl", "medium", "sederhana", "adult", "child", "size")
        if tokens and all(t.kind is Kind.MEASURE or t.gloss in sizes or t.text in sizes for t in tokens):
            return "variant_price"
    for role, pattern in PATTERNS[kind].items():
        # Any other kind of price, "Harga Barang Lama" say, must not pass for a name or a size.
        is_other_price = kind == "prices" and "price" not in role and re.search(r"price|harga|价", key)
        if (re.match if role in ("price", "charge") else re.search)(pattern, key) and not is_other_price:
            return role
    return PRIVATE


def is_price_header(text: str) -> bool:
    """Of a selling price or a cost, and not a cell such as "price on request"."""
    return _role("prices", text) == "price" or bool(
        re.fullmatch(r"(harga )?(modal|kos|beli|borong)|cost( price)?|成本", header_key(text))
    )


def _roles(kind: SheetKind, headers: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    hers = [role if (role := chosen.get(header_key(header), "")) in ROLES[kind] else "" for header in headers]
    roles = [own or _role(kind, header) for own, header in zip(hers, headers, strict=True)]
    if kind == "prices" and "name" not in roles:
        for stand_in in ("details", "code", "category"):
            if stand_in in roles and not hers[roles.index(stand_in)]:
                roles[roles.index(stand_in)] = "name"
                break
    for role in set(roles) - {PRIVATE, *REPEATABLE}:
        holders = [column for column, held in enumerate(roles) if held == role]
        keeper = next((column for column in holders if hers[column]), None)
        # Two plain price columns: guessing between them could quote the wrong one.
        keeper = holders[0] if keeper is None and (role != "price" or len(holders) == 1) else keeper
        roles = [PRIVATE if held == role and column != keeper else held for column, held in enumerate(roles)]
    return roles


def recognise(headers: Sequence[str], chosen: Mapping[str, str]) -> tuple[SheetKind, list[str]] | None:
    """The kind of table that this row would head, and each column's role. `chosen` holds the owner's corrections."""
    roles = {kind: _roles(kind, headers, chosen) for kind in PATTERNS}
    orders, delivery, prices = set(roles["orders"]), set(roles["delivery"]), set(roles["prices"])
    if len(orders & {"number", "phone", "email", "status"}) >= 2:
        return "orders", roles["orders"]
    has_prices = "name" in prices and prices & {"price", "variant_price"}
    if (
        "area" in delivery
        and delivery & set(CHARGES)
        and not (has_prices and roles["delivery"].index("area") > roles["prices"].index("name"))
    ):
        return "delivery", roles["delivery"]
    return ("prices", roles["prices"]) if has_prices else None
