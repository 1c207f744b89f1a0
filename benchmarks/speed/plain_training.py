"""Build the plain stack. Its HACNN keeps random weights, which take as long to run as trained ones."""

import json
import logging
import pickle
import warnings
from pathlib import Path

import onnx_ir
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.literal_hacnn import LiteralHacnn
from benchmarks.speed import inputs
from benchmarks.speed.plain import PlainStack, sentences
from unshill.signals.utsj import TopicModel


def plain_stack_file(sentence_size: int = 100) -> Path:
    if not (path := inputs.folder() / f"plain-{sentence_size}.pickle").exists():
        rows, bundle = inputs.training_rows(), inputs.bundle()
        texts, labels = [row.text for row in rows], [row.label == "deceptive" for row in rows]
        spellings = json.loads((bundle / "vocabulary.json").read_bytes())["spellings"]
        stack = PlainStack(
            {spelling: row for row, spelling in enumerate(spellings)},
            TopicModel.load(bundle).phi,
            RandomForestClassifier(200, min_samples_leaf=3, random_state=0),
            make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels),
            _exported(LiteralHacnn(len(spellings), sentence_size)),
        )
        stack.forest.fit(stack.features([sentences(text, stack.vocabulary) for text in texts]), labels)
        path.write_bytes(pickle.dumps(stack))
    return path


def plain_stack(sentence_size: int = 100) -> PlainStack:
    return pickle.loads(plain_stack_file(sentence_size).read_bytes())


def _exported(network: LiteralHacnn) -> bytes:
    example, free = (torch.zeros(1, 5, 7, dtype=torch.int64), torch.full((1, 5), 7)), torch.export.Dim.DYNAMIC
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(), example, input_names=["words", "lengths"],
            dynamic_shapes=({1: free, 2: free}, {1: free}), verbose=False,
        )  # fmt: skip
    return onnx_ir.to_proto(program.model).SerializeToString()
