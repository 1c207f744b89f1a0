"""`unshill train` with its defaults, on two cores."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import inputs
from benchmarks.speed.timing import row, unshill


def main() -> None:
    row("`unshill train`", "Seconds", "Processor seconds", "MB")
    corpora = {
        "li2014": inputs.corpus("li2014"),
        "10,000": inputs.remixed(10_000),
        "100,000": inputs.remixed(100_000),
    }
    for name, rows in corpora.items():
        with TemporaryDirectory() as folder:
            with (path := Path(folder, "labelled.jsonl")).open("w", encoding="utf-8") as file:
                file.writelines(review.model_dump_json(include={"text", "label"}) + "\n" for review in rows)
            row(name, *map(round, unshill("train", path, "--out", Path(folder, "model"), threads=2)))
