"""The HACNN above its word table. Tensors are [sentences, reviews, ...], and no review is padded."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (2, 3, 4)
WORD_SIZE = 300
SENTENCE_SIZE = 100
FILTERS = 100


class Network(nn.Module):
    """From each sentence's summed table rows to the log-odds of "deceptive".

    The paper averages a linear convolution over a zero-padded sentence. Every word then meets every tap, so
    only the sum of a filter's taps matters: `word_filters` is those sums, for the three widths side by side.
    """

    padding: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.word_filters = nn.Linear(WORD_SIZE, len(WIDTHS) * SENTENCE_SIZE, bias=False)
        self.word_bias = nn.Parameter(torch.zeros(len(WIDTHS), SENTENCE_SIZE))
        self.sentence_filters = nn.ModuleList(nn.Linear(width * SENTENCE_SIZE, FILTERS) for width in WIDTHS)
        self.lstm = nn.LSTM(SENTENCE_SIZE, FILTERS // 2, bidirectional=True)
        # A softmax over two classes is a sigmoid of one margin. One row a width, and one for the reference.
        self.classifier = nn.Parameter(0.05 * torch.randn(len(WIDTHS) + 1, FILTERS))
        self.bias = nn.Parameter(torch.zeros(()))
        self.register_buffer("padding", torch.tensor(WIDTHS, dtype=torch.float32) - 1)

    def forward(self, sums: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Take rows already multiplied by `word_filters`. Return margins [B] and each sentence's part [S, B]."""
        count, reviews, _ = sums.shape
        by_width = sums.view(count, reviews, len(WIDTHS), SENTENCE_SIZE)
        scale = 1 / (lengths[..., None] + self.padding)
        sentences = torch.tanh(by_width * scale[..., None] + self.word_bias).mean(dim=2)

        _, (last_states, _) = self.lstm(sentences)
        reference = last_states.transpose(0, 1).reshape(reviews, FILTERS)

        # "Same" convolutions as matrix products, which onnxruntime runs far faster on so few positions.
        padded = functional.pad(sentences, (0, 0, 0, 0, 1, 2))
        shifted = [padded[shift : shift + count] for shift in range(4)]
        windows = (shifted[1:3], shifted[0:3], shifted[0:4])
        direction = reference * torch.rsqrt((reference * reference).sum(dim=1, keepdim=True) + 1e-12)
        parts = []
        for index, (filters, window) in enumerate(zip(self.sentence_filters, windows, strict=True)):
            positions = functional.leaky_relu(filters(torch.cat(window, dim=2)))
            norms = torch.rsqrt((positions * positions).sum(dim=2) + 1e-12)
            attention = torch.softmax((positions * direction).sum(dim=2) * norms, dim=0)
            parts.append(attention * self._classify(positions, index))
        evidence = parts[0] + parts[1] + parts[2]
        return evidence.sum(dim=0) + self._classify(reference, len(WIDTHS)) + self.bias, evidence

    def _classify(self, vectors: Tensor, index: int) -> Tensor:
        """The classifier is linear, so it is applied before the attention's sum, which splits it by sentence."""
        weights = self.classifier[index]
        if self.training:  # one dropout mask a review, as on the summed vector
            weights = functional.dropout(weights.expand(vectors.shape[-2:]), 0.5)
        return (vectors * weights).sum(dim=-1)
