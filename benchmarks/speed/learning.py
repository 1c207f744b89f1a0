"""The two inner loops of training: Gibbs sampling, and a HACNN epoch."""

from itertools import pairwise

import numba
import numpy as np
import tomotopy
import torch
from torch.nn import functional

from benchmarks.literal_hacnn import LiteralHacnn
from benchmarks.perplexity import perplexity
from benchmarks.speed import inputs
from benchmarks.speed.plain import padded
from benchmarks.speed.timing import least_seconds, row
from unshill.signals.utsj import TopicModel
from unshill_training.corpus import Corpus
from unshill_training.hacnn.fitting import Fitting
from unshill_training.hacnn.network import SENTENCE_SIZE
from unshill_training.hacnn.word_vectors import word_vectors
from unshill_training.progress import silent
from unshill_training.utsj.sampler import Sampler
from unshill_training.utsj.training import known_words

_SWEEPS, _TOPICS = 200, 15


@numba.njit(cache=True)
def plain_sampler(
    words: np.ndarray, offsets: np.ndarray, size: int, random: np.random.Generator
) -> np.ndarray:
    """UTSJ's equation as it is written."""
    pairs, v_beta = random.integers(0, 2 * _TOPICS, len(words)), 0.01 * len(np.unique(words))
    n_mz, n_wz = np.zeros((len(offsets), 2 * _TOPICS)), np.zeros((size, 2 * _TOPICS))
    n_z, sums = np.zeros(2 * _TOPICS), np.zeros(2 * _TOPICS)
    for sweep in range(_SWEEPS + 1):
        for m in range(len(offsets) - 1):
            for position in range(offsets[m], offsets[m + 1]):
                w, z = words[position], pairs[position]
                if sweep:
                    n_mz[m, z], n_wz[w, z], n_z[z], total = n_mz[m, z] - 1, n_wz[w, z] - 1, n_z[z] - 1, 0.0
                    for z in range(2 * _TOPICS):
                        n_mk = n_mz[m, z] + n_mz[m, z ^ 1]
                        total += (
                            (n_mk + 0.1)
                            * (n_mz[m, z] + 0.1)
                            * (n_wz[w, z] + 0.01)
                            / ((n_mk + 0.2) * (n_z[z] + v_beta))
                        )
                        sums[z] = total
                    pairs[position] = z = np.searchsorted(sums, random.random() * total)
                n_mz[m, z], n_wz[w, z], n_z[z] = n_mz[m, z] + 1, n_wz[w, z] + 1, n_z[z] + 1
    return n_wz


def gibbs(corpus: Corpus) -> None:
    held = np.arange(len(corpus.batch.words)) % 5 == 0
    (words, offsets), tested = known_words(corpus.batch, ~held), known_words(corpus.batch, held)
    size, millions = len(corpus.vocabulary), len(words) * _SWEEPS / 1e6
    Sampler(words, offsets, size, seed=0, topics=_TOPICS).sweep()
    plain_sampler(words[:9], np.array([0, 9]), size, np.random.default_rng(0))

    row("Gibbs sampling", "Million tokens a second", "Held-out perplexity")
    sampler, counts = Sampler(words, offsets, size, seed=0, topics=_TOPICS), []
    seconds = least_seconds(lambda: [sampler.sweep() for _ in range(_SWEEPS)], 1)
    row("ours", millions / seconds, perplexity(sampler.model(), *tested))
    seconds = least_seconds(
        lambda: counts.append(plain_sampler(words, offsets, size, np.random.default_rng(0))), 1
    )
    model = TopicModel(counts[0].astype(np.int32).reshape(size, _TOPICS, 2), alpha=0.1, beta=0.01, mu=0.1)
    row("a plain numba sampler", millions / seconds, perplexity(model, *tested))
    peer = tomotopy.LDAModel(k=2 * _TOPICS, alpha=0.1, eta=0.01, seed=0)
    peer.optim_interval = 0
    for start, end in pairwise(offsets):
        peer.add_doc(list(map(str, words[start:end])), ignore_empty_words=True)
    peer.train(0, workers=1)
    row(
        f"tomotopy's LDA ({tomotopy.isa})",
        millions / least_seconds(lambda: peer.train(_SWEEPS, workers=1), 1),
        "",
    )


def literal_epoch(corpus: Corpus, deceptive: np.ndarray) -> float:
    """As narrow as ours, in batches of like length that are cut to their shortest, as ours are."""
    tokens, rows = corpus.batch.tokens, corpus.batch.rows
    network = LiteralHacnn(len(corpus.vocabulary), SENTENCE_SIZE)
    optimiser, counts, steps = (
        torch.optim.AdamW(network.parameters(), fused=True),
        np.diff(tokens.review_sentences),
        [],
    )
    for reviews in np.array_split(np.argsort(counts), len(counts) // 32):
        sentences = (tokens.review_sentences[reviews, None] + np.arange(counts[reviews].min())).ravel()
        words, lengths = padded([rows[slice(*tokens.sentence_tokens[s : s + 2])] for s in sentences])
        shaped = words.reshape(len(reviews), -1, words.shape[1]), lengths.reshape(len(reviews), -1)
        steps.append(list(map(torch.from_numpy, (*shaped, deceptive[reviews] * 1))))

    def epoch() -> None:
        for words, lengths, labels in steps:
            optimiser.zero_grad()
            functional.cross_entropy(network(words, lengths), labels).backward()
            optimiser.step()

    return least_seconds(epoch, 1)


def main() -> None:
    rows = inputs.corpus("li2014")
    corpus, deceptive = (
        Corpus.of([r.text for r in rows], 30_000),
        np.array([r.label == "deceptive" for r in rows]),
    )
    gibbs(corpus)
    vectors, _ = word_vectors(corpus.vocabulary.spellings, "none", 0, silent)
    ours = least_seconds(Fitting(corpus.batch, np.arange(len(rows)), deceptive, vectors, 2, seed=0).epoch, 2)
    literal = literal_epoch(corpus, deceptive)
    print(
        f"\nA HACNN epoch takes {ours:.2f} s, the literal network's {literal:.1f} s: {literal / ours:.1f}×."
    )
