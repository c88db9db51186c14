import io

import numpy as np
import pandas as pd
import pytest

from ssm_core import InputError, read_pairs
from ssm_core.analysis import disagreement
from ssm_core.analysis.cases import OUTCOME_NAMES, make_cases
from ssm_core.analysis.error_tokens import rank_error_tokens
from ssm_core.analysis.filters import Filters, select
from ssm_core.analysis.pair_features import compute_pair_features
from ssm_core.analysis.review import export_table, find_rows_by_key
from ssm_core.analysis.slices import weak_slices
from ssm_core.charts.errors import plot_score_against_overlap
from ssm_core.evaluation.scoring import DatasetPredictions
from ssm_core.locales.translator import Translator
from ssm_core.matcher.validation import Rejection, RejectionReason
from ssm_core.storage import notes
from ssm_core.tables.writer import serialise_table
from tests.fakes import FakeScorer

PAIRS = pd.DataFrame(
    [
        ("怎么改密码", "如何修改密码", 1, "app", "5"),
        ("转账100元要多久", "转账200元要多久", 0, "web", "4"),
        ("可以退货吗", "不可以退货吗", 0, "app", "3"),
        ("WiFi连不上", "无线网𠀀用不了", 1, "web", "2"),
        ("<b>$x$</b>发票", "", 0, "", "1"),
        ("几点开门", "几点关门", None, "app", "1"),
        ("<i>几点开门", "运费是多少", 0, "app", "=1+1"),
    ],
    columns=["sentence1", "sentence2", "label", "channel", "score"],
).astype({"label": "Int8"})


def make_predictions(*scores):
    scores = np.array(scores, float)
    refused = np.isnan(scores)
    models, languages = np.where(refused, "", "fake"), np.where(refused, "", "zh")
    rejections = np.array([Rejection(RejectionReason.BLANK) if r else None for r in refused])
    thresholds = np.where(refused, np.nan, 0.5)
    return DatasetPredictions(
        scores,
        scores,
        thresholds,
        models.astype(object),
        languages.astype(object),
        rejections,
        is_seen=np.zeros(len(scores), bool),
    )


@pytest.fixture
def cases(fake_model):
    return make_cases(fake_model, PAIRS, make_predictions(0.9, 0.99, 0.6, 0.1, np.nan, 0.9, 0.2))


def get_dataset_rows(cases, rows):
    return cases.table["row"].to_numpy()[rows].tolist()


def test_errors_are_sorted_by_confidence_and_match_the_confusion_matrix(cases):
    assert get_dataset_rows(cases, select(cases, Filters("errors"))) == [1, 3, 2, 4]
    counts = [len(select(cases, Filters(outcome))) for outcome in OUTCOME_NAMES]
    assert counts == list(cases.metrics.confusion) == [1, 2, 1, 1, 1]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (Filters("correct"), {0, 6}),
        (Filters("refused"), {4}),
        (Filters(score=(0.6, 0.9)), {0, 2}),
        (Filters(overlap=(0.7, 1)), {1, 2}),
        (Filters(length=(7, 7)), {1, 3}),
        (Filters(differences=("number", "negation")), {1, 2}),
        (Filters(search="ＷＩＦＩ 無線"), {3}),
        (Filters(search="$x$"), {4}),
        (Filters(search=".*"), set()),
        (Filters(token="100"), {1}),
        (Filters(token="10"), set()),
        (Filters(conditions=("numbers",)), {1}),
        (Filters(equals={"channel": ("web", "")}), {1, 3, 4}),
        (Filters(contains={"score": "1+"}), {6}),
        (Filters("false_match", score=(0, 0.9), equals={"channel": ("app",)}), {2}),
        (Filters(score=(0, 0), search="密码", token="wifi"), set()),
    ],
)
def test_filters(cases, filters, expected):
    assert set(get_dataset_rows(cases, select(cases, filters))) == expected


def test_unknown_filter_uses_the_model_vocabulary(fake_model, monkeypatch):
    def count_unknown_tokens(self, sentences):
        return np.array([sentence.count("𠀀") for sentence in sentences])

    monkeypatch.setattr(FakeScorer, "count_unknown_tokens", count_unknown_tokens, raising=False)
    monkeypatch.setattr(FakeScorer, "tokenise_sentence", list, raising=False)
    cases = make_cases(fake_model, PAIRS, make_predictions(*[0.5] * 7))
    assert get_dataset_rows(cases, select(cases, Filters(unknown=True))) == [3]
    assert set(get_dataset_rows(cases, select(cases, Filters(unknown=False)))) == {0, 1, 2, 4, 6}


def test_filter_on_missing_column_raises(cases):
    with pytest.raises(InputError, match="no column 'city'"):
        select(cases, Filters(equals={"city": ("x",)}))


@pytest.mark.parametrize(
    ("first", "second", "difference"),
    [
        ("怎么退货?", "怎么退货", "none"),
        ("北京到上海", "上海到北京", "order"),
        ("三天能到吗", "五天能到吗", "number"),
        ("is 10 enough", "is 100 enough", "number"),
        ("why does it start", "why doesn't it start", "negation"),
        ("是会员", "是不是会员", "addition"),
        ("how to open it", "how to close it", "replacement"),
        ("今天天气如何", "运费是多少", "rewording"),
    ],
)
def test_difference_type_is_symmetric(first, second, difference):
    assert set(compute_pair_features([first, second], [second, first])["difference"]) == {
        difference
    }


def test_synthetic_weak_slice_is_found_from_text_features(fake_model):
    rng = np.random.default_rng(0)
    numeric, refund = rng.random((2, 600)) < 0.15
    first = [f"can i {'refund' if r else 'track'} order {n}" for n, r in enumerate(refund)]
    second = [f"{text}0" if n else f"please {text}" for text, n in zip(first, numeric, strict=True)]
    is_error = rng.random(600) < np.where(numeric | refund, 0.7, 0.05)
    pairs = pd.DataFrame({"sentence1": first, "sentence2": second, "label": 0})
    cases = make_cases(fake_model, pairs, make_predictions(*is_error))
    best = weak_slices(cases)[0]
    assert best.title == "differs only in a number"
    assert len(select(cases, Filters("errors", conditions=best.conditions))) == best.errors
    assert weak_slices(cases, label=True) == []
    assert rank_error_tokens(cases)[0] == ("refund", refund.sum(), is_error[refund].sum(), True)


def test_comparison_lists_fixed_and_broken_rows(cases):
    diff = disagreement.compare_predictions(
        cases, make_predictions(0.2, 0.1, 0.8, 0.7, np.nan, 0.5, 0.9)
    )
    assert [get_dataset_rows(cases, rows) for rows in diff[:3]] == [[6, 0], [1, 3], [2, 4]]
    assert diff.p_value == 1


def test_consensus_ranks_the_errors_of_every_model_by_confidence(fake_model):
    rows = [
        ("退货", "退货吗"),
        ("密码", "改密码呀"),
        ("开门", "关窗"),
        ("发票", "发票呢"),
        ("运费", ""),
    ]
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2"]).assign(label=0)
    cases = make_cases("edit-distance", pairs, make_predictions(0.99, 0.9, 0.9, 0.1, 0.95))
    consensus = disagreement.find_consensus(cases, pairs, ["edit-distance", fake_model])
    # The fake model scores row 0 at 0.841 and row 1 at 0.5, gets row 2 right, and rejects row 4.
    assert get_dataset_rows(cases, consensus.rows) == [4, 0, 1]
    assert consensus.confidence == pytest.approx([0.95, 0.9156, 0.7], abs=1e-3)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_export_includes_notes_and_round_trips(cases, suffix):
    note = notes.Note("转账200元要多久", "转账100元要多久", label=True)
    saved_notes = {notes.compute_pair_key(note.first, note.second): note}
    assert get_dataset_rows(cases, find_rows_by_key(cases, saved_notes)) == [1]
    table = export_table(cases, select(cases, Filters(equals={"channel": ("web",)})), saved_notes)
    assert table["corrected label"].tolist() == [1, pd.NA]
    assert table["score"].tolist() == [0.99, 0.1]
    assert table.iloc[:, -1].tolist() == ["4", "2"]  # the file's own `score`
    file = io.BytesIO(serialise_table(table, suffix))
    file.name = f"view{suffix}"
    assert read_pairs(file)["label"].tolist() == [0, 1]


def test_the_scatter_draws_each_scored_pair_with_its_text_escaped(cases):
    chart = plot_score_against_overlap(cases, Translator("en"), None, None)
    hovers = [text for trace in chart.data for text in trace.text]
    assert len(hovers) == 5
    assert "&lt;i&gt;几点开门<br>运费是多少" in hovers


def test_pairs_without_labels_or_scores_raise(fake_model):
    with pytest.raises(InputError, match="no labels"):
        make_cases(fake_model, PAIRS.drop(columns="label"), make_predictions(*[0.5] * 7))
    with pytest.raises(InputError, match=r"No pair could be scored\. .* nothing to compare"):
        make_cases(fake_model, PAIRS, make_predictions(*[np.nan] * 7))
