"""Takes the test shop's customer as far as a quotation, and reads its PDF."""

from pypdfium2 import PdfDocument
from sqlalchemy import select

from supportbot import clock
from supportbot.connections.sending import PART_GAP
from supportbot.tables import Attachment
from tests.errands import recorded, turn_on

LEAD = "Please send a quotation to Rekaan Bina Sdn Bhd for 10 hammers and 2 drills, deliver to Kajang on 18/12"
ADDRESS = "12, Jalan Rekaan 5, Kajang"


def quoted(counter, lead=LEAD, **rules):
    turn_on(counter, quotations={"enabled": True} | rules)
    read_back = counter.ask(lead, name="Nurul")
    assert counter.ticket.facts["pending"]["read_back"], read_back
    with_files(counter, "yes")
    return recorded(counter, "quotation")[-1]


def with_files(counter, text):
    """Asks, and waits for the file that follows the reply."""
    reply = counter.ask(text)
    with clock.fixed_at(clock.now() + PART_GAP):
        counter.send()
    return reply


def files_sent(counter):
    with counter.database.reading() as session:
        return dict(session.execute(select(Attachment.name, Attachment.content).order_by(Attachment.id)).all())


def pages_of(content):
    with PdfDocument(content) as pdf:
        return [page.get_textpage().get_text_range() for page in pdf]


def lines_of(errand):
    return [(item["title"], float(item["amount"])) for item in errand.items]
