"""The stored benchmark results of the shipped models."""

from dataclasses import asdict, dataclass, field

import msgspec

from ssm_core.files import write_json
from ssm_core.storage.catalogue import get_shipped_directory
from ssm_core.storage.config import translate_checkpoint_errors

_RESULTS_FILE = "speed.json"


@dataclass(frozen=True)
class PretrainedBenchmark:
    """A pretrained model, measured in the same benchmark."""

    title: str
    pairs_per_second: float
    lcqmc_accuracy: float | None = None  # on test, at a dev threshold; none if it is untrained


@dataclass(frozen=True)
class FinetuningBenchmark:
    """A model's accuracy on BQ dev before and after fine-tuning on BQ train."""

    model: str
    pairs: int
    before: float
    after: float
    seconds: float


@dataclass(frozen=True)
class BenchmarkResults:
    machine: str = ""
    pairs_per_second: dict[str, float] = field(default_factory=dict)  # by model, from raw text
    peers: list[PretrainedBenchmark] = field(default_factory=list)
    bq_dev_auc: dict[str, float] = field(default_factory=dict)  # by model or peer title
    fine_tuning: FinetuningBenchmark | None = None


def read_benchmark_results() -> BenchmarkResults:
    path = get_shipped_directory() / _RESULTS_FILE
    if not path.exists():
        return BenchmarkResults()
    with translate_checkpoint_errors(path.parent):
        return msgspec.json.decode(path.read_bytes(), type=BenchmarkResults)


def write_benchmark_results(results: BenchmarkResults) -> None:
    write_json(get_shipped_directory() / _RESULTS_FILE, asdict(results), indent=2)
