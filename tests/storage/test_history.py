import math
from dataclasses import asdict

import pytest

from ssm_core.files import write_json
from ssm_core.models.config import LossConfig, NetworkConfig, Schedule
from ssm_core.storage.catalogue import get_runs_directory, list_unfinished_runs
from ssm_core.storage.history import HISTORY_FILE, History, LossPoint
from ssm_core.storage.runs import TrainingJob


def test_history_with_a_nan_loss_is_read(tmp_path):
    write_json(tmp_path / HISTORY_FILE, asdict(History(2, losses=[LossPoint(0.5, 3, math.nan)])))
    (point,) = History.read_from(tmp_path).losses
    assert (point.epoch, math.isnan(point.loss)) == (0.5, True)


@pytest.mark.parametrize(("planned_epochs", "expected"), [(2, ["run (in progress)"]), ("2", [])])
def test_run_with_an_invalid_history_is_not_listed(planned_epochs, expected):
    write_json(get_runs_directory() / "run" / HISTORY_FILE, {"planned_epochs": planned_epochs})
    assert list(list_unfinished_runs()) == expected


def test_training_job_round_trips(tmp_path):
    network = NetworkConfig("dff", ["char"], 8, 0.1)
    job = TrainingJob(network, LossConfig(), Schedule(2, 0.001), "data", "commit")
    job.write_to(tmp_path)
    assert TrainingJob.read_from(tmp_path) == job
