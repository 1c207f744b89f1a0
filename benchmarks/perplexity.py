"""Held-out perplexity by document completion: fold in every other word of a review, and predict the rest."""

import numpy as np

from unshill.signals.utsj import TopicModel


def perplexity(model: TopicModel, words: np.ndarray, review_words: np.ndarray) -> float:
    review_of = np.repeat(np.arange(len(review_words) - 1), np.diff(review_words))
    shown = np.arange(len(words)) % 2 == 0
    offsets = np.searchsorted(review_of[shown], np.arange(len(review_words)))
    joint = model.fold_in(words[shown], offsets)[:, 1]
    hidden = ~shown & model.modelled[words]
    chances = (joint[review_of[hidden]] * model.phi[words[hidden]]).sum(axis=(1, 2))
    return float(np.exp(-np.log(chances).mean()))
