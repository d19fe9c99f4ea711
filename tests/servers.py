"""Real Postgres and Redis servers, and a stand-in for Twilio's, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import psycopg
from twilio.request_validator import RequestValidator

ACCOUNT, TOKEN, SENDER = "AC" + "0" * 32, "made-up", "+60120002000"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def postgres_programs():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(path).parent for path in found if path), None)


@contextmanager
def postgres():
    """Yields a function that creates an empty database and returns its URL."""
    user = "postgres" if os.geteuid() == 0 else None  # Postgres refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        port, data = free_port(), f"{folder}/data"

        def run(program, *arguments):
            subprocess.run(
                [postgres_programs() / program, "-D", data, *arguments],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        def new_database():
            name = f"test_{uuid.uuid4().hex}"
            with psycopg.connect(f"postgresql://test@127.0.0.1:{port}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return f"postgresql://test@127.0.0.1:{port}/{name}"

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        try:
            yield new_database
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def redis(folder):
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: is_listening(port))
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.terminate()


def webhook(text, sender="+60120000901", **fields):
    return {
        "MessageSid": f"SM{uuid.uuid4().hex}",
        "From": f"whatsapp:{sender}",
        "To": f"whatsapp:{SENDER}",
        "Body": text,
    } | fields


def signature(url, form):
    return {"X-Twilio-Signature": RequestValidator(TOKEN).compute_signature(url, form)}


class TwilioStandIn(ThreadingHTTPServer):
    """Records what is sent. Each entry of `faults` spoils one request: an HTTP status and error code, or "hang up"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.sent, self.faults = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "TWILIO_ACCOUNT_SID": ACCOUNT,
            "TWILIO_AUTH_TOKEN": TOKEN,
            "TWILIO_WHATSAPP_FROM": SENDER,
            "SUPPORTBOT_TWILIO_API_URL": self.url,
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def texts(self):
        return [form["Body"] for form in self.sent]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if self.path != f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json" or not self.headers["Authorization"]:
            fault = (401, 20003)
        if fault in (None, "hang up"):
            self.server.sent.append(form)
        if fault == "hang up":
            return
        status, body = (
            (fault[0], {"code": fault[1], "message": "refused"}) if fault else (201, {"sid": f"SM{uuid.uuid4().hex}"})
        )
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
