"""Records a quotation, a revision or an acceptance that a customer has agreed to."""

from dataclasses import replace
from datetime import datetime, time, timedelta

from sqlalchemy.orm import Session

from supportbot import audit, clock
from supportbot.conversation.errands.model import Kind, Stage, Terms
from supportbot.conversation.errands.quotation_terms import (
    PRICED_AGAIN,
    number_of,
)
from supportbot.conversation.errands.wording import tell
from supportbot.conversation.wording.drafts import Draft
from supportbot.conversation.wording.templates import day_name
from supportbot.errands import changes, orders
from supportbot.errands.doing import Doing, Done, Outdated
from supportbot.errands.quotation_pdf import pdf_of
from supportbot.knowledge import library
from supportbot.knowledge.shop import Shop
from supportbot.tables import Errand, Ticket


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
    return create(doing.session, quotation, doing.deed.terms, doing.ticket, old)


def create(session: Session, quotation: Errand, terms: Terms, ticket: Ticket | None, old: Errand | None) -> Errand:
    quotation.kind, quotation.state = Kind.QUOTATION, Stage.REQUESTED if terms.total is None else Stage.SENT
    quotation.expires_at = None if terms.total is None else end_of_validity(library.shop_of(session))
    if old:
        quotation.parent_id, quotation.first_id, quotation.revision = old.id, old.first_id or old.id, old.revision + 1
        quotation.contact_id = old.contact_id
        changes.set_state(session, old, Stage.REVISED, quotation.created_by)
    return changes.create(session, quotation, terms, ticket)


def end_of_validity(shop: Shop) -> datetime:
    last_day = clock.now().astimezone(shop.zone).date() + timedelta(days=shop.quotations.valid_days)
    return datetime.combine(last_day, time(23, 59, 59), shop.zone)


def _with_file(doing: Doing, quotation: Errand) -> Done:
    return Done(quotation, covering_note(doing.draft(), quotation, doing.shop), [pdf_of(doing.session, quotation)])


def covering_note(draft: Draft, quotation: Errand, shop: Shop) -> Draft:
    assert quotation.expires_at
    number = number_of(draft.language, quotation.number, quotation.revision)
    until = day_name(draft.language, quotation.expires_at.astimezone(shop.zone), "full_date")
    return tell(draft, "quotation_sent", number=number, total=quotation.total, until=until).add(
        "quotation_how_to_accept"
    )
