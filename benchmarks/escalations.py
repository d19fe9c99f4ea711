"""How long a customer waits for the large model's reply, by transfer and by re-reading, through `supportbot replay`.

python benchmarks/escalations.py SHOP CASES.jsonl RESULTS_FOLDER [WAY...]

A way is a value of SUPPORTBOT_HANDOFF. Each one's replies are written to the folder, to be scored like any replay's.
"""

import json
import os
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

NOW = "2026-12-15T11:00"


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


def main(shop, cases, folder, *ways):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for way in ways or ("auto", "reread"):
        (Path(folder) / f"{way}.jsonl").write_text(output := replay(shop, cases, way))
        print(json.dumps({"way": way} | summary([json.loads(line) for line in output.splitlines()])), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
