"""Fill an image with compiled kernels, by training a sample model and using it: `precompile.py FOLDER`."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from unshill.demo.sample import sample_reviews
from unshill.kernel_cache import supported_levels


def write_sample(folder: Path) -> None:
    """A model, and reviews to send it, for trying an installation out."""
    from unshill_training.recipe import train
    from unshill_training.settings import TrainingSettings

    folder.mkdir()
    settings = TrainingSettings(word_vectors="none", folds=3, sweeps=40, trees=30, epochs=3)
    train(sample_reviews(1200, seed=1), folder / "model", settings)
    lines = (
        review.model_dump_json(exclude={"label"}, exclude_none=True) for review in sample_reviews(200, seed=2)
    )
    (folder / "reviews.jsonl").write_text("\n".join(lines) + "\n")


def run_worker_kernels(model: Path) -> None:
    """Call every kernel that a worker can, with the types that it does."""
    from unshill.history.rehearsal import rehearse
    from unshill.scorer import Scorer

    scorer = Scorer.load(model)
    scorer.score(sample_reviews(50, seed=2), scorer.new_history())
    rehearse()


def main(root: Path) -> None:
    os.environ["UNSHILL_KERNELS"] = str(root / "kernels")
    # A process compiles for the best level that has a folder, so go from the worst up, each in a new process.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for level in reversed(supported_levels()):
            (root / "kernels" / level).mkdir(parents=True)
            if not (root / "sample").exists():
                fresh.submit(write_sample, root / "sample").result()
            fresh.submit(run_worker_kernels, root / "sample" / "model").result()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
