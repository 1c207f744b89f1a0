"""HACNN as its paper writes it, with nothing folded: the tests' reference and the benchmarks' baseline."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (2, 3, 4)


class LiteralHacnn(nn.Module):
    """From word ids [reviews, sentences, words] and lengths [reviews, sentences] to two logits a review."""

    def __init__(self, vocabulary_size: int, sentence_size: int = 100) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, 300)
        self.word_convolutions = nn.ModuleList(
            nn.Conv1d(300, sentence_size, w, padding=w - 1) for w in WIDTHS
        )
        self.sentence_convolutions = nn.ModuleList(nn.Conv1d(sentence_size, 100, w) for w in WIDTHS)
        self.lstm = nn.LSTM(sentence_size, 50, bidirectional=True, batch_first=True)
        self.dropout = nn.Dropout(0.5)
        self.classifier = nn.Linear(400, 2)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        reviews, count, _ = words.shape
        sentences = self._sentences(words.flatten(0, 1), lengths.flatten()[:, None]).view(reviews, count, -1)
        _, (last_states, _) = self.lstm(sentences)
        reference = torch.cat([last_states[0], last_states[1]], dim=1)
        sums = []
        for width, convolution in zip(WIDTHS, self.sentence_convolutions, strict=True):
            same = functional.pad(sentences.transpose(1, 2), ((width - 1) // 2, width // 2))
            positions = functional.leaky_relu(convolution(same))
            attention = functional.cosine_similarity(positions, reference[..., None], dim=1).softmax(dim=1)
            sums.append((positions * attention[:, None]).sum(dim=2))
        return self.classifier(self.dropout(torch.cat([*sums, reference], dim=1)))

    def _sentences(self, words: Tensor, lengths: Tensor) -> Tensor:
        vectors = self.embedding(words) * (torch.arange(words.shape[1]) < lengths)[..., None]
        by_width = []
        for width, convolution in zip(WIDTHS, self.word_convolutions, strict=True):
            windows = convolution(vectors.transpose(1, 2))
            inside = torch.arange(windows.shape[2]) < lengths + width - 1
            by_width.append(torch.tanh((windows * inside[:, None]).sum(dim=2) / (lengths + width - 1)))
        return torch.stack(by_width).mean(dim=0)
