"""Takes the test shop's customer as far as a quotation, and reads its PDF."""

import io

import pdfplumber
from sqlalchemy import select

from supportbot.tables import Attachment
from tests.errands import recorded, turn_on

LEAD = "Please send a quotation to Rekaan Bina Sdn Bhd for 10 hammers and 2 drills, deliver to Kajang on 18/12"
ADDRESS = "12, Jalan Rekaan 5, Kajang"


def quoted(counter, lead=LEAD, **rules):
    turn_on(counter, quotations={"enabled": True} | rules)
    counter.ask(lead, name="Nurul")
    counter.ask("yes")
    return recorded(counter, "quotation")[-1]


def files_sent(counter):
    with counter.database.reading() as session:
        return dict(session.execute(select(Attachment.name, Attachment.content).order_by(Attachment.id)).all())


def pages_of(content):
    with pdfplumber.open(io.BytesIO(content)) as pdf:
        return [page.extract_text() for page in pdf.pages]


def lines_of(errand):
    return [(item["title"], float(item["amount"])) for item in errand.items]
