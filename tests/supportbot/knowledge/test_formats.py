"""Each format, as people really save it, and the limits on all of them."""

import io
import zipfile
from decimal import Decimal

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font
from PIL import Image

from supportbot.knowledge.files.limits import LARGEST_FILE, MOST_ROWS
from supportbot.knowledge.reasons import Reason, Refused
from supportbot.translation import speaking
from tests import sheets
from tests.sheets import prices, read, saved, told

PRICES = "Item,Cost,Price\nHammer,7,18.50\n铝合金梯子,80,1299\n"


@pytest.mark.parametrize(
    "content",
    [
        PRICES.encode("utf-8-sig"),
        PRICES.encode("gb18030"),
        PRICES.replace(",", "\t").encode("utf-16"),
        "SENARAI 2026;;\n\nNAMA BARANG;MODAL;HARGA (RM)\r\n;;\r\nHammer;7;18,50\r\n铝合金梯子;80;1.299,00\r\n",
        '品名|成本|售价\nHammer|7|RM 18.5\n铝合金梯子|80|"RM 1,299"',
        "sep=;\nItem;Price\nHammer;1.85E+01\n铝合金梯子;1,299\n",
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(content):
    assert prices(read("list.CSV", content)) == {"Hammer": Decimal("18.50"), "铝合金梯子": Decimal(1299)}


def test_rows_that_should_not_be_quoted_are_not():
    rows = [("Item", "Price"), ("Good", 5), ("Hidden", 6), ("Struck", 7), ("Zero", 0), ("Error", "#REF!")]
    book = sheets.workbook({"Now": [*rows, ("Formula", "=B2*2"), ("Old price", 9)], "Then": [rows[0], ("Gone", 1)]})
    book["Now"].row_dimensions[3].hidden = True
    book["Now"]["A4"].font = book["Now"]["B8"].font = Font(strike=True)
    book["Now"]["A8"] = "Reduced"
    book["Then"].sheet_state = "hidden"
    reading = read("list.xlsx", saved(book))
    assert prices(reading) == {"Good": 5, "Zero": None, "Error": None, "Formula": None, "Reduced": None}
    reasons = {Reason.HIDDEN_ROW, Reason.HIDDEN_TAB, Reason.STRUCK_OUT, Reason.UNSAVED_FORMULA}
    assert reasons <= {note.reason for note in reading.notes}


def test_every_value_keeps_its_file_tab_and_cell():
    rows = [["Menu"], [], ["", "Drink", "Stock", "Hot (RM)", "Iced (RM)", "Promo iced"], ["", "Tea", 4, 2, 3, 2.5]]
    hot, iced = read("menu.xlsx", saved(sheets.workbook({"Dec": rows}))).offers
    assert (hot.source.file, hot.source.tab, hot.source.cell, hot.stock.cell) == ("menu.xlsx", "Dec", "D4", "C4")
    assert [price.cell for price in (iced.price, *iced.other_prices)] == ["E4", "F4"]


FORMATS = {'"RM"#,##0.00"/kg"': "RM58 / kg", '0.00" per 100g"': "RM58 / 100g", "[$USD]\\ #,##0.00": "USD 58"}
FORMATS |= {'"S$"#,##0': "SGD 58", "[$RM-4409]#,##0.00;[Red]-0": "RM58", "#,##0.00_);(#,##0.00)": "RM58"}


@pytest.mark.parametrize(("code", "expected"), FORMATS.items())
def test_a_currency_or_unit_may_be_only_in_the_cells_format(code, expected):
    rows = [["Item", "Price"], ["Udang", 58]]
    book = sheets.workbook({"Sheet1": rows})
    book.active["B2"].number_format = code
    assert (
        told(read("a.xlsx", saved(book)))
        == told(read("a.xls", sheets.xls(rows, {(1, 1): code})))
        == {"Udang": expected}
    )


def test_an_ods_file_has_repeated_cells_and_shows_its_currency():
    cell = sheets.ods_cell
    gap = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = [
        cell("Item") + cell("Price") + cell("Stock") + gap,
        cell("Rope") + cell(18, attributes='table:number-columns-repeated="2"'),
        cell("Crab") + cell(185.5, "USD 186"),
    ]
    empty = f'<table:table-row table:number-rows-repeated="1048000">{gap}</table:table-row>'
    reading = read("a.ods", sheets.ods_of("".join(f"<table:table-row>{row}</table:table-row>" for row in rows) + empty))
    assert told(reading) == {"Rope": "RM18", "Crab": "USD 185.50"}
    assert reading.offers[0].stock.count == 18


def test_a_row_whose_columns_slipped_is_skipped():
    assert prices(read("a.csv", "Item,Cost,Price\nNail, 2 inch,3,5\nHammer,7,18\n")) == {"Hammer": 18}


def test_an_open_quotation_mark_is_refused_by_row():
    with pytest.raises(Refused, match="row 2 opens a quotation mark"):
        read("a.csv", 'Item,Cost,Price\n"Nail,3,5\nHammer,7,18\nSaw,9,25\n')


@given(
    st.binary(max_size=200) | st.text(alphabet='Item,Price\n";|#*RM5 ?-/', max_size=80).map(str.encode),
    st.sampled_from(["csv", "xlsx", "xls", "ods", "docx", "pdf", "md"]),
)
def test_any_file_is_read_or_refused_with_a_cause(content, suffix):
    try:
        assert all(offer.title for offer in read(f"a.{suffix}", content).offers)
    except Refused as refusal:
        assert f"a.{suffix} was not imported: " in str(refusal)


CELLS = [
    "",
    "",
    "",
    "Item",
    "Price",
    "Cost",
    "Phone",
    "Status",
    "Area",
    "Promo",
    "Mon",
    "Question",
    "Answer",
    "Total",
    '"',
]
CELLS += [
    "Teh",
    "Kajang",
    "5",
    "12.50",
    "10-20",
    "50+",
    "10%",
    "-",
    "ask",
    "9am-1pm",
    "1/12/2026",
    "012-000 0901",
    "Why?",
]


@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=6), min_size=1, max_size=7))
def test_any_arrangement_of_cells_is_read_and_each_price_is_one_of_them(rows):
    for offer in read("a.xlsx", sheets.xlsx(rows)).offers:
        assert offer.title
        assert offer.price.amount in (None, 5, Decimal("12.50"), 10, 50)


def with_sheet_changed(content, old, new):
    source = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(old, new) if "worksheets/" in name else source.read(name))
    return changed.getvalue()


def test_a_merge_down_to_the_last_row_costs_nothing():
    content = sheets.xlsx([["Item", "Price", "", "x"], ["Hammer", 18]], ["D1:E1"])
    assert prices(read("a.xlsx", with_sheet_changed(content, b"D1:E1", b"D1:M1048576"))) == {"Hammer": 18}


def test_scans_and_oversized_files_are_refused_by_cause():
    Image.new("RGB", (50, 50)).save(scan := io.BytesIO(), "PDF")
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(101 * 2**20))
    small = sheets.xlsx([["Item", "Price"], ["Hammer", 18]])
    repeated = sheets.ods_cell("x", attributes='table:number-columns-repeated="100"')
    for name, content, cause in [
        ("a.pdf", scan.getvalue(), "scan"),
        ("a.xlsx", bomb.getvalue(), "unpacks"),
        ("a.xlsx", with_sheet_changed(small, b'r="B2"', b'r="XFD1048576"'), "100,000 rows"),
        ("a.xlsx", with_sheet_changed(small, b'r="B2"', b'r="CV99000"'), "cells"),
        (
            "a.ods",
            sheets.ods_of(f'<table:table-row table:number-rows-repeated="99000">{repeated}</table:table-row>'),
            "cells",
        ),
        ("a.csv", b"a" * (LARGEST_FILE + 1), "larger"),
        ("a.csv", b"a,1\n" * (MOST_ROWS + 101), "100,000 rows"),
        ("a.xls", b"a", "damaged"),
        ("a.numbers", b"a", "type"),
    ]:
        with pytest.raises(Refused, match=cause):
            read(name, content)


def test_a_header_does_not_count_towards_the_limit_on_rows():
    rows = "".join(f"A{n},0120000901,Paid\n" for n in range(MOST_ROWS))
    assert len(read("a.csv", f"Orders,,\nOrder No,Phone,Status\n{rows}").records) == MOST_ROWS


@pytest.mark.parametrize(("language", "words"), [("ms", "tidak diimport"), ("zh", "未导入")])
def test_a_refusal_and_a_reason_are_in_the_readers_language(language, words):
    with pytest.raises(Refused) as caught:
        read("a.xlsx", b"x")
    with speaking(language):
        text = str(Refused.restored(caught.value.stored()))
        reasons = [reason.text for reason in Reason]
    assert words in text
    assert "damaged" not in text
    assert not set(reasons) & {reason.text for reason in Reason}


def test_cells_merged_in_a_word_table_speak_for_their_rows():
    document = docx.Document()
    table = document.add_table(3, 3)
    for row, texts in zip(
        table.rows, [("Item", "Size", "Price"), ("Tilam", "Single", "280"), ("", "Queen", "520")], strict=True
    ):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    assert prices(read("a.docx", saved(document))) == {"Tilam Single": 280, "Tilam Queen": 520}


def test_a_pdfs_table_runs_on_over_pages():
    rows = [["Item", "Cost", "Price"], *([f"Part K{n}", 1.37, 10 + n] for n in range(60))]
    assert prices(read("a.pdf", sheets.pdf(rows))) == {f"Part K{n}": 10 + n for n in range(60)}
