"""What a bundle says about itself."""

from pydantic import BaseModel, Field, JsonValue

from unshill.combiner import Combiner
from unshill.thresholds import Thresholds

FORMAT_VERSION = 1


class TextRecipe(BaseModel):
    """How the text signals are put together."""

    combiner: Combiner
    most_unknown: float = Field(description="The share of unknown words above which the text abstains.")


class Handicaps(BaseModel):
    """What is taken off the log-odds where history knows less than usual, so that false flags do not rise."""

    stages: list[float | None] = Field(
        [], description="For each size of a young history. Null where it was not measured: history is silent."
    )
    gaps: dict[str, float] = Field({}, description="For each thing that a review can lack.")
    silent: float = Field(0, description="Where the text alone is left to judge.")


class HistoryTrees(BaseModel):
    """What was learnt about history from labels."""

    typical: dict[str, float | None] = Field(description="The trees' inputs, with truthful reviews' medians.")
    combiner: Combiner = Field(description="Of `history`, and of `text` if the bundle reads it.")
    handicaps: Handicaps = Handicaps()


class HistoryRecipe(BaseModel):
    """How the history signal judges. A starter bundle has rules and no trees."""

    links: list[str]
    rules: dict[str, float] = Field(description="For features of copies and bursts, the least that flags.")
    rushed_hours: float = Field(description="A site busier than this is replaying a backlog with new dates.")
    typical_text: float = Field(0, description="Text with higher log-odds than this is a reason for a flag.")
    trees: HistoryTrees | None = None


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
    held_out: HeldOut | None = Field(description="Null in a starter bundle, which had no labels.")
    text: TextRecipe | None
    history: HistoryRecipe | None = None
    thresholds: Thresholds
    calibration: Calibration
    reference: Reference
    probes: list[Probe] = []
    checksums: dict[str, str] = {}

    @property
    def is_starter(self) -> bool:
        return self.held_out is None
