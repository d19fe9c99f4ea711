"""Times `supportbot knowledge import` on a price list of 50,000 rows, as CSV and as XLSX.

Usage: python benchmarks/importing.py [CHECKOUT ...]. Each checkout is timed in turn; the default is this one.
"""

import csv
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl

ROWS = 50_000
GOODS = ["Hammer", "Tukul Besi", "Skru", "Paint", "Wall Fan", "Paip PVC", "Bolt", "Hinge", "Cable", "Tangga"]
BRANDS = ["Zenko", "Orlan", "Velmo", "Rumbia"]


def write_lists(folder):
    chance, rows = random.Random(0), [["Code", "Item", "Size", "Cost", "Price (RM)", "Stock"]]
    for number in range(ROWS):
        name, sen = f"{chance.choice(BRANDS)} {chance.choice(GOODS)} M{number}", chance.randrange(100, 90_000, 10)
        rows.append(
            [f"P{number:06}", name, f"{chance.randrange(1, 60)}mm", sen * 6 // 10 / 100, sen / 100, number % 90]
        )
    with (folder / "list.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "list.xlsx")
    return [folder / "list.csv", folder / "list.xlsx"]


def processor_seconds(checkout, path):
    with tempfile.TemporaryDirectory() as home:
        options = {
            "cwd": checkout,
            "env": os.environ | {"SUPPORTBOT_HOME": home},
            "check": True,
            "capture_output": True,
        }
        subprocess.run([sys.executable, "-m", "supportbot", "init"], **options)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        printed = subprocess.run([sys.executable, "-m", "supportbot", "knowledge", "import", path], **options).stdout
        assert printed.count(b"\n") == ROWS
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    with tempfile.TemporaryDirectory() as folder:
        for path in write_lists(Path(folder)):
            for checkout in sys.argv[1:] or [Path(__file__).parent.parent]:
                print(f"{path.name}, {checkout}: {processor_seconds(checkout, path):.1f} s", flush=True)


if __name__ == "__main__":
    main()
