"""Run every part, or those that are named. Keep the machine quiet meanwhile."""

import os
import platform
import re
import sys
from importlib import import_module
from pathlib import Path

PARTS = ("scoring", "limits", "commands", "streaming", "learning", "large_training")

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"{', '.join(unknown)}: choose from {', '.join(PARTS)}")
# Before numpy and torch start their pools: every figure is for one core, unless it says otherwise.
os.environ["OMP_NUM_THREADS"] = "1"
processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1] or platform.machine()
print(f"{processor}, {os.process_cpu_count()} cores, Python {platform.python_version()}")
if not os.environ.get("UNSHILL_CORPORA"):
    print("UNSHILL_CORPORA is not set, so the reviews are model-written. Their small vocabulary flatters us.")
for part in sys.argv[1:] or PARTS:
    print(f"\n## {part}", flush=True)
    import_module(f"benchmarks.speed.{part}").main()
