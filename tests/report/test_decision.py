"""The report on a user's pairs, which recommends whether to switch."""

from types import SimpleNamespace

import pandas as pd
import pytest

from ssm_core import InputError
from ssm_core.evaluation.scoring import evaluate_model
from ssm_core.report import decision_data
from ssm_core.report.build import build_report, collect_pair_report_data
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import Dataset
from ssm_core.report.write import write_report
from tests.rendered_reports import extract_text

pytestmark = pytest.mark.usefixtures("fake_model")


def make_pairs(count):
    """Make pairs on which the fake model is always right, and `weak` no better than chance."""
    rows = [
        (
            f"怎么查订单{n}",
            f"怎么查订单{n}呢" if n % 2 else f"猫吃什么好{n}",
            n % 2,
            n // 2 % 2 * 50,
        )
        for n in range(count)
    ]
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label", "weak"])
    return pairs.assign(strong=10 + 80 * pairs["label"])


def make_report(pairs, *sections, **option_values):
    options = ReportOptions(("fake",), sections=sections or None, **option_values)
    data = collect_pair_report_data(Dataset("mine", pairs, True), {}, options)
    return data, build_report(data, options)


@pytest.mark.parametrize(
    ("count", "current", "expected"),
    [
        (200, "weak", "Switch to Fake scorer"),
        (600, "strong", "Keep the current system: no candidate"),
        (200, "strong:95", "Keep the current system and change its threshold"),
        (8, "weak", "Too few pairs to tell"),
        (1, "weak:10", "Too few pairs to tell"),
        (600, "", "Keyword matching is enough"),
        (600, "word-overlap", "Keep the current system: no candidate"),
    ],
)
def test_the_recommendation_follows_the_figures(count, current, expected):
    _, report = make_report(make_pairs(count), "decision", current=current)
    assert report.sections[0].finding.startswith(expected)


def test_every_threshold_is_cross_validated_unless_the_user_set_it():
    pairs = make_pairs(60)
    for options, expected in (
        ({}, ["column:weak"]),
        ({"threshold": 0.9}, ["fake", "column:weak"]),
        ({"cross_validate": True}, []),
        ({"cross_validate": False}, ["fake", "column:weak", "tfidf-cosine", "word-overlap"]),
    ):
        data, _ = make_report(pairs, "comparison", current="weak:25", **options)
        assert [e.name for e in data.evaluations if e.scores.selected_threshold is None] == expected
    baseline = make_report(pairs, "comparison")[0].evaluations[1]
    assert baseline.metrics == evaluate_model(baseline.name, pairs, cross_validate=True).metrics


def test_rows_without_a_current_score_are_no_evidence_for_a_switch():
    pairs = make_pairs(200)
    pairs["strong"] = pairs["strong"].where(pairs.index < 100)
    data, report = make_report(pairs, "decision", current="strong")
    assert data.decision.gains["fake"].value == 0
    assert "count as ties in the test: 100." in " ".join(report.sections[0].points)


def test_counts_follow_the_match_rate_and_the_volume():
    options = {"current": "weak:25", "match_rate": 0.1, "volume": 50_000}
    _, report = make_report(make_pairs(200), "automation", "outcomes", "cost", **options)
    automation, outcomes, cost = report.sections
    assert "Fake scorer automates 100% of pairs" in automation.finding
    assert [series.values for series in outcomes.exhibits[0].series] == [(22_500, 2_500), (0, 0)]
    column, model, *_ = cost.exhibits[0].rows
    assert column[:5] == ["weak (current)", *["Unknown"] * 4]
    assert 0 < model[1] <= model[2]
    assert model[-1] == 0


def test_a_trained_model_is_compared_with_its_base_on_the_same_pairs(monkeypatch):
    result = SimpleNamespace(
        base="edit-distance",
        recipe="",
        parts=SimpleNamespace(train=500),
        format_forgetting=lambda language: "",
    )
    monkeypatch.setattr(decision_data, "_read_training_result", {"fake": result}.get)
    pairs = make_pairs(100)
    pairs.loc[1::2, "sentence2"] = pairs["sentence1"].str[::-1]  # misleads only the edit distance
    [section] = make_report(pairs, "finetuning")[1].sections
    before, after = (series.values[0] for series in section.exhibits[0].series)
    assert before == evaluate_model("edit-distance", pairs, cross_validate=True).metrics.accuracy
    assert section.finding.startswith("Fine-tuning on 500 pairs")
    assert f"to {after:.1%}" in section.finding


@pytest.mark.slow
def test_every_format_has_the_decision_and_no_benchmark_slide():
    _, report = make_report(make_pairs(200), current="weak")
    for suffix in ".pptx", ".html", ".xlsx":
        text = extract_text(report, suffix)
        assert report.sections[0].finding in text
        assert report.sections[0].headlines[0].value in text
        assert "BERT" not in text
        assert "challenge set" not in text


def test_write_report_returns_the_recommendation(tmp_path):
    path, options = tmp_path / "report.xlsx", {"models": ["fake"], "sections": ["decision"]}
    finding = write_report(path, make_pairs(200), score_columns=["weak"], **options)
    assert finding == pd.read_excel(path, engine="calamine")["Finding"][1]
    assert finding.startswith("Switch to")
    with pytest.raises(InputError, match="current is for your own data"):
        write_report(path, "challenge:zh", current="fake")
