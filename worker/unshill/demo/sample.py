"""Made-up reviews for the demo and the tests, composed from the model-written sentences in sample.toml.

A model trained on them shows how the product works. It says nothing about real reviews.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from unshill.records import Label, LabelledReview

_SLOT = re.compile(r"\{(\w+)\}")
_CHOICE = re.compile(r"\[([^][]*)\]")
_SUBJECTS = ("hotel", "restaurant", "gadget")
_RATINGS = (1, 2, 3, 4, 5)
_RATING_WEIGHTS = {"deceptive": (26, 11, 8, 17, 38), "truthful": (15, 14, 17, 26, 28)}
# A sentence is in the writer's own voice, in a voice that both classes use, or in the other class's.
_VOICE_WEIGHTS = (58, 32, 10)


def sample_reviews(count: int, seed: int) -> list[LabelledReview]:
    """About half are deceptive. A seed fixes the reviews, and a larger count only adds to them."""
    random = Random(seed)
    return [_review(f"sample-{seed}-{number}", random) for number in range(count)]


@cache
def _phrasebook() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("sample.toml").read_text(encoding="utf-8"))


def _review(review_id: str, random: Random) -> LabelledReview:
    labels: list[Label] = ["deceptive", "truthful"]
    label, other = random.sample(labels, 2)
    [rating] = random.choices(_RATINGS, _RATING_WEIGHTS[label])
    general, subject = _phrasebook()["any"], _phrasebook()[random.choice(_SUBJECTS)]
    slots = general["slots"] | subject["slots"] | {"name": [random.choice(subject["slots"]["name"])]}

    length = random.randint(3, 9)
    templates: list[str] = []
    while len(templates) < length:
        [voice] = random.choices((label, "either", other), _VOICE_WEIGHTS)
        mood = "good" if random.random() < _share_of_praise(label, rating) else "bad"
        template = random.choice(general[voice][mood] + subject[voice][mood])
        if template not in templates:
            templates.append(template)
    text = " ".join(_sentence(template, slots, random) for template in templates)
    return LabelledReview(review_id=review_id, text=text, rating=rating, language="en", label=label)


def _share_of_praise(label: Label, rating: int) -> float:
    """Paid writers keep to one mood. Customers mix them."""
    shares = (0.0, 0.05, 0.5, 0.95, 1.0) if label == "deceptive" else (0.12, 0.3, 0.5, 0.7, 0.88)
    return shares[rating - 1]


def _sentence(template: str, slots: dict[str, list[str]], random: Random) -> str:
    chosen = _CHOICE.sub(lambda match: random.choice(match[1].split("|")), template)
    filled = _SLOT.sub(lambda match: random.choice(slots[match[1]]), chosen)
    return filled[0].upper() + filled[1:]
