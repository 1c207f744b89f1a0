"""Are the reasons true? Delete what a flag quotes, or as many words elsewhere, and compare."""

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.corpora import is_for_tuning, load
from unshill import Review, Scorer, Verdict
from unshill.text.passages import review_texts
from unshill.text.tokeniser import tokenise
from unshill_training.recipe import train
from unshill_training.settings import TrainingSettings

_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")  # in Chinese and Japanese, a character
_MOST_TRAINING_ROWS = 3_000


def evidence_beats_chance(scorer: Scorer, reviews: Sequence[Review], random: Random) -> list[bool]:
    """For each flag. The random text is passages of the same lengths, from anywhere in the review."""
    without_evidence, without_other = [], []
    for text, verdict in zip(review_texts(reviews), scorer.score(reviews), strict=True):
        if verdict.decision == "flag":
            words, quoted = _quoted_words(text, verdict)
            other = np.roll(quoted, random.randrange(1, max(2, len(words))))
            without_evidence.append(" ".join(words[~quoted]))
            without_other.append(" ".join(words[~other]))
    return (_log_odds(scorer, without_evidence) < _log_odds(scorer, without_other)).tolist()


def _log_odds(scorer: Scorer, texts: list[str]) -> np.ndarray:
    """What is left of a short review would abstain, so it is read as a probe is."""
    return scorer._text.read(tokenise(texts), abstain=False).log_odds


def _quoted_words(text: str, verdict: Verdict) -> tuple[np.ndarray, np.ndarray]:
    quoted = np.zeros(len(text), bool)
    for passage in (re.escape(passage) for reason in verdict.reasons for passage in reason.evidence):
        match = re.search(rf"(?<!\w){passage}(?!\w)", text) or re.search(passage, text)
        quoted[slice(*match.span())] = True
    words = list(_WORD.finditer(text))
    return np.array([word[0] for word in words]), np.array(
        [quoted[slice(*word.span())].any() for word in words]
    )


def main() -> None:
    for name in ("li2014", "yelpchi_hotel_stemmed", "salminen", "maide_up"):
        rows = load(name)
        with TemporaryDirectory() as folder:
            trained = [row for row in rows if is_for_tuning(row)][:_MOST_TRAINING_ROWS]
            train(trained, Path(folder), TrainingSettings(history_signal="off", folds=3))
            scorer = Scorer.load(folder)
        wins = evidence_beats_chance(scorer, [row for row in rows if not is_for_tuning(row)], Random(0))
        print(f"{name}: the evidence beats chance for {np.mean(wins):.1%} of {len(wins):,} flags", flush=True)


if __name__ == "__main__":
    main()
