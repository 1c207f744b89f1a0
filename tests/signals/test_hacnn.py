from itertools import pairwise
from random import Random

import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from benchmarks.literal_hacnn import LiteralHacnn
from unshill.errors import SettingError
from unshill.signals.hacnn import MOST_SENTENCES, Hacnn
from unshill.text.tokeniser import tokenise
from unshill_training.corpus import Corpus
from unshill_training.hacnn.export import export_network, fold_table
from unshill_training.hacnn.network import SENTENCE_SIZE, TAPS, Network
from unshill_training.hacnn.word_vectors import word_vectors
from unshill_training.progress import silent

SENTENCE_COUNTS = [1, 1, 2, 3, 3, 4, 5, 9, 17, 60, 200]


@pytest.fixture(scope="module")
def corpus(sample):
    random, words = Random(0), [word for row in sample[:50] for word in row.text.split() if word.isalpha()]

    def sentence():
        return " ".join(random.choices(words, k=random.randint(0, 25))) + " end."

    return Corpus.of([" ".join(sentence() for _ in range(count)) for count in SENTENCE_COUNTS], 500)


@pytest.fixture(scope="module")
def literal(corpus):
    torch.manual_seed(0)
    network = LiteralHacnn(len(corpus.vocabulary), SENTENCE_SIZE).eval().requires_grad_(False)
    for weights in network.parameters():
        weights *= 3  # so that margins differ by far more than the tolerance
    return network


@pytest.fixture(scope="module")
def exported(literal):
    ours = Network().requires_grad_(False)
    ours.word_filters.weight.copy_(torch.cat([c.weight.sum(dim=2) for c in literal.word_convolutions]))
    ours.word_bias.copy_(torch.stack([c.bias for c in literal.word_convolutions]))
    filters = ours.sentence_filters.weight.view(3, 100, 4, SENTENCE_SIZE)
    for own, taps, convolution in zip(filters, TAPS, literal.sentence_convolutions, strict=True):
        own[:, taps] = convolution.weight.transpose(1, 2)
    ours.sentence_filters.bias.copy_(torch.cat([c.bias for c in literal.sentence_convolutions]))
    ours.lstm.load_state_dict(literal.lstm.state_dict())
    ours.classifier.copy_(literal.classifier.weight.diff(dim=0).view(4, 100))
    ours.bias.copy_(literal.classifier.bias.diff()[0])
    return Hacnn(fold_table(ours, literal.embedding.weight.numpy()), export_network(ours))


def test_the_export_matches_the_papers_network_from_1_to_200_sentences(corpus, literal, exported):
    tokens, rows = corpus.batch.tokens, torch.from_numpy(corpus.batch.rows)
    assert np.diff(tokens.review_sentences).tolist() == SENTENCE_COUNTS
    expected = []
    for first, last in pairwise(tokens.review_sentences):
        sentences = [rows[start:end] for start, end in pairwise(tokens.sentence_tokens[first : last + 1])]
        lengths = torch.tensor([[len(sentence) for sentence in sentences]])
        expected.append(literal(pad_sequence(sentences, batch_first=True)[None], lengths).diff().item())
    assert np.std(expected) > 0.1
    np.testing.assert_allclose(exported.score(corpus.batch).margins, expected, atol=1e-4, rtol=0)


def test_sentences_past_the_limit_are_not_read(corpus, exported):
    read = "the room. " * MOST_SENTENCES
    batch = corpus.vocabulary.look_up(tokenise([read, read + "we loved it. " * 500]))
    first, second = exported.score(batch).margins
    assert first == pytest.approx(second, abs=1e-5)


VECTORS = {
    "Bed": [1.0, 0.0, 0.0],
    "pillow": [1.0, 0.1, 0.0],
    "soup": [0.0, 0.0, 1.0],
    "other": [0.0, 5.0, 5.0],
}
GLOVE = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in VECTORS.items()).encode()
BINARY = b"".join(word.encode() + b" " + np.array(v, "<f4").tobytes() + b"\n" for word, v in VECTORS.items())


@pytest.mark.parametrize(
    ("name", "content"), [("glove.txt", GLOVE), ("w.vec", b"4 3\n" + GLOVE), ("w.bin", b"4 3\n" + BINARY)]
)
def test_vector_files_keep_like_words_close(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors, source = word_vectors(["", "bed", "pillow", "soup"], str(tmp_path / name), 0, silent)
    _, bed, pillow, soup = vectors[:, :3]
    assert source == name
    assert np.linalg.norm(bed - pillow) < 0.1 * np.linalg.norm(bed - soup)


@pytest.mark.parametrize("name", ["notes.txt", "notes.bin"])
def test_a_file_that_holds_no_vectors_is_named(tmp_path, name):
    (tmp_path / name).write_text("bed and breakfast was fine\n")
    with pytest.raises(SettingError, match=name):
        word_vectors(["", "bed"], str(tmp_path / name), 0, silent)
