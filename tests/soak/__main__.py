"""Stream reviews through workers and three brokers while they fail. Exit with 1 unless every promise held."""

import argparse
import shutil
import signal
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from tests.soak.faults import plan
from tests.soak.harness import soak, three_brokers
from tests.soak.recovery import seconds_to_recover
from tests.support.kafka_download import missing_program
from tests.support.training import QUICK
from unshill.demo.sample import sample_reviews

MOST_RECOVERY_SECONDS, MOST_GROWTH, MOST_MEGABYTES = 30, 1.1, 300
say = partial(print, flush=True)


def parse_arguments():
    parser = argparse.ArgumentParser("python -m tests.soak", description=__doc__)
    parser.add_argument("--reviews", type=int, default=1_000_000)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", type=Path, help="a bundle; by default one is trained on the sample")
    parser.add_argument("--history", action="store_true", help="keep history too, and check its tables")
    arguments = parser.parse_args()
    if not 4 <= arguments.faults <= arguments.reviews / 100:
        parser.error("give at least 4 faults, and at least 100 reviews for each")
    return arguments


def train_on_sample(out, history=False):
    from unshill_training.recipe import train

    train(
        sample_reviews(1200, seed=1),
        out,
        QUICK.model_copy(update={"history_signal": "on" if history else "off"}),
    )
    return out


def main():
    arguments = parse_arguments()
    if reason := missing_program():
        sys.exit(reason)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="unshill-soak-"))
    say(f"Logs are in {folder}, which is kept if the run fails.")
    bundle = arguments.model or train_on_sample(folder / "model")
    recovery = seconds_to_recover(bundle, folder)
    if arguments.history and not arguments.model:
        bundle = train_on_sample(folder / "history-model", history=True)
    say(f"After kill -9, with default timeouts, the partitions flowed again in {recovery:.1f} s.")

    faults = plan(arguments.faults, Random(arguments.seed))
    with three_brokers(folder) as cluster:
        outcome = soak(
            cluster,
            bundle,
            folder,
            arguments.reviews,
            faults,
            arguments.seed,
            say=say,
            history=arguments.history,
        )
    say("Faults:", ", ".join(f"{count} {name}" for name, count in Counter(faults).most_common()))
    for kind, counts in outcome.counts.items():
        say(f"{kind.capitalize()}:", ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    say(f"Flags in aborted transactions, which readers never see: {outcome.aborted_flags:,}")
    quarter = len(faults) // 4
    early, late = median(outcome.megabytes[quarter : 2 * quarter]), median(outcome.megabytes[-quarter:])
    say(f"Memory of the first worker: {early:.0f} MB in the second quarter, {late:.0f} MB in the last.")

    is_flat = late <= early * MOST_GROWTH and max(outcome.megabytes) <= MOST_MEGABYTES
    is_flat |= arguments.history  # whose tables grow until they are full
    if not (outcome.is_exact and is_flat and recovery <= MOST_RECOVERY_SECONDS):
        sys.exit("FAILED")
    shutil.rmtree(folder)
    say("Passed.")


if __name__ == "__main__":
    main()
