"""The status of an order or repair job, told only to the contact that owns it."""

import re
from datetime import timedelta
from decimal import Decimal

from routing.lexicon import Kind
from routing.text import normalise
from routing.tokens import read, terms_of
from supportbot.answering import cues
from supportbot.answering.drafts import Answer, Draft
from supportbot.answering.enquiry import Enquiry
from supportbot.answering.wording import say
from supportbot.knowledge.model import Record, key_of

MOST_SHOWN = 3
GRACE = timedelta(days=2)  # past its date, before a person should explain
# A status is translated only when all of it is understood; any other is quoted as it stands.
STATUSES = {
    "done": "selesai|completed?|delivered|done|(sudah |dah )?(diterima|diambil)|已?完成|已送达",
    "ready": (
        r"(dah |sudah )?(siap|sedia)\W*(boleh|"
        r"untuk|utk) (di)?ambil|"
        r"ready( (for|to) (collect(ion)?|pick ?up))?|可取货?"
    ),
    "shipped": "dalam penghantaran|(dah|sudah|telah) (di)?pos|shipped|in transit|dispatched|已(寄出|发货)",
    "scheduled": "dijadualkan|scheduled|已安排",
    "packing": "sedang (di)?bungkus|packing",
    "processing": "(sedang |dalam )?(di)?proses|processing|in progress",
    "checking": "sedang diperiksa|checking",
    "waiting_stock": "(me)?[nt]unggu stok|(waiting|awaiting)( for)? stock",
    "waiting_part": "(me)?[nt]unggu (alat ganti|spare ?part)|(waiting|awaiting)( for)? parts?",
    "waiting_approval": "(me)?[nt]unggu kelulusan pelanggan|(waiting|awaiting)( for)? customer approval",
    "unpaid": "belum (di)?bayar|(me)?[nt]unggu bayaran|unpaid|(pending|awaiting) payment",
    "cancelled": "(di)?batal(kan)?|cancell?ed|已?取消",
}
FINISHED = ("done", "ready", "cancelled")
_PROGRESS = r"status|tracking|arrive|ready|when|where|delivery|courier|quotation|order"


def _status(order: Record) -> str | None:
    return next((key for key, pattern in STATUSES.items() if re.fullmatch(pattern, normalise(order.status))), None)


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def answer_order(enquiry: Enquiry) -> Answer | None:
    desk = enquiry.desk
    owned = enquiry.own_orders
    if answer := _answer_balance(enquiry):
        return answer
    codes = [
        t.gloss
        for t in enquiry.tokens
        if t.kind in (Kind.CODE, Kind.NUMBER) and t.gloss.isalnum() and not desk.index.matching(t)
    ]
    named = [
        o
        for o in owned
        if any(
            key_of(c) in (key_of(o.number), key_of(o.tracking)) or (len(c) > 2 and c == _digits(o.number))
            for c in codes
        )
    ]
    is_asked = enquiry.is_about("order_status")
    is_number = [
        c for c in codes if not c.isdigit() and len(_digits(c)) > 2 and (is_asked or key_of(c) in desk.order_keys)
    ]
    if not named and (is_number or (is_asked and enquiry.says(r"order (?:\w+ )?\d{3,}"))):
        # The same reply whether the order is someone else's or does not exist.
        return Answer.of(
            enquiry.for_staff("order not found for this contact", "order_not_found"), intent="order_status"
        )
    if not named and enquiry.facts.products and enquiry.asks(cues.TOTAL):
        return None
    is_rule = enquiry.asks(f"warranty|{cues.RETURN}|reserve|instalment|cod|einvoice")
    said = terms_of(
        t
        for tokens in (*enquiry.earlier_tokens[-2:], enquiry.tokens)
        for t in tokens
        if t.kind in (Kind.NOUN, Kind.ATTRIBUTE)
    )
    overlap = {order: len(said & terms_of(read(order.items))) for order in owned}
    is_theirs = (
        any(overlap.values()) and enquiry.says("i|my|bought|order") and enquiry.is_about("order_status", within=0.25)
    )
    is_follow_up = bool(enquiry.facts.orders) and not enquiry.items and enquiry.asks(f"{_PROGRESS}|balance|total")
    is_likely = (
        bool(owned) and enquiry.asks(_PROGRESS) and not enquiry.place and enquiry.is_about("order_status", within=0.2)
    )
    if (is_rule and not is_asked) or not (
        named
        or is_theirs
        or is_follow_up
        or is_likely
        or (is_asked and (owned or enquiry.asks("order|tracking|status|arrive|ready")))
    ):
        return None
    if not owned:
        return Answer.of(
            enquiry.for_staff("order not found for this contact", "order_not_found"), intent="order_status"
        )
    if enquiry.asks("balance|cancel|refund|exchange|deposit|paid"):
        return Answer.of(enquiry.for_staff("a change or payment on an order", None), intent="order_status")
    best = max(overlap.values())
    chosen = (
        named
        or [o for o in owned if best and overlap[o] == best]
        or [o for o in owned if o.number in enquiry.facts.orders]
    )
    chosen = (chosen or [order for order in owned if _status(order) not in ("done", "cancelled")] or owned)[
        -MOST_SHOWN:
    ]
    enquiry.facts.orders = [order.number for order in chosen]
    draft = enquiry.draft()
    for order in chosen:
        _add_order(enquiry, draft, order)
    if draft.outcome == "answer":
        draft.add("as_of", day=enquiry.as_of(chosen[0].source))
    return Answer.of(draft, intent="order_status")


def _answer_balance(enquiry: Enquiry) -> Answer | None:
    owing = [record for record in enquiry.own_records if record.balance is not None]
    numbers = {key_of(token.gloss) for token in enquiry.tokens} & enquiry.desk.order_keys
    owing = [record for record in owing if not numbers or key_of(record.number) in numbers]
    if not owing or not enquiry.asks("balance") or enquiry.asks("stock|cancel|refund|paid"):
        return None
    if len(owing) > MOST_SHOWN or any(enquiry.desk.is_stale(record.source, enquiry.now) for record in owing):
        return Answer.of(enquiry.for_staff("stale source"), intent="payment")
    draft = enquiry.draft()
    for record in owing:
        if not record.is_account and enquiry.asks("when|ready|status|arrive"):
            _add_order(enquiry, draft, record)
        subject = " ".join(filter(None, [record.number, f"({record.items})" if record.items else ""]))
        draft.add("order_balance", record, record.balance or Decimal(0), subject=subject, amount=record.balance)
    return Answer.of(draft.add("as_of", day=enquiry.as_of(owing[0].source)), intent="payment")


def _add_order(enquiry: Enquiry, draft: Draft, order: Record) -> None:
    status = _status(order)
    is_overdue = order.due is not None and order.due + GRACE < enquiry.now.date() and status not in FINISHED
    if enquiry.desk.is_stale(order.source, enquiry.now) or not (order.status or order.due):
        draft.extend(enquiry.for_staff("stale source"))
        return
    wording = say(draft.language, f"status_{status}") if status else order.status
    draft.add("order_status", order, number=order.number, items=order.items or "-", status=wording or "-")
    if order.due and status not in FINISHED and not is_overdue:
        draft.add("order_due", order, day=order.due)
    if order.tracking:
        draft.add(
            "order_tracking", order, tracking=f"{order.tracking} ({order.courier})" if order.courier else order.tracking
        )
    if order.total and enquiry.asks(f"{cues.PRICE}|total|quotation|pay"):
        draft.add("order_total", order, amount=order.total)
    if is_overdue:
        draft.extend(enquiry.for_staff("the order is past its date", None))
