"""The files of a run directory, which fitting reads and writes without any text library."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from ssm_core.files import write_json
from ssm_core.models.config import LossConfig, NetworkConfig, Schedule

JOB_FILE = "job.json"
STATE_FILE = "state.safetensors"
ARRAYS_FILE = "arrays.safetensors"
ROWS_FILE = "rows.json"
FITTED_FILE = "fitted.safetensors"


@dataclass(frozen=True)
class TrainingJob:
    network: NetworkConfig
    loss: LossConfig
    schedule: Schedule
    data: str  # the name of the prepared directory, shared by runs with the same input
    commit: str

    def compute_key(self) -> str:
        """Return a key that is equal for two jobs only if one can resume the other."""
        fields = json.dumps(asdict(self) | {"commit": ""})
        return hashlib.sha256(fields.encode()).hexdigest()[:6]

    def get_prepared_directory(self, run: Path) -> Path:
        return run.parent / ".prepared" / self.data

    def write_to(self, run: Path) -> None:
        write_json(run / JOB_FILE, asdict(self), indent=2)

    @classmethod
    def read_from(cls, run: Path) -> TrainingJob:
        return msgspec.json.decode((run / JOB_FILE).read_bytes(), type=cls)
