"""Quotations for other systems. These routes join the API's, and share its credentials."""

from flask import Response, g
from flask.typing import ResponseReturnValue

from supportbot.errands import quotation_pricing
from supportbot.web import quotations
from supportbot.web.api import pages
from supportbot.web.api_errands import body_as, read_errand
from supportbot.web.services import services


@pages.get("/quotations/<id:errand_id>/pdf")
def quotation_pdf(errand_id: int) -> Response:
    return quotations.pdf(errand_id)


@pages.post("/quotations/<id:errand_id>/price")
def price_quotation(errand_id: int) -> ResponseReturnValue:
    given = body_as(quotation_pricing.Pricing)
    with services().database.writing() as session:
        sent_id = quotation_pricing.price_and_send(session, errand_id, given, g.staff.username).id
    return read_errand(sent_id)


@pages.post("/quotations/<id:errand_id>/cancel")
def cancel_quotation(errand_id: int) -> ResponseReturnValue:
    with services().database.writing() as session:
        quotation_pricing.withdraw(session, errand_id, g.staff.username)
    return read_errand(errand_id)
