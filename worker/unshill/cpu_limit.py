"""Size thread pools by the container's CPU limit. Left alone, they count every core of the node."""

import math
import os
from contextlib import suppress
from pathlib import Path

_QUOTA_AND_PERIOD = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # cgroup v2, and v1


def cpu_limit(cgroup: Path = Path("/sys/fs/cgroup")) -> int | None:
    """The limit in whole cores, rounded up, or None where there is none."""
    for files in _QUOTA_AND_PERIOD:
        with suppress(OSError, ValueError):  # No limit is written "max" or -1.
            quota, period = (int(word) for file in files for word in (cgroup / file).read_text().split())
            if quota > 0:
                return math.ceil(quota / period)
    return None


def limit_thread_pools() -> None:
    """Call before numpy is imported. OpenBLAS, torch and scikit-learn all read these variables."""
    # By default idle threads spin, which makes training six times slower when anything else needs a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    if limit := cpu_limit():
        os.environ.setdefault("OMP_NUM_THREADS", str(min(limit, os.process_cpu_count() or limit)))
