"""Measure processor time, which other work on the machine disturbs less than it does the clock."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


def least_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    def seconds() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(seconds() for _ in range(repeats))


class Usage(NamedTuple):
    """What a whole process took, its start included."""

    seconds: float
    processor_seconds: float
    megabytes: float


# A child's peak memory starts at its parent's, so a small process stands between us and the command.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def unshill(*arguments: object, threads: int = 1) -> Usage:
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "unshill", *map(str, arguments)]
    env = os.environ | {"OMP_NUM_THREADS": str(threads)}
    result = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    return Usage(*map(float, result.stdout.split()))


def row(*cells: object) -> None:
    """One line of a Markdown table."""
    print(
        "|",
        " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )
