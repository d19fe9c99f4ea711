"""Invented account customers, staff and a job sheet for the test shop."""

from supportbot import accounts
from supportbot.tickets import staff_phones
from tests import shops

BUILDER, BUILDERS_CLERK, STRETCHED = "+60120000801", "+60120000802", "+60120000803"
OWNER, REP, STRANGER = "+60120000811", "+60120000812", "+60120000899"
ACCOUNTS = """No Akaun,Syarikat,No Tel,E-mel,Kategori Pelanggan,Terma,Had Kredit,Baki
A-01,Bina Rekaan Sdn Bhd,012-000 0801 / 012-000 0802,beli@rekaan.example,Kontraktor,30 hari,9000,1200
A-02,Kedai Khayalan Lim,012-000 0803,,,60 hari,1000,900
"""
POLICY = """# Terms

## Credit

An order that takes an account past its credit limit needs the manager's consent.

## Delivery days

We make no delivery on Sunday.
"""


def add_accounts(counter):
    shops.imported(counter.database, "akaun.csv", ACCOUNTS)


def add_staff(counter):
    """Aina is the owner, and Kumar sells."""
    with counter.database.writing() as session:
        if not accounts.find(session, "kumar"):
            accounts.issue_password(session, "kumar")
        for username, phone in (("aina", OWNER), ("kumar", REP)):
            staff_phones.set_phone(session, accounts.find(session, username), phone, "aina")
