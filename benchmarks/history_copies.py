"""How many lightly changed copies are found, and how many unrelated reviews are taken for copies."""

from random import Random

import numpy as np

from benchmarks.corpora import load
from unshill.history.store import History
from unshill.records import Review
from unshill_training.fingerprints import fingerprints

CORPORA = ("li2014", "yelpchi_text", "salminen", "maide_up")
FEWEST_WORDS, CHANGED = 30, 0.1


def main() -> None:
    print("| Corpus | Reviews | Copies found | Cut to 30 words | Truthful matched | Deceptive matched |")
    print("|---" * 6 + "|")
    for name in CORPORA:
        rows = load(name)
        # A corpus's exact duplicates are true copies, so they are left out.
        firsts = np.unique(fingerprints([row.text or "" for row in rows]), return_index=True)[1]
        rows = [rows[place] for place in np.sort(firsts)]
        texts, fake = [row.text or "" for row in rows], np.array([row.label == "deceptive" for row in rows])
        long = [words for text in texts if len(words := text.split()) >= FEWEST_WORDS]
        whole, short = (found(texts, [words[:cut] for words in long]) for cut in (None, FEWEST_WORDS))
        hits = matched(texts)
        counts = " | ".join(f"{hits[own].sum():,} of {own.sum():,}" for own in (~fake, fake))
        print(f"| `{name}` | {len(texts):,} | {whole:.1%} | {short:.1%} | {counts} |")


def found(texts: list[str], originals: list[list[str]]) -> float:
    """Each original is posted, and then a copy in which a tenth of the words are others from the corpus."""
    random, vocabulary = Random(0), [word for text in texts for word in text.split()]
    copies = []
    for words in originals:
        places = set(random.sample(range(len(words)), round(CHANGED * len(words))))
        copies.append(
            [random.choice(vocabulary) if place in places else word for place, word in enumerate(words)]
        )
    return float(matched([" ".join(words) for words in originals + copies])[len(originals) :].mean())


def matched(texts: list[str]) -> np.ndarray:
    history = History()
    reviews = [Review(review_id=number, user_id=f"u{number}", text=text) for number, text in enumerate(texts)]
    with history.observe(history.describe(reviews)) as seen:
        return seen.features[:, seen.names.index("copies")] > 0


if __name__ == "__main__":
    main()
