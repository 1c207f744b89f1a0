"""The word vectors that HACNN starts from: distilled from a transformer, read from a file, or random."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from unshill.errors import SettingError
from unshill_training.hacnn.network import WORD_SIZE
from unshill_training.progress import Progress
from unshill_training.settings import MINILM

_RANDOM_SCALE = 0.1  # of a pretrained vector's length
# By model and word, since the folds of a cross-validation share most of their words.
_DISTILLED: defaultdict[str, dict[str, NDArray[np.float32]]] = defaultdict(dict)

log = logging.getLogger(__name__)


def word_vectors(
    spellings: Sequence[str], source: str, seed: int, progress: Progress
) -> tuple[NDArray[np.float32], str]:
    """Vectors [words, WORD_SIZE], and the source that they came from in the end."""
    vectors = (
        np.random.default_rng(seed).standard_normal((len(spellings), WORD_SIZE), np.float32) * _RANDOM_SCALE
    )
    if source == "none":
        return vectors, source
    if Path(source).is_file():
        found, source = _read(Path(source), spellings), Path(source).name
    else:
        try:
            found = _distil(source, spellings, progress)
        except OSError as error:
            if source != MINILM:
                raise SettingError(
                    f"--word-vectors: {source} is no file, nor a model that can be loaded"
                ) from error
            log.warning("%s could not be downloaded, so HACNN starts from random word vectors.", source)
            return vectors, "none"
    pretrained = np.stack(list(found.values()))
    reduced = PCA(min(WORD_SIZE, *pretrained.shape), svd_solver="covariance_eigh").fit_transform(pretrained)
    vectors[list(found), : reduced.shape[1]] = reduced / reduced.std()
    return vectors, source


def _distil(name: str, spellings: Sequence[str], progress: Progress) -> dict[int, NDArray[np.float32]]:
    """Encode each word as a sentence of its own."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    known = _DISTILLED[name]
    if words := sorted(set(spellings) - known.keys()):
        tokeniser = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModel.from_pretrained(name)
        pieces = dict(zip(words, tokeniser(words, truncation=True, max_length=12)["input_ids"], strict=True))
        words.sort(key=lambda word: len(pieces[word]))
        for part in progress(list(batched(words, 256, strict=False)), "Word vectors"):
            inputs = tokeniser.pad({"input_ids": [pieces[word] for word in part]}, return_tensors="pt")
            with torch.inference_mode():
                summed = (model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1)
            known.update(zip(part, torch.nn.functional.normalize(summed).numpy(), strict=True))
    return {row: known[spelling] for row, spelling in enumerate(spellings)}


def _read(path: Path, spellings: Sequence[str]) -> dict[int, NDArray[np.float32]]:
    row_of = {spelling.encode(): row for row, spelling in enumerate(spellings)}
    found: dict[int, NDArray[np.float32]] = {}
    try:
        # Files list frequent words first, so the first of "Paris" and "paris" is the better one.
        for word, stored in _binary_entries(path) if path.suffix == ".bin" else _text_entries(path):
            if (row := row_of.get(word.lower())) is not None and row not in found:
                found[row] = (
                    np.frombuffer(stored, "<f4") if isinstance(stored, bytes) else np.array(stored, "f4")
                )
    except ValueError as error:
        raise SettingError(f"{path} is not a word2vec (text or .bin) or GloVe file") from error
    if len(found) < 2 or len({len(vector) for vector in found.values()}) > 1:
        raise SettingError(f"{path} has no usable vectors for the words of these reviews")
    return found


def _text_entries(path: Path) -> Iterator[tuple[bytes, list[bytes]]]:
    with path.open("rb") as file:
        size = 0
        for fields in map(bytes.split, file):
            if len(fields) > 2:  # word2vec starts with two counts
                size = size or len(fields) - 1
                yield b" ".join(fields[:-size]), fields[-size:]


def _binary_entries(path: Path) -> Iterator[tuple[bytes, bytes]]:
    with path.open("rb") as file:
        count, size = map(int, file.readline().split())
        for _ in range(count):
            word = bytearray()
            while (letter := file.read(1)) not in (b" ", b""):
                word += letter
            yield bytes(word).strip(), file.read(4 * size)
