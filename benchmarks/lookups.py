"""Lookup time with 20,000 products, through `supportbot replay`."""

import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from routing.dictionary import everyday_things

PRODUCTS, QUESTIONS = 20_000, 100


def main(folder):
    chance = random.Random(0)
    goods = everyday_things()
    goods = chance.sample(goods, 200)
    names = [f"{brand} {good} {size}cm" for brand in ("Zarko", "Velmi") for good in goods for size in range(11, 61)]
    (folder / "files").mkdir()
    (folder / "shop.toml").write_text('name = "Invented Warehouse"')
    with (folder / "files" / "prices.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Item", "Price"), *((name, n + 1) for n, name in enumerate(names[:PRODUCTS]))])
    asked = chance.sample(range(PRODUCTS), QUESTIONS)
    cases = (json.dumps({"id": n, "turns": [f"how much is the {names[n]}"]}) for n in asked)
    (folder / "cases.jsonl").write_text("\n".join(cases))
    command = [sys.executable, "-m", "supportbot", "replay", "--shop", folder, folder / "cases.jsonl"]
    environment = os.environ | {"SUPPORTBOT_SMALL_MODEL": "off", "SUPPORTBOT_LARGE_MODEL": "off"}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    results = [json.loads(line) for line in output.splitlines()]
    seconds = [result["seconds"] for result in results]
    right = sum(f"RM{result['id'] + 1:,}." in (result["reply"] or "") for result in results)
    print(f"median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s, {right} of {QUESTIONS} priced")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
