"""Processes that end with the one that started them."""

import os
import subprocess
import sys
import threading

from supportbot.settings import Settings


def start_child(settings: Settings, *arguments: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "supportbot", *arguments, "--supervised"]
    environment = os.environ | {"SUPPORTBOT_HOME": str(settings.home)}
    # In a group of its own, so that Ctrl-C reaches only the parent, which then stops each child once.
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=sys.stderr, process_group=0)


def exit_with_parent() -> None:
    """For a child: its input is a pipe from the parent, which closes however the parent ends."""

    def wait() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
