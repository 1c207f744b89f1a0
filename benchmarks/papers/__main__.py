"""Run both papers' experiments, or the one that is named."""

import sys
from importlib import import_module

for paper in sys.argv[1:] or ("utsj", "hacnn"):
    import_module(f"benchmarks.papers.{paper}").main()
