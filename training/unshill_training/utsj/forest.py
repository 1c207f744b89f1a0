"""The random forest that reads UTSJ's features."""

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from unshill_training.trees import Tree, export_trees

_MOST_ROWS_A_TREE = 10_000


def fit_forest(
    features: NDArray[np.float32], deceptive: NDArray[np.bool_], trees: int, seed: int
) -> RandomForestClassifier:
    # Small trees score as well as full ones here, and fit the processor's cache.
    forest = RandomForestClassifier(
        trees, max_leaf_nodes=64, min_samples_leaf=3, max_samples=min(len(features), _MOST_ROWS_A_TREE),
        random_state=seed,
    )  # fmt: skip
    return forest.fit(features, deceptive)


def export_forest(forest: RandomForestClassifier) -> bytes:
    """An ONNX model of the forest's probability of "deceptive"."""
    trees = [
        Tree(
            tree.children_left < 0,
            tree.feature,
            tree.threshold,
            tree.children_left,
            tree.children_right,
            np.zeros(tree.node_count, bool),
            tree.value[:, 0, 1] / forest.n_estimators,
        )
        for tree in (estimator.tree_ for estimator in forest.estimators_)
    ]
    return export_trees(trees, forest.n_features_in_)
