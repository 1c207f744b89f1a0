"""Export a trained HACNN: the folded word table, and the rest as ONNX."""

import logging
import warnings

import numpy as np
import onnx_ir
import torch
from numpy.typing import NDArray
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from unshill_training.hacnn.network import Network


def fold_table(network: Network, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Multiply the word vectors by the word filters, once and for all."""
    with torch.no_grad():
        table: NDArray[np.float32] = network.word_filters(torch.from_numpy(vectors)).numpy()
    return table


def export_network(network: Network) -> bytes:
    sums, lengths = torch.zeros(5, 3, network.word_filters.out_features), torch.ones(5, 3)
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # about the exporter's own internals
        program = torch.onnx.export(
            network.eval(),
            (sums, lengths),
            input_names=["sums", "lengths"],
            output_names=["margins", "evidence"],
            dynamic_shapes=(axes, axes),
            verbose=False,
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # it holds this machine's paths
    model: bytes = onnx_ir.to_proto(program.model).SerializeToString()
    return model
