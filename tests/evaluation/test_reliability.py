from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from ssm_core.evaluation.reliability import (
    find_disagreement_record,
    find_unsure_band,
    measure_unsure_band,
)
from ssm_core.matcher.protocol import describe_checkpoint
from ssm_core.storage.catalogue import CheckpointEntry
from ssm_core.storage.config import ModelConfig
from ssm_core.storage.operating_points import OperatingPoint
from ssm_core.storage.record import LabelledLogits, save_record
from tests import fakes

# A verdict is right 95% of the time at the extremes, and 60% from 0.4 to 0.6.
SCORES = np.r_[np.linspace(0.01, 0.3, 400), np.linspace(0.4, 0.6, 200), np.linspace(0.7, 0.99, 400)]
INDICES = np.arange(1000)
LABELS = (SCORES > 0.5) ^ np.where(
    abs(SCORES - 0.5) < 0.15, INDICES % 5 % 2 == 1, INDICES % 20 == 9
)


@pytest.fixture
def make_info(tmp_path):
    def write_model(name, scores=SCORES, digest="dev"):
        config = ModelConfig(name, "", "lcqmc", "zh", digests={"dev": digest})
        (directory := tmp_path / name).mkdir()
        save_record(directory, {"dev": LabelledLogits(logit(scores), LABELS)})
        entry = CheckpointEntry(name, directory, config)
        return replace(describe_checkpoint(name, config), checkpoint=entry)

    return write_model


def test_the_band_holds_the_scores_that_are_often_wrong(make_info):
    assert find_unsure_band(make_info("model")) == pytest.approx((0.4, 0.6, 0.6), abs=0.02)


def test_there_is_no_band_without_errors_or_enough_pairs_or_a_record(make_info):
    assert measure_unsure_band(SCORES, SCORES > 0.5, 0.5) is None
    assert measure_unsure_band(SCORES[::7], LABELS[::7], 0.5) is None
    assert find_unsure_band(fakes.INFO) is None
    info = make_info("damaged")
    (info.checkpoint.directory / "evaluation.safetensors").write_text("damaged")
    assert find_unsure_band(info) is None


def test_a_saved_operating_point_takes_precedence(make_info):
    info = make_info("model")
    with_band = replace(info, operating_point=OperatingPoint(0.9, (0.8, 0.95)))
    assert find_unsure_band(with_band) == (0.8, 0.95, None)
    assert find_unsure_band(replace(info, operating_point=OperatingPoint(0.9))) is None


def test_a_disagreement_counts_the_dev_pairs_with_the_same_verdicts(make_info):
    accurate, lenient = make_info("accurate"), make_info("lenient", np.maximum(SCORES, 0.6))
    other_split = make_info("other", 1 - SCORES, digest="other")
    record = find_disagreement_record(
        [(accurate, False), (lenient, True), (other_split, False), (fakes.INFO, True)]
    )
    assert record == (["lenient"], ["accurate"], 60, 440)
    assert record.is_significant
    assert find_disagreement_record([(accurate, True), (lenient, True)]) is None
    assert find_disagreement_record([(accurate, True), (other_split, False)]) is None
