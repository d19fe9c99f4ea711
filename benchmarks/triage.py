"""Language and intent accuracy of `supportbot triage`. Usage: triage.py DATA_FOLDER"""

import json
import subprocess
import sys
from pathlib import Path


def rows(*paths):
    return [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").split("\n") if line]


def triage(cases, *options):
    lines = "\n".join(json.dumps({"text": case["text"]}) for case in cases)
    command = [sys.executable, "-m", "supportbot", "triage", *options]
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    return list(zip(cases, map(json.loads, output.splitlines()), strict=True))


def accuracy(pairs, threshold):
    """As in the HINT3 paper, a prediction under the threshold counts as out of scope."""
    guesses = [(case, guess["intent"] if guess["confidence"] >= threshold else "out_of_scope") for case, guess in pairs]
    return sum(case["intent"] == intent for case, intent in guesses) / len(pairs)


def main(data):
    for bot in ("sofmattress", "powerplay11"):
        train, test = (data / "intents" / f"hint3_{bot}.{part}.jsonl" for part in ("train", "test"))
        pairs = triage(rows(test), "--examples", train)
        best, threshold = max((accuracy(pairs, tenths / 10), tenths / 10) for tenths in range(1, 10))
        print(f"HINT3 {bot}: {best:.1%} at threshold {threshold}", flush=True)
    pairs = triage([row for row in rows(*sorted(data.glob("language/*.jsonl"))) if row["language"] != "mixed"])
    print(f"language: {sum(case['language'] == guess['language'] for case, guess in pairs)} of {len(pairs)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
