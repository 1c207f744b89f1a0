"""A summary as tables in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from unshill_training.evaluation.summary import Summary
from unshill_training.evaluation.tables import LEGEND, headline, tables

_WIDTH_IN_A_FILE = 120


def print_summary(summary: Summary, *, stderr: bool = False) -> None:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_FILE
    console.print(summary.subject, style="bold")
    console.print("\n".join(headline(summary)), end="\n\n")
    for table in tables(summary):
        shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for number, title in enumerate(table.header):
            shown.add_column(title, justify="right" if number else "left", overflow="fold")
        for row in table.rows:
            shown.add_row(
                *(Text.assemble(c.text, (f" ({c.interval})" if c.interval else "", "dim")) for c in row)
            )
        console.print(table.title, style="bold")
        console.print(shown)
        console.print()
    console.print(LEGEND)
