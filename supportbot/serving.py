"""Runs the web server and keeps the workers and scheduler alive beside it."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable

from filelock import FileLock, Timeout
from waitress.server import create_server

from supportbot.connections.progress import note_connected
from supportbot.connections.stored_settings import LiveSettings
from supportbot.database import Database
from supportbot.errors import UserError
from supportbot.knowledge.limits import LARGEST_FILE
from supportbot.models.idle_fit import IdleFit
from supportbot.pipeline.queue import check_broker
from supportbot.pipeline.worker import ROLES
from supportbot.settings import Settings
from supportbot.web.app import create_app

STOPPING_SECONDS = 5
RESTART_SECONDS = 5

log = logging.getLogger(__name__)


def exit_with_parent() -> None:
    """For a worker: its input is a pipe from the server, which closes however the server ends."""

    def wait() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _start(settings: Settings, *arguments: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "supportbot", *arguments, "--supervised"]
    environment = os.environ | {"SUPPORTBOT_HOME": str(settings.home), "C_FORCE_ROOT": "1"}
    # Two workers run torch on the same cores, and threads that spin while they wait would starve each other.
    environment.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # In a session of its own, so that Ctrl-C reaches only the server, which then stops each worker once.
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True)


def serve(settings: Settings, database: Database, host: str, port: int, announce: Callable[[str], None]) -> None:
    try:
        with FileLock(settings.home / "serve.lock", timeout=0):
            check_broker(settings)
            _serve(settings, database, host, port, announce)
    except Timeout as error:
        raise UserError(
            f"supportbot is already serving from {settings.home}. Stop it, or set SUPPORTBOT_HOME."
        ) from error


def _serve(settings: Settings, database: Database, host: str, port: int, announce: Callable[[str], None]) -> None:
    app = create_app(settings, database)
    note_connected(LiveSettings(settings, database).current(), database)
    try:
        server = create_server(
            app,
            host=host,
            port=port,
            threads=8,
            max_request_body_size=LARGEST_FILE + 2**20,
            clear_untrusted_proxy_headers=False,  # only `visitor_address` reads one
        )
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port or --host.") from error
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    workers = {role: _start(settings, "worker", role) for role in ROLES}
    fit = IdleFit(settings, lambda: _start(settings, "handoff", "fit"))
    threading.Thread(target=server.run, daemon=True).start()
    try:
        announce(f"http://{host}:{getattr(server, 'effective_port', port)}")
        while not stopping.wait(RESTART_SECONDS):
            for role, process in workers.items():
                if process.poll() is not None:
                    log.warning(
                        "The %s worker ended with status %s and is being started again.", role, process.returncode
                    )
                    workers[role] = _start(settings, "worker", role)
            fit.tend()
    finally:
        _stop([*workers.values(), *filter(None, [fit.process])])


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + STOPPING_SECONDS
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()  # its lease runs out, and the work is done after the next start
            process.wait()
