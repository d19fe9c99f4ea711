"""Fills an empty Postgres database with an invented history, by COPY. Every name and number in it is made up."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import Any

from sqlalchemy import text

from supportbot import clock
from supportbot.database import Database
from supportbot.tables import Base
from supportbot.tickets.search import terms_in

NAMES = ["Aisyah", "Wei Jie", "Kavitha", "Hafiz", "Mei Ling", "Arjun", "Nurul", "陈志明", "Daniel", "Siti", "林美华"]
TALK = [
    ("ms", "price", "Berapa harga kipas meja?", "Harga kipas meja ialah RM89."),
    ("ms", "availability", "Peti sejuk 2 pintu ada stok lagi?", "Masih ada stok."),
    ("ms", "order_status", "Pesanan SK-{number} bila sampai ya?", "Pesanan anda dalam penghantaran."),
    ("en", "quotation", "2 kettles to Kajang, total?", "The total is RM133."),
    ("en", "product_advice", "Table fan or stand fan for a small room?", "Here is what we have."),
    ("en", "warranty_repair", "My washer is 14 months old, is the motor covered?", "The motor is covered."),
    ("zh", "delivery_info", "请问送到蒲种运费多少？", "送到蒲种的运费是 RM15。"),
    ("zh", "hours_location", "星期六几点关门？", "星期六下午一点关门。"),
]
HANDOVERS = [
    ("en", "wants_human", "asked for a person", "Can I talk to someone please?"),
    ("ms", "complaint", "complaint", "Barang sampai kemek, kecewa betul"),
    ("zh", "payment", "claim of payment", "我已经转账了，请查收"),
    ("en", "availability", "no source", "Do you sell air fryer baskets separately?"),
    ("ms", "policy", "no source", "Boleh trade-in mesin basuh lama?"),
    ("en", "quotation", "a discount to be decided", "Any better price if I take three?"),
]
TURNS = 5  # each is two messages


def _rows(number: int, at: datetime, chance: Random) -> Iterator[tuple[str, dict[str, Any]]]:
    channel, name = "email" if chance.random() < 0.15 else "whatsapp", chance.choice(NAMES)
    address = f"customer{number}@pelanggan.example" if channel == "email" else f"+6012{number:07}"
    handover = chance.choice(HANDOVERS) if chance.random() < 0.3 else None
    ended, words = at + timedelta(minutes=TURNS + chance.expovariate(1 / 15)), [name, address]
    is_open = clock.now() - at < timedelta(hours=3 if handover else 72)
    state = "resolved" if not is_open else "waiting_for_staff" if handover else "bot"
    for turn in range(TURNS):
        language, topic, question, reply = chance.choice(TALK)
        tier = "large" if topic in ("product_advice", "warranty_repair") else chance.choice(["small", *["lookup"] * 9])
        if is_last := bool(handover and turn == TURNS - 1):
            language, topic, reason, question = handover
        words += [question := question.format(number=number), reply]
        first, moment = 2 * (TURNS * (number - 1) + turn) + 1, at + timedelta(minutes=turn)
        where = {"ticket_id": number, "channel": channel}
        author = "staff" if is_last and not is_open else "bot"
        for offset, who, said, status in ((0, "customer", question, "received"), (1, author, reply, "read")):
            yield (
                "messages",
                where | {"id": first + offset, "author": who, "text": said, "status": status, "created_at": moment},
            )
        about = where | {"language": language, "topic": topic, "at": moment}
        handoff = chance.choice(["kv", "kv", "reread"]) if tier == "large" and not is_last else ""
        yield (
            "decisions",
            about
            | {
                "question_id": first,
                "message_id": first + 1,
                "outcome": "human" if is_last else "answer",
                "tier": "human" if is_last else tier,
                "large_reason": handoff
                and ("a comparison or advice" if topic == "product_advice" else "a policy applied to a situation"),
                "handoff": handoff,
                "handoff_reason": "too little of the history is unread to be worth mapping"
                if handoff == "reread"
                else "",
                "seconds": chance.uniform(4, 20) if handoff else 0.2,
                "gap": question if is_last and reason == "no source" else "",
            },
        )
    if handover:
        wait = {"status": "waiting" if is_open else "answered", "answered_at": None if is_open else ended}
        yield "handovers", about | wait | {"reason": reason}
    ending = "" if is_open else chance.choice(["resolved", "resolved", "gone_silent", "gone_silent", "came_back"])
    yield "contacts", {"id": number, "name": name}
    yield "search_entries", {"id": number, "terms": f" {' '.join(set(terms_in(', '.join(words))) - {''})} "}
    yield (
        "tickets",
        {
            "id": number,
            "contact_id": number,
            "channel": channel,
            "address": address,
            "state": state,
            "intent": topic,
            "facts": json.dumps({"language": language}),
            "handover_reason": reason if handover else "",
            "awaiting_since": moment if state == "waiting_for_staff" else None,
            "ending": ending,
            "is_thanked": ending == "resolved",
            "is_indexed": True,
            "created_at": at,
            **dict.fromkeys(("state_since", "last_inbound_at", "active_at"), moment),
        },
    )


def _defaults(table: str) -> dict[str, Any]:
    """For the columns that the database would not fill in."""
    columns = Base.metadata.tables[table].columns
    found = {c.name: c.default.arg for c in columns if c.default is not None and c.default.is_scalar}
    return found | ({"episode": 1} if table == "messages" else {})


def fill(database: Database, tickets: int, days: int) -> None:
    chance, now = Random(0), clock.now() - timedelta(minutes=TURNS)
    times = sorted(now - timedelta(days=days) * chance.random() for _ in range(tickets))
    for start in range(0, tickets, 5_000):
        tables: dict[str, list[dict[str, Any]]] = {table.name: [] for table in Base.metadata.sorted_tables}
        for number, at in enumerate(times[start : start + 5_000], start + 1):
            for table, row in _rows(number, at, chance):
                tables[table].append(row)
        with database.engine.begin() as connection, connection.connection.cursor() as cursor:
            for table, rows in ((table, rows) for table, rows in tables.items() if rows):
                defaults = _defaults(table)
                with cursor.copy(f"COPY {table} ({', '.join(defaults | rows[0])}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(list((defaults | row).values()))
    with database.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        connection.execute(text("VACUUM ANALYZE"))
