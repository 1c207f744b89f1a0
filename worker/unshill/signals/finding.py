"""What a text signal returns for a batch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Finding(NamedTuple):
    """A raw score for each review, higher when more deceptive, and where in the text it came from."""

    margins: NDArray[np.float64]
    token_evidence: NDArray[np.float32] | None = None
    sentence_evidence: NDArray[np.float32] | None = None
