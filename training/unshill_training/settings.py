"""Everything that decides what training produces."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class TrainingSettings(BaseModel):
    """The default recipe. The same rows and settings give the same bundle."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: int = Field(0, ge=0, lt=2**31)
    false_flag_rate: float = Field(0.01, gt=0, lt=0.5)
    word_vectors: str = Field(
        MINILM, description="A Hugging Face model, a word2vec or GloVe file, or 'none'."
    )
    history_signal: Literal["auto", "on", "off"] = "auto"
    links: tuple[str, ...] = Field((), description="Further id fields that history follows.")
    vocabulary_size: int = Field(30_000, ge=100)
    folds: int = Field(5, ge=2)
    topics: int = Field(15, ge=1)
    sweeps: int = Field(500, ge=1)
    trees: int = Field(100, ge=1)
    epochs: int = Field(4, ge=1)
