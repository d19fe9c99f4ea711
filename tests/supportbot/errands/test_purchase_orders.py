"""A customer's purchase order, attached to a mail or sent by WhatsApp."""

import csv
import io
from textwrap import indent

import docx
import openpyxl
import pytest
from fpdf import FPDF

from channels.mail.reading import read_mail
from channels.mail.screening import objection_by_words
from channels.messages import Enclosure
from supportbot import clock
from supportbot.connections import sorting, whatsapp
from supportbot.connections.documents import order_in
from supportbot.tables import State, StoredMail
from tests.errands import recorded, turn_on
from tests.mail_servers import mail
from tests.quotations import lines_of, quoted
from tests.shops import later, on_sqlite
from tests.stand_ins import MESSAGES

ROWS = [
    ["Amount", "UOM", "Item", "Unit Price", "Qty", "Description"],
    ["68.00", "pcs", "1", "17.00", "4", "Tukul Besi"],
    ["399.80", "unit", "2", "199.90", "2", "Cordless drill"],
    ["90.00", "roll", "3", "30.00", "3", "Roofing felt"],
    ["557.80", "", "", "", "", "Total"],
]
ABOVE = ["Rekaan Bina Sdn Bhd, 8 Jalan Pejabat, Johor", "PURCHASE ORDER", "No: RB-0901", "Date: 14/12/2026"]
BELOW = ["Deliver to: 12, Jalan Rekaan 5, Kajang", "Terms: 30 days"]
WRITTEN = """PO RB-0901:
4 pcs x Tukul Besi @ 17,
2 unit x Cordless drill @ 199.9,
3 roll x Roofing felt @ 30,
Deliver to: 12, Jalan Rekaan 5, Kajang"""


def document(suffix, rows=ROWS, above=ABOVE, below=BELOW, borders="ALL"):
    file, whole = io.BytesIO(), [*([line] for line in above), *rows, *([line] for line in below)]
    if suffix == "csv":
        csv.writer(text := io.StringIO()).writerows(whole)
        return text.getvalue().encode()
    if suffix == "xlsx":
        sheet = openpyxl.Workbook().active
        for row in whole:
            sheet.append(row)
        sheet.parent.save(file)
    elif suffix == "docx":
        word = docx.Document()
        for line in above:
            word.add_paragraph(line)
        for cells, row in zip(word.add_table(len(rows), len(rows[0])).rows, rows, strict=True):
            for cell, text in zip(cells.cells, row, strict=True):
                cell.text = text
        for line in below:
            word.add_paragraph(line)
        word.save(file)
    else:
        (pdf := FPDF()).add_page()
        pdf.set_font("helvetica", size=9)
        pdf.multi_cell(0, 6, "\n".join(above), new_x="LMARGIN")
        with pdf.table(rows, borders_layout=borders, text_align="LEFT", repeat_headings=0):
            pass
        pdf.multi_cell(0, 6, "\n" + "\n".join(below))
        pdf.output(file)
    return file.getvalue()


def read(suffix, beside="", **parts):
    return order_in(Enclosure("application/octet-stream", f"a.{suffix}", content=document(suffix, **parts)), beside)


def by_mail(counter, raw):
    """Returns the reply."""
    with counter.database.writing() as session:
        session.add(
            StoredMail(digest=str(hash(raw)), raw=raw, arrived_at=clock.now(), sender="", subject="", status="new")
        )
    [counter.ticket_id] = sorting.sort_new_mail(counter.database, counter.channels)
    counter.triage.run(counter.ticket_id)
    return counter.messages("bot")[-1]


def by_whatsapp(counter, content, caption=""):
    path = f"{MESSAGES}/MM1/Media/ME1"
    counter.twilio.answers[path] = [(200, content)]
    assert counter.ask(caption, attachments=(Enclosure("application/pdf", url=counter.twilio.url + path),)) == ""
    assert whatsapp.fetch_media(counter.database, counter.channels) == {counter.ticket_id}
    counter.triage.run(counter.ticket_id)
    return counter.send()


@pytest.mark.parametrize(
    ("suffix", "borders"), [("csv", ""), ("xlsx", ""), ("docx", ""), ("pdf", "ALL"), ("pdf", "NONE")]
)
def test_each_format_gives_the_same_lines(suffix, borders):
    assert read(suffix, borders=borders) == WRITTEN


def test_a_table_may_run_over_pages_without_its_header():
    rows = [["Item", "Qty", "Price"], *([f"Part {number}", "2", "3.50"] for number in range(45))]
    assert read("pdf", rows=rows).count("2 x Part") == 45


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ([["Bil", "Kuantiti", "Kod", "Jumlah (RM)"], ["1", "1,000 beg", "P1", "17,000.00"]], "1000 beg x [P1] @ 17,"),
        ([["单价", "数量", "单位", "品名"], ["RM17", "2.5", "公斤", "铁钉"]], "2.5 公斤 x 铁钉 @ 17,"),
        ([["Item", "Qty"], ["Hammer", "10 + 1 FOC"], ["Drill", ""], ["Saw", "0"]], "some x Hammer,"),
    ],
)
def test_columns_come_in_any_order_and_language(rows, line):
    assert read("xlsx", "Our PO no. 7731", rows=rows, above=[], below=[]) == f"PO 7731:\n{line}"


@pytest.mark.parametrize(
    ("above", "beside"),
    [
        (["TAX INVOICE", "Your PO: 5501"], "PO 5501"),
        ([], "For your PO-5501"),
        (["Request for quotation"], ""),
        ([], ""),
    ],
)
def test_other_papers_are_no_orders(above, beside):
    assert read("csv", beside, above=above) == ""


@pytest.mark.parametrize(
    ("subject", "text", "is_set_aside"),
    [
        ("Purchase Order MB/PO/0901", "Please find attached our PO. Kindly acknowledge and send invoice.", False),
        ("Cement", "List attached. Kindly email your tax invoice to accounts.", False),
        ("PO-881", "Attached. Payment is due 30 days from the invoice.", False),
        ("Pesanan", "Senarai dilampirkan, sila keluarkan invois.", False),
        ("订货", "附件请查收，请寄发票。", False),
        ("Invoice INV-8891 for your PO-5501", "Attached. Please arrange payment.", True),
        ("PO-5501: invoice", "Attached.", True),
        ("December", "We send the invoice, attached. Please arrange payment.", True),
    ],
)
def test_a_buyer_who_asks_for_an_invoice_is_no_supplier(subject, text, is_set_aside):
    raw = mail(text, subject=subject, files=[("a.csv", "text/csv", b"Item,Qty\nHammer,2\n")])
    assert bool(objection_by_words(read_mail(raw))) is is_set_aside


@on_sqlite
def test_a_mailed_order_is_read_back_and_a_yes_above_the_quoted_read_back_places_it(counter):
    turn_on(counter, orders={"enabled": True})
    file = ("list.xlsx", "application/octet-stream", document("xlsx", above=[]))
    words = "Please find attached our PO. Kindly acknowledge and send invoice."
    read_back = by_mail(
        counter, mail(words, subject="Purchase Order RB/PO/0901", files=[file], Message_ID="<1@x>")
    ).text
    assert "another price for the Tukul Besi. Ours is RM18.50" in read_back
    assert "another price for the Gerudi" not in read_back
    assert "could not find it in our price list: Roofing felt" in read_back
    yes = f"Yes, confirmed.\n\nRegards,\nNurul\n\nOn 15 Dec 2026 11:00, Kedai wrote:\n{indent(read_back, '> ')}"
    by_mail(counter, mail(yes, subject="Re: Purchase Order RB/PO/0901", In_Reply_To="<1@x>"))
    [order] = recorded(counter, "order")
    assert lines_of(order) == [("Tukul Besi", 74), ("Gerudi Tanpa Wayar", 399.8), ("Delivery to Kajang", 8)]
    assert (order.reference, order.address) == ("RB/PO/0901", "12, Jalan Rekaan 5, Kajang")


@on_sqlite
def test_the_same_order_by_mail_after_whatsapp_makes_no_second_one(counter):
    turn_on(counter, orders={"enabled": True})
    assert "Your reference: RB-0901" in by_whatsapp(counter, document("pdf"))
    counter.ask("yes")
    assert "We have this already" in by_whatsapp(counter, document("pdf"))
    by_mail(counter, mail("Attached.", files=[("a.csv", "text/csv", document("csv"))], Message_ID="<1@x>"))
    assert "may have this purchase order already" in by_mail(counter, mail("Yes", In_Reply_To="<1@x>")).text
    assert len(recorded(counter, "order")) == 1


@on_sqlite
def test_a_quantity_or_a_unit_that_is_not_ours_is_asked_about(counter):
    turn_on(counter, orders={"enabled": True})
    rows = [["Code", "Qty", "Unit"], ["P1", "2", "gross"], ["G1", "TBC", ""], ["Cat Dinding Putih 18L", "1", ""]]
    assert "The Tukul Besi is sold by" in by_whatsapp(counter, document("pdf", rows), "Please find our order attached")
    assert "The Gerudi Tanpa Wayar is sold by" in counter.ask("5")
    read_back = counter.ask("1")
    assert "The total is RM300.40" in read_back and "price list: Cat Dinding Putih 18L" in read_back


@on_sqlite
def test_an_order_that_follows_a_quotation_accepts_it(counter):
    quotation = quoted(counter)
    by_whatsapp(counter, document("pdf", [["Code", "Qty"], ["P1", "10"], ["G1", "2"]]))
    counter.ask("yes")
    [order] = recorded(counter, "order")
    assert (order.parent_id, order.total, order.reference) == (quotation.id, quotation.total, "RB-0901")


@on_sqlite
@pytest.mark.parametrize(("is_on", "numbers"), [(False, ["RB-1001"]), (True, ["RB-1001", "RB-1002"])])
def test_staff_get_it_when_orders_are_off_or_there_are_two(counter, is_on, numbers):
    turn_on(counter, orders={"enabled": is_on})
    files = [("a.csv", "text/csv", document("csv", above=[f"Purchase Order {number}"])) for number in numbers]
    assert "RM" not in by_mail(counter, mail("Attached.", files=files)).text
    assert counter.ticket.state == State.WAITING


@on_sqlite
def test_a_document_that_does_not_come_or_is_no_order_goes_to_staff(counter):
    turn_on(counter, orders={"enabled": True})
    assert "we have your attachment" in by_whatsapp(counter, b"%PDF broken")
    late = (Enclosure("application/pdf", url=f"{counter.twilio.url}{MESSAGES}/MM2/Media/ME2"),)
    assert counter.ask("our PO", sender="+60120000903", attachments=late) == ""
    with later(seconds=31):
        counter.triage.run(counter.ticket_id)
        assert "we have your attachment" in counter.send()
