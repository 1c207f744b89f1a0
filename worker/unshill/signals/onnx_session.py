"""Open one of a bundle's ONNX models."""

import os

# Otherwise it reports to its maker, stores a device id, and writes to our log. It reads this on import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """One thread: batches are too small to split, and a pool would follow the node's cores, not our limit."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for every input shape that it has met
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
