"""What a bundle says about itself."""

from pydantic import BaseModel, Field, JsonValue

from unshill.combiner import Combiner
from unshill.thresholds import Thresholds

FORMAT_VERSION = 1


class TextRecipe(BaseModel):
    """How the text signals are put together."""

    combiner: Combiner
    most_unknown: float = Field(description="The share of unknown words above which the text abstains.")


class Reference(BaseModel):
    """The reviews that set the threshold, for measuring drift."""

    score_edges: list[float] = Field(description="The inner edges of the bins.")
    score_shares: list[float]
    unknown_word_rate: float


class Calibration(BaseModel):
    """How the thresholds were set."""

    false_flag_rate: float
    basis: str = Field(description="The reviews that set them, in words.")
    warnings: list[str]
    calibrated_from: str | None = Field(None, description="The bundle whose thresholds these replace.")


class HeldOut(BaseModel):
    """Figures on training rows, each scored by signals that had not seen it."""

    reviews: int
    deceptive: int
    abstained: int
    auc: float
    average_precision: float
    accuracy: float
    recall: float = Field(description="At the thresholds that training set.")
    false_flag_rate: float
    signal_auc: dict[str, float]


class Probe(BaseModel):
    """A model-written text, and what each signal made of it when the bundle was written."""

    text: str
    signals: dict[str, float]


class Manifest(BaseModel):
    """`name`, `checksums` and `probes` are filled in when the bundle is sealed."""

    format_version: int = FORMAT_VERSION
    name: str = Field("", description="A hash of everything else, the files' checksums included.")
    signals: list[str]
    settings: dict[str, JsonValue]
    training_reviews: int
    held_out: HeldOut
    text: TextRecipe
    thresholds: Thresholds
    calibration: Calibration
    reference: Reference
    probes: list[Probe] = []
    checksums: dict[str, str] = {}
