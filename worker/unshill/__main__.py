"""Entry point for `python -m unshill`."""

from unshill.cli import main

main(prog_name="unshill")
