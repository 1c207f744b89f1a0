import re
from pathlib import Path

import numpy as np
import pytest
from prometheus_client import CollectorRegistry, Histogram

from unshill.stream.drift import Window, stability_index
from unshill.stream.metrics import DEAD_LETTER_CAUSES, SCORES, BatchHistogram, Metrics

DOCS = Path(__file__).parents[2] / "docs"


def test_the_docs_name_every_metric_and_no_other():
    served = {
        family.name.removeprefix("unshill_") + "_total" * (family.type == "counter")
        for family in Metrics().registry.collect()
        if family.name.startswith("unshill_")
    }
    assert set(re.findall(r"^\| `(\w+)` \|", (DOCS / "metrics.md").read_text(), re.MULTILINE)) == served


def test_the_docs_explain_every_cause_of_a_dead_letter():
    page = (DOCS / "messages.md").read_text()
    assert [cause for cause in DEAD_LETTER_CAUSES if f"`{cause}`" not in page] == []


def test_a_batch_histogram_serves_what_the_plain_one_would():
    values = np.array([*SCORES, *np.random.default_rng(0).random(200), 0, 1])
    ours = BatchHistogram("score", "", SCORES)
    plain = Histogram("score", "", buckets=SCORES, registry=CollectorRegistry())
    for part in np.array_split(values, 3):
        ours.observe(part)
    for value in values:
        plain.observe(value)

    def served(histogram):
        [family] = histogram.collect()
        return {
            (each.name, *each.labels.values()): each.value
            for each in family.samples
            if "created" not in each.name
        }

    assert served(ours) == pytest.approx(served(plain))


def test_a_window_keeps_the_latest_values():
    window, added = Window(5), []
    for size in (2, 0, 4, 11, 1):
        window.add(more := range(len(added), len(added) + size))
        added += more
        assert sorted(window.values) == added[-5:]


def test_drift_is_zero_for_the_reference_and_grows_with_a_shift():
    scores = np.array([0.1, 0.2, 0.3, 0.9])
    assert stability_index(scores, [0.5], [0.75, 0.25]) == 0
    assert stability_index(scores, [0.5], [0.25, 0.75]) == pytest.approx(np.log(3))
