"""What a lookup costs on its whole way, with the language models off: processor time, SQL statements and connections.

python -m benchmarks.lookup_cost embedded|postgres [--beside CHECKOUT ...] [--lookups 100]

Each checkout runs in a process of its own, on the same files and questions. They take turns at each lookup, so a slow
spell of the machine falls on all alike. `lookup_probe.py` says what is counted.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

from benchmarks.load import QUESTIONS
from supportbot.cli.running import SAMPLE_SHOP
from supportbot.database import open_database
from supportbot.knowledge.folders import load_shop
from supportbot.knowledge.library import load_knowledge
from supportbot.settings import Settings
from tests import servers
from tests.stand_ins import TwilioStandIn

PROBE, THIS_CHECKOUT = Path(__file__).with_name("lookup_probe.py"), Path(__file__).parents[1]
WARMING_UP = 12  # lookups
LEAST_GAP = 0.12  # seconds; above ten webhooks a second, release 312e91c takes them in another way


def product_titles(home: Path) -> list[str]:
    load_shop(database := open_database(Settings(home=home, database_url="")), SAMPLE_SHOP)
    with database.reading() as session:
        return [offer.title for offer in load_knowledge(session).offers if offer.price.amount]


def start_probe(stack: ExitStack, checkout: Path, kind: str, twilio: TwilioStandIn) -> subprocess.Popen[str]:
    home = stack.enter_context(tempfile.TemporaryDirectory())
    environment = twilio.environment | {
        "PYTHONPATH": str(checkout.resolve()),
        "OMP_NUM_THREADS": "1",
        "SUPPORTBOT_HOME": home,
        "SUPPORTBOT_PUBLIC_URL": servers.PUBLIC,
        "SUPPORTBOT_BURST_SECONDS": "0",
        "SUPPORTBOT_SMALL_MODEL": "off",
        "SUPPORTBOT_LARGE_MODEL": "off",
    }
    if kind == "postgres":
        environment["SUPPORTBOT_DATABASE_URL"] = stack.enter_context(servers.postgres()).new_database()
    command, pipes = [sys.executable, PROBE, SAMPLE_SHOP], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return stack.enter_context(subprocess.Popen(command, env=os.environ | environment, cwd=home, text=True, **pipes))


def look_up(probe: subprocess.Popen[str], text: str, sender: str) -> dict[str, dict[str, float]]:
    form = servers.webhook(text, sender)
    headers = servers.signature(f"{servers.PUBLIC}/hooks/twilio", form)
    print(json.dumps({"data": form, "headers": headers}), file=probe.stdin, flush=True)
    return json.loads(probe.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["embedded", "postgres"])
    parser.add_argument("--beside", nargs="*", type=Path, default=[], metavar="CHECKOUT")
    parser.add_argument("--lookups", type=int, default=100, help="from new contacts, and as many again from the same")
    given, totals, replies = parser.parse_args(), defaultdict(lambda: defaultdict(Counter)), Counter()
    with ExitStack() as stack:
        titles = product_titles(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        twilio = stack.enter_context(TwilioStandIn())
        probes = {each: start_probe(stack, each, given.kind, twilio) for each in (THIS_CHECKOUT, *given.beside)}
        asked = 0
        for contact, first, count in (
            ("", given.lookups, WARMING_UP),
            *((c, 0, given.lookups) for c in ("new", "returning")),
        ):
            for sender in range(first, first + count):
                text = QUESTIONS[asked % len(QUESTIONS)].format(titles[asked % len(titles)])
                asked, started = asked + 1, time.monotonic()
                for checkout, probe in probes.items():
                    sent = len(twilio.sent)
                    for stage, cost in look_up(probe, text, f"+6014{sender:07}").items():
                        totals[checkout, contact][stage].update(cost)
                        totals[checkout, contact]["whole way"].update(cost)
                    replies[checkout, contact] += len(twilio.sent) - sent
                time.sleep(max(started + LEAST_GAP - time.monotonic(), 0))
    for (checkout, contact), stages in totals.items():
        for stage in sorted(stages, key="whole way".__eq__) if contact else ():
            means = {name: round(total / given.lookups, 1) for name, total in stages[stage].items()}
            means |= {"replies": replies[checkout, contact]} if stage == "whole way" else {}
            print(json.dumps({"checkout": checkout.name, "contact": contact, "stage": stage} | means))


if __name__ == "__main__":
    main()
