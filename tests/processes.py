"""Running noxa's commands as a user does."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
ROLES = {"": "from noxa.", "crawler": "noxa.crawler.main", "worker": "noxa.workers.main"}


def noxa_command(*arguments):
    return [str(BIN / "noxa"), *map(str, arguments)]


def run_noxa(*arguments, env=None, **options):
    return subprocess.run(
        noxa_command(*arguments),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        env=os.environ | (env or {}),
        **options,
    )


def start_noxa(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return psutil.Popen(noxa_command(*arguments), **streams | options)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def descendants(process, role=""):
    """Those of a process that we started, optionally only the `crawler` or the `worker`s."""
    found = []
    with suppress(psutil.NoSuchProcess):
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if ROLES[role] in " ".join(child.cmdline()):
                    found.append(child)
    return found


def kill_all(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
