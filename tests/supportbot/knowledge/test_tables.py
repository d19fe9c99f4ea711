"""What each kind of table becomes, and what of it stays private."""

from datetime import date

import pytest

from supportbot.knowledge.choices import Choices, Mark, Role, row_key
from supportbot.knowledge.reader import read_file
from supportbot.knowledge.reading import Kind
from supportbot.knowledge.reasons import Reason
from tests import sheets
from tests.sheets import TODAY, prices, public_part, read, saved, told


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "Nama,Saiz,Harga\nTilam,Single,280\n,Queen,520\nBantal,,35\n",
            {"Tilam Single": 280, "Tilam Queen": 520, "Bantal": 35},
        ),
        ("Rawatan,Bayaran\nScaling,80\nCabut,60\n", {"Scaling": 80, "Cabut": 60}),
        ("Category,Item,Price\nExtras,Seat,18\nFees,Late return,40\n", {"Seat": 18, "Late return": 40}),
        ("Kategori,Nama,Jenis,Harga\nA,Ujian,Dewasa,35\nA,Ujian,Anak,28\n", {"Ujian Dewasa": 35, "Ujian Anak": 28}),
        (
            "Kategori,Unit,Harga\nA,Bilik Biasa,95\nA,Bilik Besar,130\nB,Khemah,60\n",
            {"Bilik Biasa": 95, "Bilik Besar": 130, "Khemah": 60},
        ),
        ("Area,Price\nUnderarm,30\n", {"Underarm": 30}),
        ("Size,6,8\nButter,45,65\n", {"Butter 6": 45, "Butter 8": 65}),
        ("Kind,1.5,1.6,1.7\nA,90,180,\nB,150,,\n", {"A 1.5": 90, "A 1.6": 180, "B 1.5": 150}),
        ("Item,Qty,Price\nFlyer,500,90\n,1000,140\n", {"Flyer Qty 500": 90, "Flyer Qty 1000": 140}),
        ("Item,Hot / Cold\nTeh,2.50 / 3.00\n", {"Teh Hot": 2.5, "Teh Cold": 3}),
        ("Unit,Muatan,Harga\nChalet A,4 org,140\nChalet B,6 org,165\n", {"Chalet A 4 org": 140, "Chalet B 6 org": 165}),
        ("Item,Price\nMEN,\nCut,20\nShave,10\nLADIES,\nCut,45\n", {"MEN Cut": 20, "Shave": 10, "LADIES Cut": 45}),
        ("No,Item,Fee\nGENERAL,,\n1,Check,40\n2,Clean,100\n3,Fill,120\n", {"Check": 40, "Clean": 100, "Fill": 120}),
        ("Pakej,Basic,Gold\nPrice (RM),500,900\nCost,210,400\nHours,2,4\n", {"Pakej Basic": 500, "Pakej Gold": 900}),
        ("Bilik,Weekday,Weekend\nA,150,180\n,,\nExtras,,\nBed,30,\n", {"A Weekday": 150, "A Weekend": 180, "Bed": 30}),
        ("Item,Harga,1 kotak\nGula,3,33\n", {"Gula": 3, "Gula 1 kotak": 33}),
        ("Level,Group,Private\nOne,140,380\n", {"One Group": 140, "One Private": 380}),
        ("Nikah,RM450\nGambar produk,pm tepi\nInai,RM70\n", {"Nikah": 450, "Gambar produk": None, "Inai": 70}),
        (",Kecil,Besar\nCuci,10,16\n", {"Cuci Kecil": 10, "Cuci Besar": 16}),
        ("Item,Beli,Kaunter,Dealer\nUrea,47,62,55\n", {"Urea": 62}),
        ("Item,Biasa (RM),CNY (RM)\nSinga,588,888\n", {"Singa Biasa": 588, "Singa CNY": 888}),
        ("Type,Spec,Rate\nBoard,zinc,14\n,steel,18\nLift,,550\n", {"Board zinc": 14, "Board steel": 18, "Lift": 550}),
        ("Gred,10 biji,1 papan\nA,5,14\n", {"A 10 biji": 5, "A 1 papan": 14}),
        ("Item,Price,6-month plan\nLocker,79,72\n", {"Locker": 79, "Locker 6-month plan": 72}),
        ("Kerja,Harga,,Upah budak,sejam\nCuci,70,,Yati,14\nGosok,30,,Sumi,13\n", {"Cuci": 70, "Gosok": 30}),
        ("Description,AvgCost,SellPrice,QtyOnHand\nPaper,9,12,140\n", {"Paper": 12}),
        ("Pakej,Pellets,Small group,Large group\nA,100,RM50,RM46\n", {"A Small group": 50, "A Large group": 46}),
        ("Item;Price\nSofa;1520,00\nBed;1 250.50\n", {"Sofa": 1520, "Bed": 1250.5}),
        ("Battery,Screen,Model\n120,90,Zenko\n", {"Zenko Battery": 120, "Zenko Screen": 90}),
        ("项目,普通,总监\n女士剪发,RM42,RM58\n", {"女士剪发 普通": 42, "女士剪发 总监": 58}),
        ("Item,Price,Ref\nTOOLS,,r1\nSaw,25,r2\nPAINT,,r3\nRed,9,r4\n", {"Saw": 25, "Red": 9}),
    ],
)
def test_a_columns_role_comes_from_its_values_and_its_place(content, expected):
    assert prices(read("a.csv", content)) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Item,1-9,10-49,50+\nMug,15,13,ask\n", "RM15; RM13 for 10 or more; no price"),
        ("Item,Quantity 10-29,Quantity 30+,Blank\nMug,24,21,8.2\n", "RM24 (at least 10); RM21 for 30 or more"),
        ("Item,Price,Buy 4 (RM/set)\nMug,138,520\n", "RM138; RM520 for 4"),
        ("Item,Price,Remark\nMug,1.50,3 for RM4\n", "RM1.50; RM4 for 3"),
        ("All prices in USD per night,\nItem,Rate\nMug,80\n", "USD 80 / night"),
        ("Item,Price,Min order\nMug,8,20 pcs\n", "RM8 (at least 20 pcs)"),
        ("Item,Price,Promo price,Valid until\nMug,20,15,31/12/2026\n", "RM20; promotion RM15 until 31 Dec 2026"),
        (
            "Item,Price,Remark\nMug,20,Promo 10% off 1-20 Dec\n",
            "RM20; promotion RM18 from 1 Dec 2026 until 20 Dec 2026",
        ),
    ],
)
def test_a_row_may_have_several_prices(content, expected):
    assert told(read("a.csv", content)) == {"Mug": expected}


@pytest.mark.parametrize(
    "content",
    [
        "Item,Price,Promo price,Tempoh promo\nMug,20,15,1-30 Nov 2026\n",
        "Item,Price,Promo price,Remark\nMug,20,15,hingga 30/11\n",
        "Item,Price,Promo Nov\nMug,20,15\n",
        "Item,Price,Promo price\nMug,20,15\n,,\nPromo valid until 30 November,,\n",
        "Item,Price,Promo price,Promo ends\nMug,20,15,31/31/2026\n",
        "Item,Price,Promo price,Promo starts\nMug,20,15,2027-01-20\n",
        "Item,Price,Remark\nMug,20,promo RM15 sehingga 30/11/2026\n",
        "Item,Price,Remark\nMug,20,Promo RM15 (dah tamat)\n",
        "Item,Price,Remark\nMug,15,Harga promo hingga 30 Nov\n",
        "PROMO 1-30 Nov 2026,\nItem,Harga\nMug,15\n",
        "Item,Offer price,From,To\nMug,15,2026-08-20,2026-09-16\n",
        "Item,Price,Promo price,Promo ends\nMug,20,15,46300\n",
        "Promos,Price,Period\nMug,15,15 Aug - 16 Sep 2026\n",
        "Item,RM,Note\nMug,15,ended 31 Aug 2026\n",
        "PROMO,,\nMug,RM15,tamat 16/5/26\n",
    ],
)
def test_a_promotion_is_not_told_outside_its_dates(content):
    reading = read("a.csv", content)
    assert told(reading)["Mug"] in ("RM20", "no price")
    assert "15" not in repr([reading.offers[0].remark, [passage.text for passage in reading.passages]])


@pytest.mark.parametrize(
    "header",
    ["Harga Beli", "Harga Borong", "Dealer Price", "Harga Lama", "Harga Kawan", "进货价", "Misc", "Upah tukang"],
)
def test_a_column_of_money_is_private_unless_customers_pay_it_or_she_says_so(header):
    content = f"Barang,{header},Harga\nTukul,777,18\n"
    assert prices(read("a.csv", content)) == {"Tukul": 18}
    assert "777" not in public_part(read("a.csv", content))
    assert prices(read("a.csv", content, **{header.casefold(): "price"})) == {"Tukul": 777}


@pytest.mark.parametrize(
    ("content", "asked"),
    [
        ("Item,Price,Misc\nSaw,25,9\n", ["Misc"]),
        ("Item,Price,Price\nSaw,25,9\n", ["Price", "Price"]),
        ("Model,LCD,Battery,Bahan\nA1,200,90,41.37\nA2,300,120,66.12\n", ["Bahan"]),
        ("Alat,30 minit,45 minit,Cikgu\nPiano,140,190,40\n", ["Cikgu"]),
        ("Saw,9,25\nHammer,7,18\n", ["", ""]),
        ("Item,Kaunter,Contractor,Material\nA,28,24,18\nB,35,30,22\n", ["Material"]),
        ("Item,Kaunter,Bahan\nA,28,18\nB,35,22\nC,650,410\n", ["Bahan"]),
        ("Item,Counter price,Shop price\nA,28,24\nB,35,30\nC,9,7\n", ["Shop price"]),
        ("Item,200g,1kg,Cafe\nA,34,130,92\nB,32,122,86\n", ["Cafe"]),
        ("Item,PVC,Fabric,Used\nA,380,450,6\nB,620,740,10\n", ["Used"]),
        ("Item,Cost\nSaw,9\n", ["Cost"]),
    ],
)
def test_when_unsure_it_stays_private_and_she_is_asked(content, asked):
    [layout] = read("harga.csv", content).layouts
    assert [column.header for column in layout.columns if column.doubt and column.role is Role.PRIVATE] == asked


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Barang,Harga,\n,Modal,Jual\nTukul,7,18\n", {"Tukul": 18}),
        ("Item,Price,Cost\nHammer,18,7\nItem,Cost,Price\nSaw,9,25\n", {"Hammer": 18, "Saw": 25}),
        ("Item,Price,Cost\nHammer,18,7\nThing,Cost,Ours\nSaw,9,25\n", {"Hammer": 18}),
        ("Item,Price\nHammer,Price on request\nSaw,25\n", {"Hammer": None, "Saw": 25}),
        ("Item,Price\nHammer,18\n,\nHARGA AGEN,\nHammer,12\n", {"Hammer": 18}),
    ],
)
def test_a_second_header_or_a_heading_never_turns_a_cost_into_a_price(content, expected):
    assert prices(read("a.csv", content)) == expected


@pytest.mark.parametrize(
    "rows",
    [
        [["Nama", "Jan", "Feb"], ["Aina", 777, 777]],
        [["Name", "Fee"], ["Aina Sofea", 777]],
        [["Pelanggan", "Telefon", "Alamat"], ["Aina", "012-000 0777", "Kajang"]],
        [["Pesakit", "Tarikh", "Masa"], ["Aina", "1/12/2026", "7.07 pm"]],
        [["Tarikh", "Barang", "Pembekal", "Harga"], ["1/12/2026", "Pelet", "Ah Meng", 777]],
        [["Kereta", "Tamat", "Insuran"], ["Axia", "11/02/2027", "RM777"]],
        [["Sewa kedai", 777], ["Elektrik", 300]],
        [
            ["PO No", "Supplier", "Phone", "Item", "Price", "Status"],
            ["P1", "Lee", "012-000 0777", "Simen", 777, "Sent"],
        ],
    ],
)
def test_her_own_books_on_another_tab_are_never_told(rows):
    reading = read("kedai.xlsx", saved(sheets.workbook({"Harga": [["Item", "Price"], ["Saw", 25]], "Sheet2": rows})))
    assert (prices(reading), reading.entries, reading.records, reading.passages) == ({"Saw": 25}, [], [], [])
    assert reading.notes


def test_a_choice_for_a_whole_workbook_does_not_open_its_other_tabs():
    rows = [["Item", "Duit"], ["Saw", 25]]
    content = saved(sheets.workbook({"Jual": rows, "Supplier costs": [rows[0], ["Saw", 9]]}))
    assert prices(read("a.xlsx", content, duit="price")) == {"Saw": 25}


def test_tier_prices_are_kept_apart_from_the_publics():
    reading = read("a.csv", "Item,Retail,Contractor,Dealer,Cost\nSimen,23.50,22,21,19.40\n")
    assert told(reading) == {"Simen": "RM23.50"}
    assert [(each.tier, each.price.amount) for each in reading.tier_prices] == [("Contractor", 22), ("Dealer", 21)]


def test_a_delivery_table_becomes_charges_without_what_the_driver_is_paid():
    reading = read(
        "a.csv", "Area,Caj (RM),Upah Driver (RM),Free from,Tempoh\nKajang,1.0E+01,777,300,2 hari\nBangi,0,777,,\n"
    )
    found = [(charge.when.places, charge.amount, charge.when.from_subtotal) for charge in reading.charges]
    assert found == [("Kajang", 10, None), ("Kajang", 100, 300), ("Bangi", 0, None)]
    assert [entry.value for entry in reading.entries] == ["2 hari"]
    assert "777" not in public_part(reading)


def test_a_percentage_among_the_prices_is_a_charge():
    reading = read("a.csv", "Perkara,RM\nPendaftaran,50\nKonsert,35\nDiskaun adik-beradik,10%\n")
    assert [(charge.amount, charge.basis, charge.is_deduction) for charge in reading.charges] == [(10, "percent", True)]


@pytest.mark.parametrize(
    "content",
    [
        "Doctor,Mon,Tue,Fri,Gaji\nDr Lim,9am-1pm,off,2-6pm,777\n",
        "Hari,Dr Lim\nMon,9am-1pm\nTue,off\nFri,2-6pm\n",
    ],
)
def test_a_roster_is_a_table_of_entries_whichever_way_it_runs(content):
    entries = read("a.csv", content).entries
    found = {frozenset(facet.value for facet in entry.facets): entry.value for entry in entries}
    assert found == {
        frozenset(["Dr Lim", day]): time for day, time in [("Mon", "9am-1pm"), ("Tue", "off"), ("Fri", "2-6pm")]
    }


@pytest.mark.parametrize("header", ["Question,Answer\n", "Soalan,Jawapan\n", ""])
def test_a_sheet_of_questions_and_answers_is_an_faq(header):
    reading = read(
        "a.csv", f'{header}Can I bring my pet?,"Yes, in a carrier."\nIs there parking?,"Behind us.\nIt is free."\n'
    )
    found = [(passage.question, passage.text) for passage in reading.passages]
    assert found == [("Can I bring my pet?", "Yes, in a carrier."), ("Is there parking?", "Behind us. It is free.")]


def test_an_order_sheet_has_no_order_called_total_and_may_be_month_first():
    rows = "Order No,Phone,Status,Total,ETA\nA1,0120000901,Paid,50,12/01/2026\nA2,0120000902,Paid,7,12/15/2026\n"
    rows += "Total,,,57,\n"
    found = [(record.number, record.due) for record in read("a.csv", rows).records]
    assert found == [("A1", date(2026, 12, 1)), ("A2", date(2026, 12, 15))]


def test_a_workbook_lists_each_kind_that_it_holds():
    orders = [["Order No", "Phone", "Status"], *[["A1", "0120000901", "Paid"]] * 9]
    reading = read("a.xlsx", saved(sheets.workbook({"Orders": orders, "Prices": [["Item", "Price"], ["Saw", 25]]})))
    assert reading.kinds == [Kind.PRICES, Kind.ORDERS]


def test_her_marks_say_where_a_table_starts_and_ends_whatever_its_prices():
    def prices_with(marks, price):
        rows = f"Kek,1,2\nButter,{price},65\nChoc,55,75\nRosak,1,2\nBasi,3,4\n"
        choices = Choices(marks={row_key([text]): mark for text, mark in marks.items()})
        return prices(read_file("harga.csv", rows.encode(), TODAY, choices))

    marks = {"Kek": Mark.HEADER, "Choc": Mark.SKIP, "Rosak": Mark.END}
    assert prices_with({}, 45) == {}
    assert prices_with(marks, 48) == {"Butter 1": 48, "Butter 2": 65}


def test_she_can_say_where_a_second_table_starts():
    content = b"Kuih,Harga,Air,Duit\nLapis,2,Teh,3\n"
    choices = Choices({"": {"duit": Role.PRICE}}, edges={"": {2: True}})
    reading = read_file("a.csv", content, TODAY, choices)
    assert prices(reading) == {"Lapis": 2, "Teh": 3}
    assert Reason.MAY_BE_PRIVATE in [column.doubt for _, column in read("a.csv", content).doubts]


SHOPIFY_PRODUCTS = """Handle,Title,Body (HTML),Type,Published,Option1 Name,Option1 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Price,Variant Compare At Price,Image Src,Cost per item,Status
apron,Apron,<p>Plain <b>linen</b></p>,Wear,true,Size,S,AP-S,shopify,5,30.00,777,,777,active
apron,,,,,,XL,AP-XL,shopify,0,35.00,,,777,
apron,,,,,,,,,,,,https://cdn.example/2.jpg,,
tote,Tote,,Bags,true,Title,Default Title,T1,,0,12.00,,,777,active
cap,Cap,,Wear,false,Size,S,C-S,shopify,4,777,,,777,draft
cap,,,,,,L,C-L,shopify,4,777,,,777,
"""
WOOCOMMERCE = """ID,Type,SKU,Name,Published,Date sale price starts,Date sale price ends,In stock?,Stock,Sale price,\
Regular price,Parent
1,simple,A,Jug,1,2026-12-10 0:00:00,2026-12-31 23:59:59,1,22,36,45,
2,simple,B,Cup,1,2026-11-01 0:00:00,2026-11-12 23:59:59,0,,7,9,
3,variable,C,Tray,-1,,,1,,,,
4,variation,C1,Tray - Red,1,,,1,,,777,id:3
"""
LOYVERSE = """Handle,SKU,Name,Category,Sold by weight,Option 1 value,Cost,Track stock,Available for sale [Kedai],\
Price [Kedai],In stock [Kedai]
jus,1,Jus,Drinks,N,Regular,777,N,Y,6.50,
jus,2,,,,Large,777,,Y,9.50,
ikan,3,Ikan,Fresh,Y,,777,Y,Y,18.00,0.000
kek,4,Kek,Snacks,N,,777,N,N,777,
"""


@pytest.mark.parametrize(
    ("content", "expected", "stock"),
    [
        (SHOPIFY_PRODUCTS, {"Apron S": "RM30", "Apron XL": "RM35", "Tote": "RM12"}, [5, 0, None]),
        (WOOCOMMERCE, {"Jug": "RM45; promotion RM36 from 10 Dec 2026 until 31 Dec 2026", "Cup": "RM9"}, [22, 0]),
        (LOYVERSE, {"Jus Regular": "RM6.50", "Jus Large": "RM9.50", "Ikan": "RM18 / kg"}, [None, None, 0]),
    ],
)
def test_exports_of_products(content, expected, stock):
    reading = read("export.csv", content)
    assert told(reading) == expected
    assert [offer.stock and offer.stock.count for offer in reading.offers] == stock
    assert "777" not in public_part(reading)


def test_a_shopify_order_has_all_its_items_and_belongs_to_its_buyer_alone():
    content = """\
Name,Email,Fulfillment Status,Total,Lineitem quantity,Lineitem name,Billing Phone,Shipping Phone,Cancelled at
#7,ani@mail.example,fulfilled,66.00,2,Soap,+60120000411,+60120000777,
#7,ani@mail.example,,,1,Dish,,,
#8,bob@mail.example,unfulfilled,7.00,1,Loofah,,,2026-12-14 10:20:00 +0800
"""
    found = [(each.number, each.items, each.status, each.phones) for each in read("orders.csv", content).records]
    assert found == [
        ("#7", "2 x Soap, 1 x Dish", "fulfilled", ("+60120000411",)),
        ("#8", "1 x Loofah", "cancelled", ()),
    ]


def test_a_count_among_a_grids_prices_is_private():
    rows = "Barang,Dua hari,Tiga hari,Ada\nA,25,40,26\nB,90,140,12\nC,8,12,40\nD,60,95,12\nE,6,9,44\n"
    assert not [title for title in prices(read("harga.csv", rows)) if "Ada" in title]
    assert prices(read("harga.csv", rows))["A Dua hari"] == 25


def test_a_rate_on_a_second_tab_is_private_unless_something_calls_it_a_price():
    tabs = {"Fees": [["Lesson", "Price"], ["Private", 120]], "Store": [["Feed", "Per bag"], ["Pellet", 87]]}
    reading = read("a.xlsx", saved(sheets.workbook(tabs)))
    assert prices(reading) == {"Private": 120}
    assert [column.name for _layout, column in reading.doubts] == ["Per bag"]


@pytest.mark.parametrize(
    ("title", "unit"),
    [
        ("PAKAIAN HARIAN (RM sekilo)", "kilo"),
        ("HARGA IKUT HELAI / SET", ""),
        ("Yuran sebulan (kelas seminggu sekali)", "bulan"),
    ],
)
def test_a_title_gives_a_unit_only_if_it_names_one(title, unit):
    [offer] = read("a.csv", f"{title},\nServis,Harga\nLipat,4\n").offers
    assert offer.price.unit == unit


def test_a_minimum_under_a_table_holds_for_its_prices():
    [offer] = read("a.csv", "Servis,Harga sekilo\nLipat,4\n,\nMinimum 3 kg.,\n").offers
    assert (offer.price.minimum.amount, offer.price.minimum.unit) == (3, "kg")


def test_a_table_of_towns_and_travel_charges_is_one_of_delivery():
    reading = read("visits.csv", "Town,Travel Charge (RM),Service Days\nPuchong,10,Monday\nCyberjaya,18,Friday\n")
    assert ([(charge.when.places, charge.amount) for charge in reading.charges], reading.offers) == (
        [("Puchong", 10), ("Cyberjaya", 18)],
        [],
    )
