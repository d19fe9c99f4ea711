"""Records a booking, a move or a cancellation that a customer has agreed to."""

from datetime import timedelta

from sqlalchemy.orm import Session

from channels.messages import TRIAL_CHANNEL
from supportbot import audit, clock
from supportbot.conversation.errands.bookings import UNLISTED
from supportbot.conversation.errands.diary import Diary
from supportbot.conversation.errands.model import Kind, Stage, Terms
from supportbot.conversation.errands.wording import add_booking_terms, moment_name, tell
from supportbot.errands import changes
from supportbot.errands.doing import Doing, Done, Outdated
from supportbot.errands.ledger import taken_between
from supportbot.errands.views import terms_of
from supportbot.knowledge import library
from supportbot.knowledge.calendar import Calendar
from supportbot.knowledge.shop import Shop


def has_room(session: Session, shop: Shop, terms: Terms, moving: int | None = None, trier: int | None = None) -> bool:
    """Takes the errands' lock, so the answer holds until the transaction ends."""
    assert terms.starts_at and terms.ends_at
    changes.lock_errands(session)
    taken = [each for each in taken_between(session, terms.starts_at, terms.ends_at, trier) if each.id != moving]
    return Diary(Calendar(shop, ()), taken, clock.now()).has_room(terms.resource, terms.starts_at, terms.ends_at)


def _require_room(doing: Doing) -> None:
    trier = doing.ticket.contact_id if doing.ticket.channel == TRIAL_CHANNEL else None
    if not has_room(doing.session, doing.shop, doing.deed.terms, doing.deed.about, trier):
        raise Outdated
    doing.session.refresh(library.shop_record(doing.session))  # staff may have moved that whole day meanwhile
    shop, terms = library.shop_of(doing.session), doing.deed.terms
    day = terms.starts_at and terms.starts_at.astimezone(shop.zone).date()
    is_away = any(each.name == terms.resource and day in each.leave for each in shop.booking.resources)
    is_open = terms.starts_at and Calendar(shop, ()).next_opening(terms.starts_at) == terms.starts_at
    if is_away or not is_open:
        raise Outdated


def book(doing: Doing) -> Done:
    _require_room(doing)
    rules, terms = doing.shop.booking, doing.deed.terms
    assert terms.starts_at
    needs_staff = rules.needs_staff or UNLISTED in terms.details
    state = Stage.REQUESTED if needs_staff else Stage.HELD if terms.deposit else Stage.CONFIRMED
    booking, draft = doing.create(Kind.BOOKING, state), doing.draft()
    until = min(clock.now() + timedelta(minutes=rules.hold_minutes), terms.starts_at)
    booking.expires_at = until if state is Stage.HELD else None
    tell(draft, f"booking_{state}", number=booking.number, until=moment_name(draft.language, until, doing.shop))
    add_booking_terms(draft, terms, doing.shop)
    return Done(booking, draft)


def move(doing: Doing) -> Done:
    booking = doing.theirs(Stage.REQUESTED, Stage.HELD, Stage.CONFIRMED)
    _require_room(doing)
    if doing.shop.booking.needs_staff and booking.state == Stage.CONFIRMED:
        booking.state = Stage.REQUESTED  # what staff confirmed was another time
    changes.change_terms(doing.session, booking, doing.deed.terms, audit.BOT)
    key = "booking_requested" if booking.state == Stage.REQUESTED else "booking_moved"
    draft = tell(doing.draft(), key, number=booking.number)
    add_booking_terms(draft, terms_of(booking), doing.shop)
    return Done(booking, draft)
