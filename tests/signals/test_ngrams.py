from collections import Counter

import numpy as np

from unshill.signals.ngrams import NOTHING, Ngrams
from unshill_training.corpus import Corpus
from unshill_training.ngrams import design_matrix


def test_the_kernel_gives_the_margin_of_trainings_design_matrix(sample):
    texts = [row.text for row in sample[:40]] + ["so so so so good good", "a", "Zyx zyx qqq!"]
    corpus, buckets, random = Corpus.of(texts, 200), 1 << 16, np.random.default_rng(0)
    matrix = design_matrix(corpus.batch, np.arange(len(texts)), buckets)
    table = random.uniform([-1, 1], [1, 9], (matrix.shape[1], 2)).astype(np.float32)
    table[NOTHING] = 0
    blocks = [matrix[:, block] @ table[block] for block in (slice(buckets), slice(buckets, None))]
    expected = sum(sums[:, 0] / np.sqrt(sums[:, 1]) for sums in blocks)

    signal = Ngrams(table[:buckets], table[buckets:], len(corpus.vocabulary))
    for _ in ("spelling each word", "from its memory"):
        np.testing.assert_allclose(signal.score(corpus.batch).margins, expected, atol=1e-4)


def test_an_ngram_counts_once_however_often_it_is_written():
    buckets = 1 << 20
    matrix = design_matrix(Corpus.of(["good bed good bed good bed"] * 2, 9).batch, np.arange(1), buckets)
    # With the edges: 3 single tokens, 4 pairs, 5 gapped pairs, 5 outlines and 3 placed tokens.
    assert Counter(matrix[:, :buckets].data.round(5).tolist()) == {1: 20}
