"""`unshill --help`, and `unshill score` on large files beside `Scorer`. Start-up is included."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.speed import inputs
from benchmarks.speed.scoring import microseconds
from benchmarks.speed.timing import row, unshill
from unshill import Scorer


def write(path: Path, texts: list[str], count: int) -> None:
    rows = enumerate(islice(cycle(texts), count))
    with path.open("w", newline="", encoding="utf-8") as file:
        if path.suffix == ".csv":
            file.write("review_id,text\r\n")
            csv.writer(file).writerows(rows)
        else:
            file.writelines(json.dumps({"review_id": number, "text": text}) + "\n" for number, text in rows)


def main() -> None:
    print(f"`unshill --help` takes {min(unshill('--help').seconds for _ in range(5)):.2f} s.\n")
    bundle, texts = inputs.bundle(), inputs.unseen("li2014")
    scorer, events = Scorer.load(bundle), inputs.events(texts, 20_000)
    row("`unshill score`", "µs a review", "Of Scorer's rate", "MB")
    for name, count in (("a.jsonl", 100_000), ("a.jsonl", 1_000_000), ("a.csv", 1_000_000)):
        with TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
            write(path := Path(folder, name), texts, count)
            command, turns = pool.submit(unshill, "score", path, "--model", bundle), []
            # Side by side, because a shared machine's speed drifts over the minutes that the command takes.
            while not command.done():
                turns.append(microseconds(scorer.score, events, repeats=1))
        used, library = command.result(), mean(turns)
        each = 1e6 * used.processor_seconds / count
        row(f"{count:,} rows, {path.suffix}", each, f"{library / each:.0%}", round(used.megabytes))
