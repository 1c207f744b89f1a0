from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.special import gammaln

from unshill.signals.onnx_session import open_session
from unshill.signals.utsj import FOLD_IN_STEPS, TopicModel
from unshill_training.utsj.forest import export_forest, fit_forest
from unshill_training.utsj.sampler import Sampler


def log_dirichlet_multinomial(counts, prior):
    """Over the last axis."""
    return (gammaln(counts + prior).sum(-1) - gammaln(counts.sum(-1) + counts.shape[-1] * prior)).sum()


def exact_posterior(words, review_of, alpha, beta, mu):
    weights = {}
    for pairs in product(range(4), repeat=len(words)):
        n_mkt, n_ktw = np.zeros((max(review_of) + 1, 2, 2)), np.zeros((2, 2, max(words) + 1))
        for word, review, pair in zip(words, review_of, pairs, strict=True):
            n_mkt[review, *divmod(pair, 2)] += 1
            n_ktw[*divmod(pair, 2), word] += 1
        weights[pairs] = np.exp(
            log_dirichlet_multinomial(n_mkt.sum(-1), alpha)
            + log_dirichlet_multinomial(n_mkt, mu)
            + log_dirichlet_multinomial(n_ktw, beta)
        )
    total = sum(weights.values())
    return {pairs: weight / total for pairs, weight in weights.items()}


def test_visit_frequencies_match_the_exact_posterior():
    words, review_of, sweeps = [0, 1, 0, 1], [0, 0, 0, 1], 100_000
    sampler = Sampler(np.array(words), np.array([0, 3, 4]), 2, seed=0, topics=2, alpha=0.9, beta=0.4, mu=0.2)
    visits = Counter()
    for _ in range(sweeps):
        sampler.sweep()
        visits[tuple(sampler.pairs.tolist())] += 1

    def distance(**priors):
        posterior = exact_posterior(words, review_of, **priors)
        return sum(abs(visits[pairs] / sweeps - chance) for pairs, chance in posterior.items()) / 2

    assert distance(alpha=0.9, beta=0.4, mu=0.2) < 0.03
    # The same check tells a slightly different model apart.
    assert distance(alpha=0.9, beta=0.4, mu=0.35) > 0.06
    assert distance(alpha=0.5, beta=0.4, mu=0.2) > 0.06
    assert distance(alpha=0.9, beta=0.8, mu=0.2) > 0.06


@pytest.fixture(scope="module")
def planted():
    """Text drawn from the model, and the sampler's counts after 200 sweeps."""
    random, topics, size = np.random.default_rng(3), 3, 120
    phi = random.dirichlet(np.full(size, 0.05), 2 * topics)
    reviews = []
    for _ in range(400):
        joint = random.dirichlet([0.3] * topics)[:, None] * random.dirichlet([0.3] * 2, topics)
        reviews.append(random.choice(size, 50, p=joint.ravel() @ phi))
    words, offsets = np.concatenate(reviews).astype(np.int32), np.arange(401) * 50
    sampler = Sampler(words, offsets, size, seed=0, topics=topics, alpha=0.3, beta=0.05, mu=0.3)
    for _ in range(200):
        sampler.sweep()
    return phi, words, offsets, sampler.model()


def test_planted_topics_are_recovered(planted):
    phi, words, _, model = planted
    distances = np.abs(phi[:, None] - model.phi.reshape(len(model.phi), -1).T).sum(axis=2) / 2
    assert distances[linear_sum_assignment(distances)].max() < 0.1
    assert model.counts.sum(axis=(1, 2)).tolist() == np.bincount(words, minlength=len(model.phi)).tolist()


def slow_fold_in(model: TopicModel, words):
    topics, sentiments = model.phi.shape[1:]
    counts = np.zeros((topics, sentiments))
    for _ in range(FOLD_IN_STEPS + 1):
        theta = (counts.sum(1) + model.alpha) / (counts.sum() + topics * model.alpha)
        delta = (counts + model.mu) / (counts.sum(1, keepdims=True) + sentiments * model.mu)
        joint, counts = theta[:, None] * delta, np.zeros_like(counts)
        for word in words:
            if model.counts[word].any():
                counts += joint * model.phi[word] / (joint * model.phi[word]).sum()
    return np.stack([delta, joint])


@pytest.mark.parametrize(("topics", "sentiments"), [(1, 2), (4, 2), (15, 2), (5, 3)])
def test_fold_in_matches_its_slow_twin(topics, sentiments):
    random = np.random.default_rng(0)
    counts = random.poisson(0.5, (60, topics, sentiments)).astype(np.int32)
    counts[:5] = 0  # words that were never sampled
    model = TopicModel(counts, alpha=0.1, beta=0.01, mu=0.1)
    rows = random.integers(len(counts), size=400, dtype=np.int32)
    offsets = np.array([0, 0, 1, 17, 60, 400])
    expected = [slow_fold_in(model, rows[start:end]) for start, end in pairwise(offsets)]
    np.testing.assert_allclose(model.fold_in(rows, offsets), expected, atol=1e-5)


def test_the_onnx_forest_matches_scikit_learns():
    random = np.random.default_rng(0)
    features = random.random((600, 12), np.float32)
    forest = fit_forest(features, features[:, 0] + 0.3 * random.standard_normal(600) > 0.5, trees=20, seed=0)
    tree = forest.estimators_[0].tree_
    on_thresholds = np.repeat(tree.threshold.astype(np.float32)[:, None], 12, axis=1)
    rows = np.vstack([features, random.random((300, 12), np.float32), on_thresholds])
    (exported,) = open_session(export_forest(forest)).run(None, {"features": rows})
    np.testing.assert_allclose(exported.ravel(), forest.predict_proba(rows)[:, 1], atol=1e-6)
