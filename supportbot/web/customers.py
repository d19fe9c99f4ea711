"""The owner's privacy page: how long data is kept, and one customer's copy or erasure."""

import tempfile

from flask import Blueprint, flash, redirect, render_template, send_file, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from supportbot import audit
from supportbot.errors import UserError
from supportbot.preferences import change_preferences
from supportbot.privacy import erasure, holdings
from supportbot.tables import Contact
from supportbot.translation import N_, _
from supportbot.web.forms import field, found, refused, save
from supportbot.web.services import services
from supportbot.web.sign_in import me, require_owner

ADVICE = {"retention_days": N_("Keep conversations for at least 30 days, or leave it empty to keep them all.")}

pages = Blueprint("customers", __name__)
pages.before_request(require_owner)


@pages.get("/setup/privacy")
def privacy() -> str:
    return render_template("setup/privacy.html")


@pages.post("/setup/privacy")
def set_retention() -> ResponseReturnValue:
    def change(session: Session) -> None:
        change_preferences(session, me().username, retention_days=field("retention_days") or None)

    return save(change, privacy, "customers.privacy", advice=ADVICE)


@pages.post("/customers")
def find() -> ResponseReturnValue:
    """By POST, which keeps the number out of a proxy's log."""
    try:
        with services().database.reading() as session:
            contact_id = holdings.contact_by_address(session, field("address")).id
    except UserError as error:
        return refused(error, privacy)
    return redirect(url_for("customers.show", contact_id=contact_id), 303)


@pages.get("/customers/<id:contact_id>")
def show(contact_id: int) -> str:
    with services().database.reading() as session:
        contact = found(session, Contact, contact_id)
        return render_template(
            "setup/customer.html",
            contact=contact,
            tickets=holdings.tickets_of(session, contact),
            orders=holdings.orders_of(services().knowledge.current(session), contact),
        )


@pages.post("/customers/<id:contact_id>/export")
def export(contact_id: int) -> ResponseReturnValue:
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with services().database.snapshot() as session:
        holdings.write_copy(session, services().knowledge.current(session), found(session, Contact, contact_id), copy)
    with services().database.writing() as session:
        audit.record(session, "exported", me().username, what="contact", contact=contact_id)
    copy.seek(0)
    return send_file(copy, "application/zip", as_attachment=True, download_name=f"customer-{contact_id}.zip")


@pages.post("/customers/<id:contact_id>/erase")
def erase(contact_id: int) -> ResponseReturnValue:
    if not field("confirmed"):
        return refused(_("Tick the box to confirm."), lambda: show(contact_id))
    with services().database.reading() as session:
        orders = holdings.orders_of(services().knowledge.current(session), found(session, Contact, contact_id))
    erasure.erase_contact(services().database, contact_id, me().username)
    flash(_("This customer's data was erased."))
    if orders:
        rows = "; ".join(f"{order.source.file}, {order.source.where}" for order in orders)
        flash(
            _("They are still in your own order sheet. Remove these rows and upload it again: {rows}", rows=rows),
            "warning",
        )
    return redirect(url_for("customers.privacy"), 303)
