"""Times the dashboard's pages over HTTP, on a Postgres server of its own.

python -m benchmarks.dashboard [--tickets 100000] [--days 365]
"""

import argparse
import json
import re
import statistics
import tempfile
import threading
import time
from datetime import timedelta
from pathlib import Path

import requests
from waitress.server import create_server

from benchmarks.history import fill
from supportbot import accounts, clock
from supportbot.cli.running import SAMPLE_SHOP
from supportbot.database import open_database
from supportbot.knowledge.folders import load_shop
from supportbot.operations.backups import holds_a_shop
from supportbot.settings import Settings
from supportbot.web.app import create_app
from tests import servers

ROUNDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=100_000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--database-url", help="a database to use in its place; it is filled if it is empty")
    given = parser.parse_args()
    with servers.postgres() as server, tempfile.TemporaryDirectory() as home:
        settings = Settings(home=Path(home), database_url=given.database_url or server.new_database())
        if not holds_a_shop(database := open_database(settings)):
            load_shop(database, SAMPLE_SHOP)
            fill(database, given.tickets, given.days)
        with database.writing() as session:
            password = accounts.issue_password(session, "owner", is_owner=True)
        web = create_server(create_app(settings, database), host="127.0.0.1", port=0)
        threading.Thread(target=web.run, daemon=True).start()
        address, browser, middle = f"http://127.0.0.1:{web.effective_port}", requests.Session(), given.tickets // 2
        token = re.search(r'name="csrf_token" value="([^"]+)"', browser.get(f"{address}/login").text)[1]
        browser.post(f"{address}/login", {"csrf_token": token, "username": "owner", "password": password})
        month = f"from={(clock.now() - timedelta(days=30)).date()}"
        searches = [f"012-{middle:07}", f"SK-{middle // 10}", "运费", "harga", "harga kettles 关门", "absent"]
        paths = ["/", "/?state=needs_reply", "/?state=resolved", *(f"/?q={query}" for query in searches)]
        for path in [*paths, f"/tickets/{middle}", f"/reports?{month}", f"/reports/tickets?of=to_person&{month}"]:
            times = []
            for _ in range(ROUNDS + 1):
                start = time.perf_counter()
                page = browser.get(address + path, allow_redirects=False)
                times.append(round(time.perf_counter() - start, 3))
                assert page.status_code == 200, path
            found = {"rows": page.text.count("ticket-row"), "first": times[0], "median": statistics.median(times[1:])}
            print(json.dumps({"page": path, **found, "slowest": max(times[1:])}, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
