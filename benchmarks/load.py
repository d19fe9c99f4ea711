"""Load on the whole product, with its models loaded. The customers and Twilio's stand-in share the same cores.

python -m benchmarks.load embedded|postgres [--only PHASE ...]
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil
from sqlalchemy import func, select

from supportbot.cli.running import SAMPLE_SHOP
from supportbot.database import Database
from supportbot.knowledge.library import load_knowledge
from supportbot.settings import Settings
from supportbot.tables import Arrival, DecisionRecord, Message, Ticket, Worker
from tests import servers
from tests.deployments import Deployment, supportbot
from tests.drill import unfinished
from tests.stand_ins import TwilioStandIn

PHASES = ("lookups", "beside_model", "memory", "webhooks")
QUESTIONS = ("how much is the {}", "berapa harga {} ya", "{} ada stok?", "{} 多少钱")
COMPARISONS = Path(__file__).parent / "escalated" / "comparisons.jsonl"
FORM_TYPE = "Content-Type: application/x-www-form-urlencoded"
CONNECTIONS = 40
BURST_SECONDS = 1


def percentile(values: Iterable[float], share: float) -> float:
    ranked = sorted(values)
    return round(ranked[min(int(len(ranked) * share), len(ranked) - 1)], 3)


def role_of(process: psutil.Process) -> str:
    command, role = process.cmdline()[3:5]
    return role if command == "worker" else "web"


class Bench:
    def __init__(self, deployment: Deployment, database: Database, twilio: TwilioStandIn) -> None:
        self.deployment, self.database, self.twilio, self._senders = deployment, database, twilio, count()
        with database.reading() as session:
            self._products = [offer.title for offer in load_knowledge(session).offers if offer.price.amount]

    def _lookups(self, how_many: int) -> list[dict[str, str]]:
        """Each from a new customer, and none is word for word one of the last hundred."""
        numbers = [next(self._senders) for _ in range(how_many)]
        titles = [(self._products[n // len(QUESTIONS) % len(self._products)], n) for n in numbers]
        return [servers.webhook(QUESTIONS[n % len(QUESTIONS)].format(title), f"+6014{n:07}") for title, n in titles]

    def _post(self, forms: list[dict[str, str]], rate: float) -> list[float]:
        """On a fixed schedule, and timed from when each was due, so that a stall cannot hide."""
        url = f"{self.deployment.address}/hooks/twilio"
        where, waits, requests = urlsplit(url), [], []
        for form in forms:
            body, signed = urlencode(form), servers.signature(url, form)["X-Twilio-Signature"]
            head = f"POST {where.path} HTTP/1.1\r\nHost: {where.netloc}\r\nX-Twilio-Signature: {signed}\r\n"
            requests.append(f"{head}{FORM_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

        async def connection(first: int, start: float) -> None:
            reader, writer = await asyncio.open_connection(where.hostname, where.port)
            for number in range(first, len(requests), CONNECTIONS):
                await asyncio.sleep((due := start + number / rate) - time.monotonic())
                writer.write(requests[number])
                assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")
                await reader.readuntil(b"<Response/>")
                waits.append(time.monotonic() - due)
            writer.close()

        async def run() -> None:
            start = time.monotonic() + 0.5
            await asyncio.gather(*(connection(first, start) for first in range(CONNECTIONS)))

        asyncio.run(run())
        return waits

    def _settle(self) -> None:
        servers.wait_for(lambda: time.sleep(1) or not unfinished(self.database), 900)

    def _last_decision(self) -> int:
        with self.database.reading() as session:
            return session.scalar(select(func.max(DecisionRecord.id))) or 0

    def _decisions(self, after: int) -> list[tuple[DecisionRecord, float]]:
        """With the seconds from the end of gathering to the outbox."""
        rows = select(DecisionRecord, Message.sent_at).join(Message, Message.id == DecisionRecord.question_id)
        with self.database.reading() as session:
            found = session.execute(rows.where(DecisionRecord.id > after).order_by(DecisionRecord.at)).all()
        return [(row, (row.at - came).total_seconds() - BURST_SECONDS) for row, came in found]

    def _waits_until_stored(self, how_many: int) -> list[float]:
        """For the latest messages, the seconds from the webhook's insert until the message was on its ticket."""
        theirs = select(Message.sent_at, Message.created_at).where(Message.author == "customer")
        with self.database.reading() as session:
            rows = session.execute(theirs.order_by(Message.id.desc()).limit(how_many))
            return [(stored - came).total_seconds() for came, stored in rows]

    def processor_seconds(self) -> Counter[str]:
        used = Counter({"benchmark": time.process_time()})
        for process in self.deployment.tree():
            used[role_of(process)] += sum(process.cpu_times()[:2])
        return used

    def warm_up(self) -> None:
        self._post(self._lookups(12), 4)
        self._settle()

    def lookups(self) -> dict[str, float]:
        before, arrivals = self._last_decision(), []
        self.twilio.before_answering = lambda _form: arrivals.append(time.monotonic())
        self._post(self._lookups(300), 15)
        self._settle()
        answers = sum(row.outcome == "answer" and row.tier == "lookup" for row, _ in self._decisions(before))
        rate = (len(arrivals) - 1) / (arrivals[-1] - arrivals[0])
        return {"offered_a_second": 15, "sent_a_second": round(rate, 1), "replies": len(arrivals), "answers": answers}

    def beside_model(self) -> dict[str, float]:
        before = self._last_decision()
        questions = [json.loads(line)["turns"][0] for line in COMPARISONS.read_text().splitlines()]
        self._post([servers.webhook(text, f"+6015{next(self._senders):07}") for text in 2 * questions], 5)
        self._post(self._lookups(80), 2)
        self._settle()
        decisions = self._decisions(before)
        spans = [(row.at.timestamp() - row.seconds, row.at.timestamp()) for row, _ in decisions if row.large_reason]
        waits = [
            wait
            for row, wait in decisions
            if row.tier == "lookup" and any(a <= row.at.timestamp() <= b for a, b in spans)
        ]
        return {
            "large_replies": len(spans),
            "lookups_meanwhile": len(waits),
            "median": percentile(waits, 0.5),
            "p95": percentile(waits, 0.95),
            "p95_until_stored": percentile(self._waits_until_stored(80), 0.95),
        }

    def memory(self) -> dict[str, object]:
        """Slowly enough that the small model reads along, which is what fills its store of caches."""
        readings, total = {}, 0
        for more in (60, 540):
            self._post(self._lookups(more), 4)
            self._settle()
            used: Counter[str] = Counter()
            for process in self.deployment.tree():
                used[role_of(process)] += process.memory_full_info().pss // 10**6
            with self.database.reading() as session:
                followed = session.scalar(select(func.count()).where(Ticket.model_worker != ""))
            readings[total := total + more] = {"total_mb": sum(used.values()), "followed": followed} | used
        return readings

    def webhooks(self) -> dict[str, float]:
        """Last, since it leaves a backlog. Meanwhile the workers are answering as fast as they can."""
        waits = self._post(self._lookups(4_000), 200)
        with self.database.reading() as session:
            unread = session.scalar(select(func.count(Arrival.id)))
        return {
            "a_second": 200,
            "acknowledged": len(waits),
            "median": round(statistics.median(waits), 3),
            "p99": percentile(waits, 0.99),
            "unread_at_the_end": unread,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["embedded", "postgres"])
    parser.add_argument("--only", nargs="+", choices=PHASES, default=PHASES)
    parser.add_argument("--more", nargs="*", default=[], metavar="ROLE", help="further workers, on Postgres")
    given = parser.parse_args()
    with ExitStack() as stack:
        home, twilio = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
            stack.enter_context(TwilioStandIn(page=1_000)),
        )
        environment = twilio.environment | {
            "SUPPORTBOT_HOME": str(home),
            "SUPPORTBOT_BURST_SECONDS": str(BURST_SECONDS),
        }
        environment["SUPPORTBOT_AUTO_FIT"] = "false"
        if given.kind == "postgres":
            environment["SUPPORTBOT_DATABASE_URL"] = stack.enter_context(
                servers.postgres(is_durable=True)
            ).new_database()
            environment["SUPPORTBOT_BROKER_URL"] = stack.enter_context(servers.redis(home))
        supportbot(environment, "init", "--shop", SAMPLE_SHOP, check=True)
        database = Database(Settings(home=home, database_url=environment.get("SUPPORTBOT_DATABASE_URL", "")).database)
        deployment = stack.enter_context(Deployment(environment, home / "log", given.more))

        def is_loaded() -> bool:
            with database.reading() as session:
                return session.scalar(select(func.count()).where(Worker.is_ready)) == 7 + len(given.more)

        servers.wait_for(lambda: time.sleep(1) or is_loaded(), 600)
        bench = Bench(deployment, database, twilio)
        bench.warm_up()
        for phase in given.only:
            before, figures = bench.processor_seconds(), getattr(bench, phase)()
            used = {role: round(seconds - before[role], 1) for role, seconds in bench.processor_seconds().items()}
            print(json.dumps({phase: figures, "processor_seconds": used}), flush=True)


if __name__ == "__main__":
    main()
