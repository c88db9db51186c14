"""The stored measurements of the Papers page, which must work without a corpus."""

from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from ssm_core.files import write_json
from ssm_core.storage.config import ModelConfig

_PATH = Path(__file__).with_suffix(".json")


@dataclass(frozen=True)
class AblationMetrics:
    accuracy: float  # at the model's own threshold
    best_accuracy: float  # at the best threshold for these scores
    auc: float


@dataclass(frozen=True)
class Ablation:
    """One model's dev metrics, complete and with each branch disabled."""

    checksums: dict[str, str]  # of the measured weights
    pair_count: int
    complete: AblationMetrics
    without: dict[str, AblationMetrics]  # by branch


@dataclass(frozen=True)
class SplitStatistics:
    pair_count: int
    match_rate: float
    mean_length: float  # in characters for Chinese, and in tokens for English
    mean_overlap: float  # the Jaccard index of a pair's token sets


@dataclass(frozen=True)
class PaperRecord:
    ablations: dict[str, Ablation]  # by model
    corpora: dict[str, dict[str, SplitStatistics]]  # by corpus and split

    def find_ablation(self, config: ModelConfig) -> Ablation | None:
        """Return the ablation of the weights of `config`, or None if they were not measured."""
        matches = (each for each in self.ablations.values() if each.checksums == config.checksums)
        return next(matches, None)


def read_paper_record() -> PaperRecord:
    return msgspec.json.decode(_PATH.read_bytes(), type=PaperRecord)


def write_paper_record(record: PaperRecord) -> None:
    write_json(_PATH, asdict(record), indent=2)
