"""Real Postgres and Redis servers on loopback, and Twilio's webhooks."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
from twilio.request_validator import RequestValidator

ACCOUNT, TOKEN, SENDER = "AC" + "0" * 32, "made-up", "+60120002000"
PUBLIC = "https://help.kedai.example"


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
    """Yields a function that empties the database and returns its URL."""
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
            url = f"postgresql://test@127.0.0.1:{port}/postgres"
            with psycopg.connect(url, autocommit=True) as connection:
                others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
                connection.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
                connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            return url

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
