"""Write decision trees into one ONNX node, since skl2onnx lags behind scikit-learn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper


class Tree(NamedTuple):
    """Arrays over the nodes, root first. A value at or under the threshold goes left."""

    is_leaf: NDArray[np.bool_]
    feature: NDArray[np.integer]
    threshold: NDArray[np.float64]
    left: NDArray[np.integer]
    right: NDArray[np.integer]
    missing_goes_left: NDArray[np.bool_]
    value: NDArray[np.float64]


def export_trees(trees: Sequence[Tree], features: int) -> bytes:
    """A model from `features` [rows, features] to the sum of the trees' leaf values, [rows, 1]."""
    nodes = Tree(*map(np.concatenate, zip(*trees, strict=True)))
    tree_ids = np.repeat(np.arange(len(trees)), [len(tree.value) for tree in trees])
    node_ids = np.concatenate([np.arange(len(tree.value)) for tree in trees])
    # Rounded down, a 32-bit threshold splits 32-bit values exactly as the 64-bit one does.
    thresholds = nodes.threshold.astype(np.float32)
    thresholds = np.where(thresholds > nodes.threshold, np.nextafter(thresholds, -np.inf), thresholds)
    leaf = nodes.is_leaf
    ensemble = helper.make_node(
        "TreeEnsembleRegressor",
        ["features"],
        ["sum"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=np.where(leaf, 0, nodes.feature).tolist(),
        nodes_values=thresholds.tolist(),
        nodes_truenodeids=np.where(leaf, 0, nodes.left).tolist(),
        nodes_falsenodeids=np.where(leaf, 0, nodes.right).tolist(),
        nodes_missing_value_tracks_true=nodes.missing_goes_left.astype(int).tolist(),
        target_treeids=tree_ids[leaf].tolist(),
        target_nodeids=node_ids[leaf].tolist(),
        target_ids=[0] * int(leaf.sum()),
        target_weights=nodes.value[leaf].tolist(),
    )
    graph = helper.make_graph(
        [ensemble],
        "trees",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, features])],
        [helper.make_tensor_value_info("sum", TensorProto.FLOAT, [None, 1])],
    )
    opsets = [helper.make_opsetid("ai.onnx.ml", 3), helper.make_opsetid("", 21)]
    model: bytes = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
    return model
