"""A saved threshold applies in every interface, and moves no recorded figure."""

import json
import pickle
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.analysis.scored_files import score_table
from ssm_core.data.bundled import read_challenge_set
from ssm_core.evaluation.results import load_results
from ssm_core.evaluation.scoring import read_recorded_predictions
from ssm_core.matcher import registry
from ssm_core.storage.catalogue import get_shipped_directory
from ssm_core.storage.operating_points import OperatingPoint, ThresholdTarget
from tests import fakes

# The fake scores are 0.16, 0.5 and 0.84.
SIDES = ["退货", "退货", "退货"], ["退款", "退", "退货吗"]


def test_saved_threshold_applies_until_it_is_reset(fake_model, ssm):
    fingerprint = registry.get_model_fingerprint(fake_model)
    assert ssm("models", "set-threshold", fake_model, 0.905)[0] == 0
    matcher = Matcher.load(fake_model)
    assert not matcher.predict(*SIDES).any()
    assert matcher.threshold == matcher.explain("退货", "退").threshold == 0.905
    assert registry.get_model_fingerprint(fake_model) != fingerprint
    note = "The threshold 0.905 is a saved choice; the model's own is 0.50."
    output = ssm("score", "退货", "退货吗", "--model", fake_model)[1]
    assert output == f"no match: score 0.841, threshold 0.905 (fake)\n{note}\n"
    assert f"fake: {note}" in ssm("models")[1]
    row = next(row for row in json.loads(ssm("models", "--json")[1]) if row["name"] == fake_model)
    assert (row["threshold"], row["default_threshold"]) == (0.905, 0.5)
    assert ssm("models", "set-threshold", fake_model, "--reset")[0] == 0
    assert Matcher.load(fake_model).predict(*SIDES).tolist() == [False, True, True]
    assert registry.get_model_fingerprint(fake_model) == fingerprint


def test_review_band_marks_pairs_and_an_argument_overrides_it(fake_model, ssm):
    assert Matcher.load(fake_model).judge(*SIDES).needs_review is None
    ssm("models", "set-threshold", fake_model, 0.8, "--review-band", 0.5, 0.8)
    assert Matcher.load(fake_model).judge(*SIDES).needs_review.tolist() == [False, True, False]
    assert "no match, needs review" in ssm("score", "退货", "退", "--model", fake_model)[1]
    table = pd.DataFrame({"sentence1": SIDES[0], "sentence2": SIDES[1], "review": "mine"})
    scored = score_table(table, Matcher.load(fake_model))
    assert (scored["review"].tolist(), scored["review_2"][0]) == ([0, 1, 0], "mine")
    predictions = Matcher.load(fake_model, threshold=0.1).judge(*SIDES)
    assert predictions.matches.all()
    assert predictions.needs_review is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([80], "above 0 and at most 1, got 80"),
        (["nan"], "got nan"),
        ([0.5, "--review-band", 0.6, 0.9], "includes the threshold 0.5, got 0.6 to 0.9"),
        ([], "either VALUE"),
        ([0.5, "--reset"], "either VALUE"),
    ],
)
def test_invalid_operating_point_is_not_saved(fake_model, ssm, home, arguments, message):
    status, _, error = ssm("models", "set-threshold", fake_model, *arguments)
    assert (status, home.exists()) == (2, False)
    assert message in error


def test_target_and_a_changed_model_are_reported(fake_model, ssm, monkeypatch):
    target = ThresholdTarget("precision", 0.95, "tickets", 0.2)
    registry.save_operating_point(fake_model, OperatingPoint(0.9, target=target))
    assert "on tickets for a precision of at least 95.0%" in ssm("models")[1]
    assert "has changed" not in ssm("models")[1]
    monkeypatch.setattr(fakes, "INFO", replace(fakes.INFO, fingerprint="2"))
    assert "The model has changed since it was saved" in ssm("models")[1]


def test_damaged_file_stops_only_its_model_and_can_be_reset(fake_model, ssm, home):
    ssm("models", "set-threshold", fake_model, 0.9)
    (home / "operating_points" / "fake.json").write_text('{"format": 1, "threshold": 7}')
    with pytest.raises(InputError, match=r"damaged.*--reset"):
        Matcher.load(fake_model)
    models, errors = registry.list_models()
    assert (fake_model in models, "mgfsn" in models, len(errors)) == (False, True, 1)
    ssm("models", "set-threshold", fake_model, "--reset")
    assert Matcher.load(fake_model).threshold == 0.5


def test_read_only_mode_neither_reads_nor_saves_one(fake_model, ssm, monkeypatch):
    ssm("models", "set-threshold", fake_model, 0.9)
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    assert Matcher.load(fake_model).threshold == 0.5
    assert "read-only" in ssm("models", "set-threshold", fake_model, 0.7)[2]


def test_worker_keeps_the_threshold_of_the_pickled_matcher(fake_model, ssm):
    ssm("models", "set-threshold", fake_model, 0.9)
    payloads = pickle.dumps([Matcher.load(fake_model), Matcher.load(threshold=0.7)])
    ssm("models", "set-threshold", fake_model, "--reset")
    assert [matcher.threshold for matcher in pickle.loads(payloads)] == [0.9, 0.7]


def test_checkpoints_of_one_name_have_separate_thresholds(ssm, tmp_path):
    (copy := tmp_path / "align-zh").mkdir()
    shutil.copy(get_shipped_directory() / "align-zh" / "config.json", copy)
    ssm("models", "set-threshold", "auto", 0.99)
    assert registry.resolve_model(copy)["zh"].operating_point is None
    ssm("models", "set-threshold", copy, 0.11)
    assert registry.resolve_model(copy)["zh"].threshold == 0.11
    assert Matcher.load().threshold == 0.99


@pytest.mark.slow
def test_recorded_figures_do_not_move(ssm):
    ssm("models", "set-threshold", "mgfsn", 0.99)
    result = load_results()[0]["mgfsn"]
    assert result.test_metrics.accuracy == pytest.approx(result.entry.config.accuracy["test"])
    assert set(read_recorded_predictions("mgfsn", read_challenge_set("zh")).thresholds) == {0.99}


@pytest.mark.slow
def test_score_card_shows_the_saved_threshold(fake_model, open_page):
    registry.save_operating_point(fake_model, OperatingPoint(0.9, (0.8, 0.9)))
    app = open_page("score", {"compare": [fake_model]}, a="退货", b="退货吗")
    cards = "".join(element.proto.body for element in app.get("html"))
    assert "The threshold 0.90 is a saved choice; the model's own is 0.50." in cards
    assert "go to a person. <b>Needs review" in cards
    assert "? Unsure" in cards


@pytest.mark.slow
def test_report_and_errors_page_state_the_saved_threshold(fake_model, ssm, tmp_path, open_page):
    ssm("models", "set-threshold", fake_model, 0.9)
    path, note = tmp_path / "report.html", "The threshold 0.90 is a saved choice"
    assert ssm("report", "--data", "challenge:zh", "--model", fake_model, "--out", path)[0] == 0
    assert note in path.read_text("utf-8")
    assert "This is the model" not in path.read_text("utf-8")
    app = open_page("errors", data="challenge:zh", model=fake_model)
    assert "is a saved choice" in app.info[0].value
