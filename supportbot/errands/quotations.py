"""Records a quotation, a revision or an acceptance, and what staff put on a lead that the files could not price."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from channels.messages import Enclosure
from supportbot import audit, clock
from supportbot.conversation.errands.model import Item, Kind, Stage, Terms
from supportbot.conversation.errands.quotation_terms import (
    BY_STAFF,
    CHANGE,
    PRICED_AGAIN,
    SST_INCLUDED,
    number_of,
    sst_charge,
)
from supportbot.conversation.errands.wording import tell
from supportbot.conversation.resolving.charges import adjustment
from supportbot.conversation.wording.drafts import Draft
from supportbot.conversation.wording.templates import day_name
from supportbot.errands import changes, orders
from supportbot.errands.doing import Doing, Done, Outdated
from supportbot.errands.outreach import tell_customer
from supportbot.errands.quotation_pdf import pdf_of
from supportbot.errands.views import keep_terms, terms_of
from supportbot.errors import NotFound, UserError, WrongState
from supportbot.knowledge import library
from supportbot.knowledge.shop import Shop
from supportbot.knowledge.values.amounts import SEN
from supportbot.tables import Errand, Ticket
from supportbot.translation import _

PURPOSE = "quotation"  # of the message that carries one that staff have priced
MOST_LINES = 200


class PricedLine(BaseModel, frozen=True, str_strip_whitespace=True):
    title: str = Field(min_length=1, max_length=300)
    count: Decimal = Field(default=Decimal(1), gt=0, le=100_000, decimal_places=3)
    unit: str = Field(default="", max_length=30)
    price: Decimal = Field(ge=-10_000_000, le=10_000_000, decimal_places=2)  # below zero for a discount


class Pricing(BaseModel, frozen=True):
    lines: list[PricedLine] = Field(min_length=1, max_length=MOST_LINES)
    sst_percent: Decimal | None = Field(default=None, ge=0, le=15, decimal_places=2)  # None for the shop's own


def issue(doing: Doing) -> Done:
    """A first quotation, or the next revision of the one that the deed is about."""
    old = doing.theirs(Stage.SENT, Stage.EXPIRED) if doing.deed.about else None
    quotation = _record(doing, doing.deed.token, old)
    if quotation.total is None:
        return Done(quotation, tell(doing.draft(), "lead_recorded", number=quotation.number))
    return _with_file(doing, quotation)


def send_again(doing: Doing) -> Done:
    return _with_file(doing, doing.theirs(Stage.SENT))


def cancel(doing: Doing) -> Done:
    quotation = doing.theirs(Stage.REQUESTED, Stage.SENT)
    changes.set_state(doing.session, quotation, Stage.CANCELLED, audit.BOT)
    return Done(quotation, tell(doing.draft(), "errand_cancelled", number=quotation.number))


def accept(doing: Doing) -> Done:
    """One that had expired gets a revision at the new prices, so that the order always has a quotation behind it."""
    quotation = doing.theirs(Stage.SENT, Stage.EXPIRED)
    is_priced_again = PRICED_AGAIN in doing.deed.terms.details
    details = {name: value for name, value in doing.deed.terms.details.items() if name != PRICED_AGAIN}
    doing = replace(doing, deed=replace(doing.deed, terms=replace(doing.deed.terms, details=details)))
    if is_priced_again:
        quotation = _record(doing, f"{doing.deed.token} revision", quotation)
    elif quotation.state == Stage.EXPIRED:
        raise Outdated
    done = orders.place(replace(doing, deed=replace(doing.deed, about=quotation.id)))
    if done.errand:
        changes.set_state(doing.session, quotation, Stage.ACCEPTED, audit.BOT)
    return replace(done, files=[*done.files, pdf_of(doing.session, quotation)]) if is_priced_again else done


def _record(doing: Doing, token: str, old: Errand | None) -> Errand:
    quotation = Errand(token=token, language=doing.language, created_by=audit.BOT)
    return _create(doing.session, quotation, doing.deed.terms, doing.ticket, old)


def _create(session: Session, quotation: Errand, terms: Terms, ticket: Ticket | None, old: Errand | None) -> Errand:
    quotation.kind, quotation.state = Kind.QUOTATION, Stage.REQUESTED if terms.total is None else Stage.SENT
    quotation.expires_at = None if terms.total is None else _end_of_validity(library.shop_of(session))
    if old:
        quotation.parent_id, quotation.first_id, quotation.revision = old.id, old.first_id or old.id, old.revision + 1
        quotation.contact_id = old.contact_id
        changes.set_state(session, old, Stage.REVISED, quotation.created_by)
    return changes.create(session, quotation, terms, ticket)


def _end_of_validity(shop: Shop) -> datetime:
    last_day = clock.now().astimezone(shop.zone).date() + timedelta(days=shop.quotations.valid_days)
    return datetime.combine(last_day, time(23, 59, 59), shop.zone)


def _with_file(doing: Doing, quotation: Errand) -> Done:
    return Done(quotation, _covering_note(doing.draft(), quotation, doing.shop), [pdf_of(doing.session, quotation)])


def _covering_note(draft: Draft, quotation: Errand, shop: Shop) -> Draft:
    assert quotation.expires_at
    number = number_of(draft.language, quotation.number, quotation.revision)
    until = day_name(draft.language, quotation.expires_at.astimezone(shop.zone), "full_date")
    return tell(draft, "quotation_sent", number=number, total=quotation.total, until=until).add(
        "quotation_how_to_accept"
    )


def price_and_send(session: Session, quotation_id: int, pricing: Pricing, actor: str) -> Errand:
    """A request is priced in place, and one that was sent gets a revision. The same lines twice are sent once."""
    quotation, shop = changes.lock(session, quotation_id), library.shop_of(session)
    if quotation.kind != Kind.QUOTATION:
        raise NotFound(_("There is no such quotation."))
    terms = _priced(terms_of(quotation), pricing, shop)
    is_valid = quotation.state == Stage.SENT and quotation.expires_at is not None and quotation.expires_at > clock.now()
    if is_valid and terms.items == terms_of(quotation).items:
        return quotation
    if quotation.state == Stage.REQUESTED:
        keep_terms(quotation, terms)
        quotation.expires_at, quotation.issued_at = _end_of_validity(shop), clock.now()
        changes.set_state(session, quotation, Stage.SENT, actor)
    elif quotation.state in (Stage.SENT, Stage.EXPIRED):
        revision = Errand(token=f"revision of {quotation.id}", language=quotation.language, created_by=actor)
        ticket = session.get(Ticket, quotation.ticket_id) if quotation.ticket_id else None
        quotation = _create(session, revision, terms, ticket, quotation)
    else:
        raise WrongState(_("{number} has changed since, so that can no longer be done.", number=quotation.number))
    tell_customer(session, quotation, PURPOSE, _covering_note(Draft(quotation.language), quotation, shop).text)
    return quotation


def enclosed(session: Session, draft: Draft, quotation: Errand, *, takes_files: bool) -> list[Enclosure]:
    """What goes with that message. A WhatsApp template takes no file, so it says how to get one."""
    if takes_files:
        return [pdf_of(session, quotation)]
    draft.add("quotation_ask_for_pdf")
    return []


def _priced(terms: Terms, pricing: Pricing, shop: Shop) -> Terms:
    items, rules = _items(pricing.lines, terms.items), shop.quotations
    total = sum((item.amount or 0 for item in items), Decimal(0))
    if not 0 < total < 10**10:
        raise UserError(_("The total must be above zero and below RM10 billion."))
    is_included = rules.sst_included or SST_INCLUDED in terms.details
    usual = Decimal(0) if is_included else rules.sst_percent
    details = {name: value for name, value in terms.details.items() if name not in (CHANGE, SST_INCLUDED)}
    if percent := usual if pricing.sst_percent is None else pricing.sst_percent:
        tax = adjustment(sst_charge(percent), total)
        items.append(Item(tax.charge.name, amount=tax.amount))
        total += tax.amount
    elif is_included:
        details[SST_INCLUDED] = "yes"
    return replace(terms, items=tuple(items), total=total, details=details | {BY_STAFF: "yes"})


def _items(lines: Sequence[PricedLine], asked_for: Sequence[Item]) -> list[Item]:
    """A line that keeps its title stays tied to its row of the price list."""
    keys = {item.title: item.key for item in asked_for}
    amounts = [(line.count * line.price).quantize(SEN, ROUND_HALF_UP) for line in lines]
    return [
        Item(line.title, keys.get(line.title, ""), line.count, line.unit, line.price, amount)
        for line, amount in zip(lines, amounts, strict=True)
    ]
