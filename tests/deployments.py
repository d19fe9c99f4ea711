"""The product's processes, started as an operator would start them, for tests and benchmarks."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests
import yaml

from tests import servers

COMPOSE = Path(__file__).parents[1] / "docker" / "compose.yaml"
NO_MODELS = {f"SUPPORTBOT_{model}_MODEL": "off" for model in ("SMALL", "LARGE", "ENCODER")}


def supportbot(environment, *arguments, **options):
    command = [sys.executable, "-m", "supportbot", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, **options)


@contextmanager
def running(environment, command):
    """Stops it as Ctrl-C would. The pipe closes only when every worker has gone too."""
    port = servers.free_port()
    environment["SUPPORTBOT_PUBLIC_URL"] = f"http://127.0.0.1:{port}"
    arguments = [sys.executable, "-m", "supportbot", command, "--port", str(port)]
    server = subprocess.Popen(
        arguments, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    try:
        servers.wait_for(lambda: server.poll() is not None or servers.is_listening(port))
        assert requests.get(f"http://127.0.0.1:{port}/healthz").status_code == 200
        yield server, f"http://127.0.0.1:{port}"
    finally:
        server.send_signal(signal.SIGINT)
        print(output := server.communicate(timeout=60)[0])
    assert server.returncode == 0
    assert "Traceback" not in output


def composed_commands():
    """What the Compose file runs from our image, by service."""
    services = yaml.safe_load(COMPOSE.read_text())["services"]
    return {name: shlex.split(service["command"]) for name, service in services.items() if "build" in service}


class Deployment:
    """`serve`, or with a database and broker in the environment, each of the Compose file's commands."""

    def __init__(self, environment, log, extra_workers=()):
        port, self.log = servers.free_port(), log
        self.address = f"http://127.0.0.1:{port}"
        self.environment = environment | {"SUPPORTBOT_PUBLIC_URL": self.address, "SUPPORTBOT_LOG_FORMAT": "json"}
        self.is_embedded = "SUPPORTBOT_BROKER_URL" not in environment
        self._commands = {"web": ["serve"]} if self.is_embedded else composed_commands()
        self._commands["web"] += ["--host", "127.0.0.1", "--port", str(port)]  # the last of each flag counts
        self._commands |= {f"{role} {number}": ["worker", role] for number, role in enumerate(extra_workers, 2)}
        self.processes = {}

    def __enter__(self):
        self.restart_ended()
        return self

    def restart_ended(self):
        """As Docker or systemd would."""
        for name, arguments in self._commands.items():
            if name not in self.processes or self.processes[name].poll() is not None:
                with self.log.open("a") as log:
                    command, environment = (
                        [sys.executable, "-m", "supportbot", *arguments],
                        os.environ | self.environment,
                    )
                    self.processes[name] = subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def answers(self, path="/readyz"):
        self.restart_ended()
        with suppress(requests.RequestException):
            return requests.get(self.address + path, timeout=10).ok
        return False

    def tree(self):
        """Only processes that this started, and their children."""
        found = []
        for process in self.processes.values():
            with suppress(psutil.NoSuchProcess):
                if process.poll() is None:
                    found += [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
        return found

    def kill(self, role):
        """Each one in that role, with SIGKILL. Returns whether any was running."""
        killed = False
        for process in self.tree():
            with suppress(psutil.NoSuchProcess):
                if {role, "serve" if role == "web" else role} & set(process.cmdline()[3:5]):
                    process.kill()
                    killed = True
        return killed

    def __exit__(self, *exception):
        for process in self.processes.values():
            process.send_signal(signal.SIGTERM)
        for process in self.processes.values():
            try:
                process.wait(40)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
