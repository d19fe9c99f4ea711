"""Whom the bot knows, and the owner's own list of suppliers. The ticket's side panel asks here who is writing."""

from dataclasses import dataclass

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from channels.messages import EMAIL, TRIAL_CHANNEL
from supportbot import accounts
from supportbot.knowledge import library
from supportbot.knowledge.model import Record
from supportbot.knowledge.rules.people import ListedSupplier, PeopleRules
from supportbot.knowledge.shop import Shop
from supportbot.tables import Message, Staff, Ticket
from supportbot.tickets import staff_phones
from supportbot.translation import N_
from supportbot.web.forms import field, save
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

ADVICE = {"name": N_("A supplier's name has 1 to 100 characters.")}

pages = Blueprint("people", __name__, url_prefix="/setup/people")
pages.before_request(require_owner)


@dataclass(frozen=True)
class Writer:
    colleague: Staff | None
    supplier: str | None
    account: Record | None
    is_verified: bool  # their latest message


@pages.app_template_global()
def writer_of(ticket: Ticket) -> Writer:
    """By this ticket's own address, as the bot goes by it, and not by contacts that staff have merged with it."""
    kind = "email" if ticket.channel == EMAIL else "phone"
    own = [identity.value for identity in ticket.contact.identities if identity.kind == kind]
    identities = [ticket.address] if ticket.channel == TRIAL_CHANNEL else own
    latest = select(Message.is_verified).where(Message.ticket_id == ticket.id, Message.author == "customer")
    with services().database.reading() as session:
        knowledge = services().knowledge.current(session)
        theirs = (each for each in knowledge.records if each.is_account and not each.identities.isdisjoint(identities))
        return Writer(
            staff_phones.colleague_behind(session, ticket),
            knowledge.supplier_at(identities),
            next(theirs, None),
            session.scalar(latest.order_by(Message.id.desc()).limit(1)) is not False,
        )


@pages.get("")
def show() -> str:
    with services().database.reading() as session:
        knowledge = services().knowledge.current(session)
        return render_template(
            "setup/people.html",
            accounts=sum(record.is_account and bool(record.identities) for record in knowledge.records),
            in_sheets=knowledge.suppliers,
            colleagues=[person for person in accounts.active_staff(session) if person.phone],
        )


def _keep(session: Session, without: str, *added: ListedSupplier) -> None:
    shop = Shop.model_validate(library.shop_record(session, for_change=True).details)
    listed = [each for each in shop.people.suppliers if each.contact != without]
    library.save_shop(session, Shop(name=shop.name, people=PeopleRules(suppliers=[*listed, *added])), me().username)


@pages.post("/suppliers")
def add_supplier() -> ResponseReturnValue:
    def change(session: Session) -> None:
        supplier = ListedSupplier(name=field("name"), contact=field("contact"))
        _keep(session, supplier.contact, supplier)

    return save(change, show, "people.show", advice=ADVICE)


@pages.post("/suppliers/remove")
def remove_supplier() -> ResponseReturnValue:
    return save(lambda session: _keep(session, field("remove")), show, "people.show")
