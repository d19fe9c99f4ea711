import io
import zipfile
from dataclasses import replace
from datetime import date
from decimal import Decimal

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font
from PIL import Image

from supportbot.cli.running import SAMPLE_SHOP
from supportbot.knowledge import values
from supportbot.knowledge.limits import LARGEST_FILE, Refused
from supportbot.knowledge.reader import read_file
from tests import shops

TODAY = shops.NOW.date()
PRICES = "Item,Cost,Price\nHammer,7,18.50\n梯子,80,1299\n"


def read(name, content, **chosen):
    return read_file(name, content.encode() if isinstance(content, str) else content, TODAY, chosen)


def prices(reading):
    return {product.title: product.price for product in reading.products}


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        PRICES.encode("utf-8-sig"),
        PRICES.encode("gb18030"),
        PRICES.replace(",", "\t").encode("utf-16"),
        "SENARAI 2026;;\n\nNAMA BARANG;MODAL;HARGA (RM)\r\n;;\r\nHammer;7;18,50\r\n梯子;80;1.299,00\r\n",
        '品名|成本|售价\nHammer|7|RM 18.5\n梯子|80|"RM 1,299"',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(content):
    assert prices(read("list.CSV", content)) == {"Hammer": Decimal("18.50"), "梯子": Decimal(1299)}


def test_rows_that_should_not_be_quoted_are_not():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [
        ("Item", "Price"),
        ("Good", 5),
        ("Hidden", 6),
        ("Struck", 7),
        ("Zero", 0),
        ("Error", "#REF!"),
        ("Formula", "=B2*2"),
        ("Range", "10-20"),
    ]:
        sheet.append(row)
    sheet.row_dimensions[3].hidden = True
    sheet["A4"].font = Font(strike=True)
    secret = book.create_sheet("old")
    secret.append(("Item", "Price"))
    secret.append(("Old", 1))
    secret.sheet_state = "hidden"
    reading = read("list.xlsx", saved(book))
    assert prices(reading) == {"Good": 5, "Zero": None, "Error": None, "Formula": None, "Range": None}
    assert all(any(cause in skipped.reason for skipped in reading.skipped) for cause in ("hidden", "struck", "formula"))


@pytest.mark.parametrize(
    "header", ["Harga Beli", "Harga Borong", "Dealer Price", "Harga Lama", "Harga Kawan", "进货价", "Misc"]
)
def test_a_column_is_private_unless_recognised_or_chosen(header):
    content = f"Barang,{header},Harga\nTukul,777,18\n"
    assert "777" not in repr(read("a.csv", content))
    assert prices(read("a.csv", content, **{header.casefold(): "price"})) == {"Tukul": 777}


def test_a_row_whose_columns_slipped_is_skipped():
    assert prices(read("a.csv", "Item,Cost,Price\nNail, 2 inch,3,5\nHammer,7,18\n")) == {"Hammer": 18}


@pytest.mark.parametrize(
    "text", ["012-000 0901", "120000901", "120000901.0", "+60 12-000 0901", "60120000901", "(012) 0000901"]
)
def test_phone_numbers(text):
    assert values.parse_phones(text) == ("+60120000901",)


@given(
    st.dates(date(2020, 1, 1), date(2035, 1, 1)),
    st.sampled_from(
        ["%d/%m/%Y", "%d-%m-%y", "%d.%m.%Y", "%Y-%m-%d", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%Y年%m月%d日"]
    ),
)
def test_dates_are_day_first(day, spelling):
    assert values.parse_date(day.strftime(spelling), TODAY) == day


@given(st.decimals("0.01", "999999", places=2), st.sampled_from(["{}", "RM{:,}", "rm {}", "{:,} nett"]))
def test_amounts(amount, spelling):
    assert values.parse_amount(spelling.format(amount)) == amount


@given(
    st.binary(max_size=200) | st.text(alphabet='Item,Price\n";|#*RM5 ?', max_size=80).map(str.encode),
    st.sampled_from(["csv", "xlsx", "docx", "pdf", "md"]),
)
def test_any_file_is_read_or_refused_with_a_cause(content, suffix):
    try:
        assert all(product.name for product in read(f"a.{suffix}", content).products)
    except Refused as refusal:
        assert f"a.{suffix} was not imported: " in str(refusal)


def test_scans_and_oversized_files_are_refused_by_cause():
    Image.new("RGB", (50, 50)).save(scan := io.BytesIO(), "PDF")
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(101 * 2**20))
    for name, content, cause in [
        ("a.pdf", scan.getvalue(), "scan"),
        ("a.xlsx", bomb.getvalue(), "unpacks"),
        ("a.csv", b"a" * (LARGEST_FILE + 1), "larger"),
        ("a.xls", b"a", "type"),
    ]:
        with pytest.raises(Refused, match=cause):
            read(name, content)


def test_an_faq_reads_the_same_from_word_markdown_and_wrapped_text():
    question, answer = (
        "Can I return an item?",
        "Unopened items may be returned within 7 days of the day that they arrive.",
    )
    document = docx.Document()
    document.add_paragraph(f"Q: {question}")
    paragraph = document.add_paragraph(f"A: {answer}")
    paragraph.add_run(" Or 30 days.").font.strike = True
    files = {
        "a.docx": saved(document),
        "a.md": f"## {question}\n\n{answer}\n",
        "a.txt": f"1. {question}\n{answer.replace(' of ', ' of' + chr(10))}\n",
    }
    for name, content in files.items():
        assert [(passage.question, passage.text) for passage in read(name, content).passages] == [(question, answer)]


def test_a_pdf_gives_whole_clauses_without_page_footers():
    [path] = (SAMPLE_SHOP / "files").glob("*.pdf")
    passages = {passage.source.where: passage for passage in read(path.name, path.read_bytes()).passages}
    assert passages["clause 4.3"].text.endswith("call the emergency services first.")
    assert passages["clause 5.1"].section == "Faulty or damaged on arrival"


@pytest.mark.parametrize(
    ("sentence", "rules"),
    [
        (
            "Kedai tutup 24 hingga 25 Disember dan dibuka semula 26 Disember.",
            [("closed_date", date(2026, 12, 24)), ("closed_date", date(2026, 12, 25))],
        ),
        ("We close early on 24 December.", []),
        ("Caj naik tangga RM10 setingkat.", [("floor_charge", 10)]),
        ("Disposal is RM35 per unit.", [("disposal", 35)]),
        ("Diskaun 8% untuk 20 unit ke atas.", [("bulk_discount", 8)]),
        ("Free delivery for orders above RM300.", [("free_delivery", 300)]),
    ],
)
def test_prose_becomes_typed_rules(sentence, rules):
    assert [(rule.kind, rule.day or rule.amount or rule.threshold) for rule in read("a.txt", sentence).rules] == rules


def test_a_rules_key_survives_a_new_version_of_its_file():
    old, new = (
        read(name, text).rules[0]
        for name, text in [("a.txt", "Disposal is RM35 per unit."), ("b.md", "Hello.\n\nDisposal is RM35 per unit.")]
    )
    assert replace(old, source=new.source) == new


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Barang,Harga,\n,Modal,Jual\nTukul,7,18\n", {"Tukul": 18}),
        ("Item,Price,Cost\nHammer,18,7\nItem,Cost,Price\nSaw,9,25\n", {"Hammer": 18, "Saw": 25}),
        ("Item,Price,Cost\nHammer,18,7\nThing,Cost,Ours\nSaw,9,25\n", {"Hammer": 18}),
        ("Item,Price\nHammer,Price on request\nSaw,25\n", {"Hammer": None, "Saw": 25}),
    ],
)
def test_a_second_header_row_never_turns_a_cost_into_a_price(content, expected):
    assert prices(read("a.csv", content)) == expected
