import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from ssm_core import InputError, Matcher, read_pairs
from ssm_core.analysis.cases import make_cases
from ssm_core.analysis.disagreement import compare_predictions, find_consensus
from ssm_core.analysis.review import export_table
from ssm_core.data.score_columns import (
    ScoreColumn,
    get_score_columns,
    name_score_columns,
    parse_score_column,
    parse_scores,
)
from ssm_core.evaluation.scoring import evaluate_model, score_dataset
from ssm_core.storage import datasets

ROW_COUNT = 120
_random = np.random.default_rng(0)
LABELS = _random.random(ROW_COUNT) < 0.35
SIMILARITIES = (40 + 25 * LABELS + _random.normal(0, 15, ROW_COUNT)).round(2)
TABLE = pd.DataFrame(
    {
        "sentence1": [f"怎么查{index}号订单" for index in range(ROW_COUNT)],
        "sentence2": [f"{index}号订单在哪里" for index in range(ROW_COUNT)],
        "label": LABELS.astype(int),
        "prod": SIMILARITIES,
        "distance": (200 - SIMILARITIES).round(2),
        "match": (SIMILARITIES >= 50).astype(int),
        "vip": np.arange(ROW_COUNT) % 2,
    }
)


@pytest.fixture
def path(tmp_path):
    TABLE.to_csv(tmp_path / "pairs.csv", index=False)
    return tmp_path / "pairs.csv"


@pytest.mark.parametrize(
    ("column", "scores"),
    [("prod:50", SIMILARITIES), ("distance:150", SIMILARITIES), ("match", SIMILARITIES >= 50)],
)
def test_metrics_equal_scikit_learn(ssm, path, column, scores):
    options = () if column == "match" else ("--label", "label")
    status, output, _ = ssm("evaluate", path, "--score-column", column, "--json", *options)
    record, predicted = json.loads(output), SIMILARITIES >= 50
    assert (status, record["model"], record["n"]) == (0, column.split(":")[0], ROW_COUNT)
    for name in "accuracy", "precision", "recall", "f1":
        expected = getattr(reference, f"{name}_score")(LABELS, predicted)
        assert record[name] == pytest.approx(expected, abs=1e-12)
    assert record["auc"] == pytest.approx(reference.roc_auc_score(LABELS, scores), abs=1e-12)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,85", "1,234", "-2", ""], [0.85, 1.234, -2, np.nan]),
        (["1,234", "12,000.5", "987", "a,b"], [1234, 12000.5, 987, np.nan]),
        (["1.234,5", "1 234,5", "１２"], [1234.5, 1234.5, 12]),
        (["85.3%", "7,5 %", "50％", "1e-3", "inf"], [0.853, 0.075, 0.5, 0.001, np.nan]),
        (["TRUE", "no", "是", "1", "n/a"], [1, 0, 1, 1, np.nan]),
        (["1", "0", "failed"], [1, 0, np.nan]),
        (["0.4", "no", "no", "no"], [0.4, np.nan, np.nan, np.nan]),
    ],
)
def test_cells_are_read_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(parse_scores(pd.Series(cells)), expected)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.text())
def test_any_number_survives_beside_any_text(numbers, text):
    cells = pd.Series([*map(repr, numbers), text.encode(errors="replace").decode()])
    assert parse_scores(cells)[:-1].tolist() == numbers


def test_a_column_name_may_contain_the_separator():
    assert parse_score_column("a:1", ["a", "a:1"]) == ScoreColumn("a:1")
    assert parse_score_column("a:1:80%:lower", ["a:1"]) == ScoreColumn("a:1", 0.8, "lower")


def test_a_threshold_beside_percentages_is_a_percentage():
    pairs = TABLE.assign(prod=[f"{value}%" for value in SIMILARITIES.clip(0, 100)])
    assert evaluate_model("column:prod", name_score_columns(pairs, ["prod:50"])).threshold == 0.5


def test_a_cell_with_no_number_counts_as_wrong():
    pairs = TABLE.assign(prod=["", "timeout", *map(str, LABELS[2:] * 7 + 1)])
    scores = evaluate_model("column:prod", pairs)
    assert (scores.metrics.n, scores.metrics.refused) == (ROW_COUNT, 2)
    assert scores.is_correct.tolist() == [False, False] + [True] * (ROW_COUNT - 2)


def test_scale_and_direction_do_not_change_cross_validated_metrics():
    similarity, distance = (
        evaluate_model(f"column:{name}", TABLE) for name in ("prod", "distance")
    )
    assert distance.metrics.auc == similarity.metrics.auc
    assert distance.metrics.accuracy == pytest.approx(similarity.metrics.accuracy, abs=0.02)
    assert distance.threshold == pytest.approx(200 - similarity.threshold, abs=2)
    forced = evaluate_model("column:distance", name_score_columns(TABLE, ["distance:higher"]))
    assert forced.metrics.auc == pytest.approx(1 - similarity.metrics.auc)


@pytest.mark.parametrize(
    ("column", "message"),
    [("missing", "no column 'missing'"), ("label", "also set as"), ("sentence1", "also set as")],
)
def test_an_unusable_column_is_refused(ssm, path, column, message):
    options = "--first", "sentence1", "--label", "label"
    status, _, error = ssm("evaluate", path, "--score-column", column, *options)
    assert status == 2
    assert message in error


def test_a_column_of_text_is_refused():
    with pytest.raises(InputError, match="'note' has no numbers"):
        evaluate_model("column:note", TABLE.assign(note="请核对"))


def test_named_columns_stay_with_a_saved_data_set(path):
    datasets.save_dataset("old", read_pairs(path, label="label"))
    assert get_score_columns(datasets.load_dataset("old")) == {}
    datasets.save_score_columns("old", ["PROD:50", "match"])
    datasets.add_pair("old", "你好", "您好", True)
    datasets.rename_dataset("old", "new")
    pairs = datasets.load_dataset("new")
    assert [*get_score_columns(pairs).values()] == [ScoreColumn("prod", 50), ScoreColumn("match")]
    assert evaluate_model("column:prod", pairs).metrics.refused == 1


def test_a_score_column_is_no_slice_even_if_it_is_not_named(path, fake_model):
    pairs = read_pairs(path, label="label").rename(columns={"match": "legacy"})

    def list_sliced_columns(pairs):
        conditions = make_cases(fake_model, pairs, score_dataset(fake_model, pairs)).conditions
        return {key.split("=")[0] for key in conditions if "=" in key}

    assert list_sliced_columns(pairs) == {"vip"}
    assert list_sliced_columns(name_score_columns(pairs, ["vip"])) == set()


def test_errors_of_a_distance_are_shown_in_its_units(path, fake_model):
    pairs = read_pairs(path, score_columns=["distance:150", "match"])
    cases = make_cases("column:distance", pairs, score_dataset("column:distance", pairs))
    is_wrong = (SIMILARITIES >= 50) != LABELS
    assert set(cases.table["row"][cases.is_error]) == set(np.flatnonzero(is_wrong))
    diff = compare_predictions(
        cases, Matcher.load(fake_model).judge(pairs.sentence1, pairs.sentence2)
    )
    assert len(diff.broken) + len(diff.both_wrong) == is_wrong.sum()
    assert sorted(find_consensus(cases, pairs, [fake_model]).rows) == sorted(diff.both_wrong)
    exported = export_table(cases, np.arange(ROW_COUNT), {}).sort_values("row")
    assert exported["score"].tolist() == TABLE["distance"].tolist()
    assert set(exported["threshold"]) == {150}


@pytest.mark.slow
def test_evaluate_compares_models_columns_and_baselines(ssm, path, fake_model):
    arguments = "evaluate", path, "--model", fake_model, "--score-column", "match"
    assert [each["model"] for each in json.loads(ssm(*arguments, "--json")[1])] == ["fake", "match"]
    table = ssm(*arguments)[1].partition("Against column:match")[2]
    names = [line.split()[0] for line in table.strip().splitlines()[1:]]
    assert names == ["fake", "column:match", "tfidf-cosine", "word-overlap"]


@pytest.mark.slow
@pytest.mark.parametrize(("primary", "language"), [("fake", "en"), ("column:distance", "zh")])
def test_a_report_has_the_column_and_the_baselines(ssm, path, fake_model, primary, language):
    output_path = path.with_suffix(".xlsx")
    options = "--model", primary, "--score-column", "distance:150", "--language", language
    status, _, error = ssm(
        "report", "--data", path, "--label", "label", "--out", output_path, *options
    )
    assert status == 0, error
    findings, metrics, *_ = pd.read_excel(output_path, None, engine="calamine").values()
    [column] = [row for row in metrics.to_numpy() if row[0].startswith("distance")]
    baseline = metrics.to_numpy()[-2]
    assert column[4:6].tolist() == [150, pytest.approx(np.mean((SIMILARITIES >= 50) == LABELS))]
    assert baseline[0].startswith("TF-IDF")
    expected = {"en": "distance (column) counts a value of 150.00 or less", "zh": "不高于 150.00"}[
        language
    ]
    assert expected in " ".join(findings.iloc[:, 2].dropna())
