"""How long a customer waits for the large model's reply, by transfer and by re-reading, through `supportbot replay`.

python benchmarks/escalations.py SHOP CASES.jsonl RESULTS_FOLDER [--ways WAY...] [--after MESSAGES.txt]

A way is a value of SUPPORTBOT_HANDOFF. Each one's replies are written to the folder, to be scored like any replay's.
`--after` puts a file's messages, one to a line, before each case's own, to make its history long.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

NOW = "2026-12-15T11:00"


def read_cases(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def replay(shop, cases, way):
    command = [sys.executable, "-m", "supportbot", "replay", "--shop", shop, "--now", NOW, cases]
    environment = os.environ | {"SUPPORTBOT_HANDOFF": way}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def summary(results):
    escalated = [result for result in results if result["handoff"]]

    def median(field):
        return round(statistics.median(result.get(field, 0) for result in escalated), 2) if escalated else None

    return {
        "cases": len(results),
        "handoffs": Counter(f"{result['handoff']}: {result['handoff_reason']}" for result in escalated),
        "sentences_dropped": sum(bool(result["dropped_sentence"]) for result in escalated),
        "median": {name: median(name) for name in ("seconds", "seconds_saved", "tokens_mapped", "tokens_read")},
        "seconds": {result["id"]: result["seconds"] for result in escalated},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("shop", "cases", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--ways", nargs="+", default=["auto", "reread"])
    parser.add_argument("--after", type=Path)
    given = parser.parse_args()
    earlier = given.after.read_text().splitlines() if given.after else []
    cases = [case | {"turns": earlier + case["turns"]} for case in read_cases(given.cases)]
    given.folder.mkdir(parents=True, exist_ok=True)
    (replayed := given.folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    for way in given.ways:
        (results := given.folder / f"{way}.jsonl").write_text(replay(given.shop, replayed, way))
        print(json.dumps({"way": way} | summary(read_cases(results))), flush=True)


if __name__ == "__main__":
    main()
