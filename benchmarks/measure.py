"""Time whole processes, and find the peak memory of their trees."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.peers import ROOT

NOXA = str(Path(sys.executable).parent / "noxa")

Command = Sequence[str | Path]


@dataclass
class Timing:
    seconds: float
    lines: int
    megabytes: float = 0
    # Of several rounds, the least and the most seconds.
    spread: tuple[float, float] = (0, 0)


def compile_noxa() -> None:
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "noxa"], check=True)


def run(command: Command, *, watch_memory: bool = False, stdin: Path | None = None) -> Timing:
    """Watching memory costs time, so a run that watches it is not one to time."""
    with tempfile.TemporaryFile() as output, open(stdin or os.devnull) as given:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdin=given, stdout=output, stderr=subprocess.DEVNULL)
        peak = 0.0
        while watch_memory and process.poll() is None:
            peak = max(peak, tree_megabytes(process.pid))
            time.sleep(0.05)
        if status := process.wait():
            raise SystemExit(f"{' '.join(map(str, command))} exited with {status}")
        seconds = time.perf_counter() - started
        output.seek(0)
        return Timing(seconds, sum(1 for _ in output), peak)


def tree_megabytes(pid: int) -> float:
    """Proportional set sizes, summed, so that memory which processes share counts once."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += member.memory_full_info().pss
    return total / 2**20


def side_by_side(runs: dict[str, Callable[[], Timing]], rounds: int) -> dict[str, Timing]:
    """The median of each, taking turns so that drift in the machine hits all alike."""
    timings = [{name: run_once() for name, run_once in runs.items()} for _ in range(rounds)]
    seconds = {name: [each[name].seconds for each in timings] for name in runs}
    return {
        name: Timing(median(taken), timings[0][name].lines, spread=(min(taken), max(taken)))
        for name, taken in seconds.items()
    }


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
