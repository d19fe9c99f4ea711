"""Replays a shop's long conversations three ways: as the gate allows, by re-reading, and with no history.

python benchmarks/long_cases.py SHOP RESULTS_FOLDER [LANGUAGE]

Writes one file of `supportbot replay` lines for each way, to be scored like any other replay.
"""

import json
import sys
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

from supportbot import audit, clock
from supportbot.database import open_database
from supportbot.knowledge.folders import load_shop
from supportbot.knowledge.shop import read_shop
from supportbot.pipeline.replay import replay_case
from supportbot.pipeline.runtime import Runtime
from supportbot.settings import load_settings
from supportbot.tables import Ticket


def forget_history(assistant):
    """The models get the latest message alone. The planner still has the ticket's facts."""
    decide = assistant.decide
    assistant.decide = lambda key, transcript, plan: decide(key, transcript[-1:], plan)


def escalations(database, after_ticket):
    with database.reading() as session:
        tickets = session.query(Ticket.id).filter(Ticket.id > after_ticket).all()
        events = [event for (ticket,) in tickets for event in audit.trail(session, ticket)]
        return [event.data for event in events if event.kind == "decided" and event.data["handoff"]], len(tickets)


def main(shop, results, language="en"):
    cases = [json.loads(line) for line in (shop / "long_cases.jsonl").read_text().splitlines()]
    results.mkdir(parents=True, exist_ok=True)
    now, tickets = datetime(2026, 12, 15, 11, tzinfo=read_shop(shop).zone), 0
    with tempfile.TemporaryDirectory() as scratch, clock.fixed_at(now):
        settings = load_settings().in_scratch(scratch)
        runtime = Runtime(settings, open_database(settings), introduce=False)
        load_shop(runtime.database, shop)
        for way in ("auto", "reread", "no_history"):
            settings.handoff = "auto" if way == "auto" else "reread"
            if way == "reread":
                runtime.escalation.catch_up = lambda ticket_id: None  # nothing will be mapped from it
            if way == "no_history":
                forget_history(runtime.escalation.assistant)
            with (results / f"{way}.jsonl").open("w") as output:
                for case in (case for case in cases if case["language"] == language):
                    result = replay_case(runtime, case["from"], case["turns"])
                    print(json.dumps({"id": case["id"]} | result), file=output, flush=True)
            decided, count = escalations(runtime.database, tickets)
            tickets += count
            handoffs = Counter(f"{data['handoff']}: {data['handoff_reason']}" for data in decided)
            seconds = sorted(data["seconds"] for data in decided)
            print(json.dumps({"way": way, "handoffs in all turns": handoffs, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
