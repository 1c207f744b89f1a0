"""Open one of a bundle's ONNX models."""

import onnxruntime


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """One thread: batches are too small to split, and a pool would follow the node's cores, not our limit."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for every input shape that it has met
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
