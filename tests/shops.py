"""A small invented hardware shop, and ways to talk to it."""

import re
import uuid
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from channels.messages import Inbound
from supportbot import clock
from supportbot.knowledge import library, previews, versions

NOW = datetime(2026, 12, 15, 11, tzinfo=ZoneInfo("Asia/Kuala_Lumpur"))  # a Tuesday
CUSTOMER, NEIGHBOUR = "+60120000901", "+60120000902"

SHOP = """name = "Kedai Ujian"
state = "MY-10"
address = "1, Jalan Rekaan, Kajang"
[hours]
mon = ["09:00-18:00"]
tue = ["09:00-18:00"]
wed = ["09:00-18:00"]
thu = ["09:00-18:00"]
fri = ["09:00-12:30", "14:30-18:00"]
sat = ["09:00-13:00"]
"""
FILES = {
    "harga.csv": """Kod,Nama Barang,Keterangan,Modal,Harga Jual (RM),Stok,Jaminan
T6,Tangga Aluminium 6 kaki,"beban 150kg",71.37,120,8,12 bulan
T10,Tangga Aluminium 10 kaki,"beban 120kg",133.19,210,0,24 bulan
G1,Gerudi Tanpa Wayar,"12V, 2 bateri",143.77,199.90,5,6 bulan
P1,Tukul Besi,,9.13,18.50,40,
C1,Cat Dinding Putih 5L,,41.83,65,30,
PA,Pam Air,,301.11,POA,2,
WH,Pemanas Air,,177.41,300,4,12 bulan
""",
    "pesanan.csv": """No Pesanan,No Tel,Barang,Status,No Tracking,Tarikh Jangka,Catatan,E-mel
KU-501,012-000 0901,Gerudi,Dah pos,TRK900100MY,17/12/2026,pelanggan cerewet,Nurul@pelanggan.example
KU-502,120000902,Tukul,Dah pos,TRK900200MY,18/12/2026,,
""",
    "hantar.csv": """Kawasan,Barang kecil (RM),Barang besar (RM),Percuma dari (RM),Tempoh
"Kajang, Bangi",8,25,500,1-2 hari bekerja
Johor,20,Tiada,,3-5 hari bekerja
""",
    "faq.md": """# FAQ

**What payment methods do you accept?**
Cash, DuitNow QR and bank transfer.

**Can I return an item?**
Unopened items may be returned within 7 days. We deduct 10% of the price.

**Which items count as large?**
Ladders and water heaters are large items.

**Do you carry goods upstairs?**
With no lift, the staircase charge is RM12 per floor for each large item, up to the 4th floor.

**Any bulk discount?**
We give a 5% discount on 10 units or more of the same model.

**Do you open on public holidays?**
We are closed on public holidays. We are also closed on 30 December 2026.

| Service | Charge |
|---|---|
| Water heater installation | RM90 |

## Warranty

1.1 Tools used for business have a warranty of 3 months.

1.2 Batteries have a warranty of 2 months.
""",
}
PRIVATE = ("71.37", "133.19", "143.77", "9.13", "41.83", "301.11", "177.41", "cerewet")


def write_shop(folder):
    (folder / "files").mkdir(parents=True)
    (folder / "shop.toml").write_text(SHOP)
    for name, text in FILES.items():
        (folder / "files" / name).write_text(text)
    return folder


on_sqlite = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])  # for what cannot depend on the database
HAMMER, PERSON = "how much is the hammer", "I want a real person"


def inbound(text, sender=CUSTOMER, provider_id=None, **fields):
    return Inbound(
        "whatsapp", provider_id or uuid.uuid4().hex, f"whatsapp:{sender}", (("phone", sender),), text, **fields
    )


def imported(database, name, content, **options):
    content = content.encode() if isinstance(content, str) else content
    return versions.accept(database, previews.stage(database, name, content, **options), "aina")


def knowledge_of(database):
    with database.reading() as session:
        return library.load_knowledge(session)


def reprice_hammer(database):
    imported(database, "harga.csv", FILES["harga.csv"].replace("18.50", "21"))


def later(**delay):
    return clock.fixed_at(NOW + timedelta(**delay))


def submit(client, path, data=None):
    """Posts a dashboard form."""
    token = re.search(r'name="csrf_token" value="([^"]+)"', client.get("/login").text)[1]
    return client.post(path, data={"csrf_token": token} | (data or {}), follow_redirects=True)
