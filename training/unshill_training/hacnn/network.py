"""The HACNN above its word table. Tensors are [sentences, reviews, ...], and no review is padded."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (2, 3, 4)
WORD_SIZE = 300
SENTENCE_SIZE = 48  # the paper leaves it open; twice as many cost time, and do not help the whole
FILTERS = 100
# Where each width's taps lie in a window of four sentences, from the one before to the second after.
TAPS = (slice(1, 3), slice(0, 3), slice(0, 4))


class Network(nn.Module):
    """From each sentence's summed table rows to the log-odds of "deceptive".

    The paper averages a linear convolution over a zero-padded sentence. Every word then meets every tap, so
    only the sum of a filter's taps matters: `word_filters` is those sums, for the three widths side by side.
    """

    padding: Tensor
    tap_mask: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.word_filters = nn.Linear(WORD_SIZE, len(WIDTHS) * SENTENCE_SIZE, bias=False)
        self.word_bias = nn.Parameter(torch.zeros(len(WIDTHS), SENTENCE_SIZE))
        # All three sentence convolutions as one matrix product, which runs far faster on so few positions.
        self.sentence_filters = nn.Linear(max(WIDTHS) * SENTENCE_SIZE, len(WIDTHS) * FILTERS)
        self.lstm = nn.LSTM(SENTENCE_SIZE, FILTERS // 2, bidirectional=True)
        # A softmax over two classes is a sigmoid of one margin. One row a width, and one for the reference.
        self.classifier = nn.Parameter(0.05 * torch.randn(len(WIDTHS) + 1, FILTERS))
        self.bias = nn.Parameter(torch.zeros(()))
        tap_mask = torch.zeros(len(WIDTHS), FILTERS, max(WIDTHS), SENTENCE_SIZE)
        for index, taps in enumerate(TAPS):
            tap_mask[index, :, taps] = 1
        self.register_buffer("tap_mask", tap_mask.view_as(self.sentence_filters.weight))
        self.register_buffer("padding", torch.tensor(WIDTHS, dtype=torch.float32) - 1)

    def forward(self, sums: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """From rows already multiplied by `word_filters`, to margins [B] and each sentence's part [S, B]."""
        count, reviews, _ = sums.shape
        by_width = sums.view(count, reviews, len(WIDTHS), SENTENCE_SIZE)
        averages = by_width / (lengths[..., None] + self.padding)[..., None]
        sentences = torch.tanh(averages + self.word_bias).mean(dim=2)

        _, (last_states, _) = self.lstm(sentences)
        reference = last_states.transpose(0, 1).reshape(reviews, FILTERS)

        padded = functional.pad(sentences, (0, 0, 0, 0, 1, 2))
        windows = torch.cat([padded[shift : shift + count] for shift in range(max(WIDTHS))], dim=2)
        filters = self.sentence_filters.weight * self.tap_mask
        positions = functional.leaky_relu(
            functional.linear(windows.flatten(0, 1), filters, self.sentence_filters.bias)
        ).view(count, reviews, len(WIDTHS), FILTERS)

        direction = reference * torch.rsqrt((reference * reference).sum(dim=1, keepdim=True) + 1e-12)
        norms = torch.sqrt((positions * positions).sum(dim=3) + 1e-12)
        attention = torch.softmax((positions * direction[:, None]).sum(dim=3) / norms, dim=0)

        # The classifier is linear, so it goes before the attention's sum, which splits it by sentence.
        classifier = self.classifier[None]
        if self.training:  # one dropout mask a review, as on the summed vector
            classifier = functional.dropout(classifier.expand(reviews, -1, -1), 0.5)
        evidence = (attention * (positions * classifier[:, :-1]).sum(dim=3)).sum(dim=2)
        return evidence.sum(dim=0) + (reference * classifier[:, -1]).sum(dim=1) + self.bias, evidence
