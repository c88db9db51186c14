"""Network, loss and schedule configurations, importable without torch."""

from dataclasses import dataclass, field

ATTENTION_PREFIX = "attention."  # followed by a unit, it names a network's attention output


def get_embedding_key(unit: str) -> str:
    """Return the state dict key of the embedding matrix of `unit`."""
    return f"embeddings.{unit}.weight"


@dataclass(frozen=True)
class NetworkConfig:
    architecture: str
    units: list[str]  # tokenisations; explanations show the first
    width: int  # hidden size
    dropout: float
    frozen: list[str] = field(default_factory=list)  # units that only an `EmbeddingStage` trains
    zipf: bool = False  # scale embeddings by log frequency rank
    embedding_dropout: float = 0.0  # one mask for each distinct token id of a batch

    @property
    def is_siamese(self) -> bool:
        """Whether a pair's logit depends only on the encoding of each sentence alone."""
        return self.architecture != "align"

    @property
    def branches(self) -> tuple[str, ...]:
        """The encodings that DFF or MGFSN concatenates into a sentence's vector."""
        return {"dff": ("lstm", "dense"), "mgfsn": tuple(self.units)}.get(self.architecture, ())

    @property
    def unit_groups(self) -> list[list[str]]:
        """The units that describe the same tokens. A group is named after its first unit."""
        return [[unit] for unit in self.units] if self.is_siamese else [self.units]


@dataclass(frozen=True)
class LossConfig:
    """One of DFF's five losses, with the paper's LCQMC values as defaults."""

    name: str = "c"
    k: float = 0.1
    r: float = 2.0
    m: float = 0.7
    p: float = 0.35
    q: float = 0.35


@dataclass(frozen=True)
class EmbeddingStage:
    """The final epochs of a run. They unfreeze the embeddings, with a new warm-up and decay."""

    epoch_fraction: float  # of the run's epochs, rounded down
    rate_scale: float  # multiplies the peak learning rate
    embedding_dropout: float  # replaces the network's


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    batch_size: int = 512
    anneal: bool = True  # warm up, then decay to zero; if false, reduce the rate on a plateau
    patience: int = 10  # epochs without improvement before stopping; half as many reduce the rate
    table_rate: float = 1.0  # learning rate multiplier for embeddings
    weight_decay: float = 0.0
    muon: bool = False  # optimise hidden matrices with Muon instead of AdamW
    seed: int = 1
    whole_epochs: float | None = None  # final epochs that train DFF's LSTMs; None means all
    embedding_stage: EmbeddingStage | None = None
    base_fraction: float = 0.0  # of the base model's weights, in the average that is saved

    @property
    def frozen_epochs(self) -> int:
        """The number of epochs before `embedding_stage`."""
        fraction = self.embedding_stage.epoch_fraction if self.embedding_stage else 0
        return self.epochs - int(self.epochs * fraction)

    @property
    def light_epochs(self) -> float:
        return 0 if self.whole_epochs is None else max(self.epochs - self.whole_epochs, 0)
