"""Boosted trees over history features."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier

from unshill.history.conditions import Mask
from unshill.history.features import Features
from unshill_training.trees import Tree, export_trees

_TREES = 120


def fit_trees(
    features: Features, deceptive: Mask, weights: NDArray[np.float64], rows: int, seed: int
) -> list[Tree]:
    """Trees whose sum is the log-odds. They are as large as `rows` distinct reviews can support."""
    leaves = int(np.clip(np.sqrt(rows) / 16, 4, 31))
    # scikit-learn cannot bin a column that holds no value.
    features = np.where(np.isnan(features).all(axis=0), np.float32(0), features)
    model = HistGradientBoostingClassifier(
        max_iter=_TREES,
        learning_rate=float(np.interp(leaves, (4, 31), (0.05, 0.12))),
        max_leaf_nodes=leaves,
        min_samples_leaf=int(np.clip(rows / 50, 5, 100)),
        max_features=0.4,
        l2_regularization=10,
        early_stopping=False,
        random_state=seed,
    ).fit(features, deceptive, sample_weight=weights / weights.mean())
    baseline = model._baseline_prediction.item() / _TREES
    return [
        Tree(
            nodes["is_leaf"] > 0, nodes["feature_idx"], nodes["num_threshold"], nodes["left"], nodes["right"],
            nodes["missing_go_to_left"] > 0, nodes["value"] + baseline,
        )
        for nodes in (predictor.nodes for [predictor] in model._predictors)
    ]  # fmt: skip


def export_mean(models: Sequence[list[Tree]], features: int) -> bytes:
    """An ONNX model of the mean of the models' log-odds."""
    trees = [tree._replace(value=tree.value / len(models)) for model in models for tree in model]
    return export_trees(trees, features)
