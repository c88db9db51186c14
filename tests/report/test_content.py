"""The content of a report, independent of file format."""

import numpy as np
import pandas as pd
import pytest

from ssm_core import InputError
from ssm_core.analysis.cases import load_cases
from ssm_core.data.bundled import read_challenge_set
from ssm_core.locales.translator import format_count_per_hundred, read_messages
from ssm_core.report.build import build_report, collect_pair_report_data
from ssm_core.report.content import Chart, Example
from ssm_core.report.formats import REPORT_FORMATS
from ssm_core.report.options import LANGUAGES, ReportOptions
from ssm_core.report.report_data import Dataset, load_report_dataset
from ssm_core.storage import notes
from tests import fakes
from tests.rendered_reports import extract_text

pytestmark = pytest.mark.usefixtures("fake_model")


def make_report(dataset, results, **option_values):
    """Build a report on a named data set with MGFSN, or on a table with the fake model."""
    if isinstance(dataset, str):
        dataset, model = load_report_dataset(dataset), "mgfsn"
    else:
        dataset, model = Dataset("mine", dataset, is_user_data=True), fakes.INFO.name
    options = ReportOptions(**{"models": (model,)} | option_values)
    data = collect_pair_report_data(dataset, results, options)
    return build_report(data, options)


@pytest.mark.slow
def test_every_condition_and_kind_has_a_chinese_name():
    conditions = [key for key in load_cases("challenge:zh", "mgfsn").conditions if "=" not in key]
    expected = {f"pair_conditions.{key}" for key in conditions}
    expected |= {f"kinds.{kind}" for kind in read_challenge_set("zh")["kind"]}
    assert expected <= set(read_messages("zh"))


def test_nearly_all_is_never_rounded_to_all():
    assert [*map(format_count_per_hundred, [0, 0.001, 0.834, 0.9996, 1])] == [
        "0",
        "0.1",
        "83",
        "99.9",
        "100",
    ]


def test_outcomes_follow_the_threshold_and_match_rate(results):
    def get_counts(**option_values):
        report = make_report("lcqmc:test", results, sections=("outcomes",), **option_values)
        return report.sections[0].exhibits[0].series[0].values

    tp, _, fp, fn = get_counts(match_rate=0.1)
    assert tp + fn == pytest.approx(100, abs=1)
    _, _, strict_fp, strict_fn = get_counts(match_rate=0.1, threshold=0.9)
    assert strict_fp < fp
    assert strict_fn > fn


def test_published_figures_are_marked_wherever_they_appear(results):
    bert, paper = make_report("lcqmc:test", results, sections=("published", "paper")).sections
    chart, table = bert.exhibits
    assert [series.is_published for series in chart.series] == [False, True]
    assert chart.series[1].values == pytest.approx([0.894, 0.869])
    for index, row in enumerate(table.rows):
        assert table.is_published(index, 2) == (row[1] == "As published") == (index > 0)
    ours, theirs = paper.exhibits[0].series
    assert (ours.values[0], ours.is_published) == (
        results["mgfsn"].uncalibrated_metrics.accuracy,
        False,
    )
    assert (theirs.values[0], theirs.is_published) == (pytest.approx(0.8441), True)


@pytest.mark.parametrize("language", LANGUAGES)
def test_published_figures_are_compared_with_ours_at_half(results, language):
    sections = make_report(
        "lcqmc:test", results, sections=("published", "paper"), language=language
    ).sections
    record = results["mgfsn"].record
    expected = [
        np.where(labels, logits >= 0, logits < 0).mean()  # a NaN logit counts as wrong
        for logits, labels in (record["dev"], record["test"])
    ]
    chart, table = sections[0].exhibits
    assert chart.series[0].values == pytest.approx(expected)
    assert table.rows[0][2:] == pytest.approx(expected)
    for section in sections:
        assert "0.5" in section.finding
        assert "0.5" in section.exhibits[0].series[0].name


@pytest.mark.slow
def test_own_data_comes_first_and_notes_on_other_data_stay_out(pairs, results):
    notes.write_note("别家客户的问题", "不该出现", "private")
    notes.write_note(pairs.sentence1[0], pairs.sentence2[0], "on this data")
    report = make_report(pairs, results)
    assert "“mine”" in report.sections[0].source
    assert "private" not in repr(report)
    assert [row[4] for row in report.sheets[-1].rows] == ["on this data"]


@pytest.mark.slow
@pytest.mark.parametrize("dataset", ["lcqmc:test", "challenge:zh", "own"])
def test_pins_of_other_data_are_in_no_format(pairs, results, dataset):
    notes.write_note("别家客户的问题", "不该出现", "confidential")
    notes.set_pinned("别家客户的问题", "不该出现")
    report = make_report(pairs if dataset == "own" else dataset, results, sections=("examples",))
    for text in (extract_text(report, suffix) for suffix in REPORT_FORMATS):
        assert "confidential" not in text
        assert "别家客户" not in text


@pytest.mark.slow
def test_one_pair_in_another_language_keeps_the_report_structure(pairs, results):
    english = pairs[:1].assign(sentence1="How do I pay?", sentence2="How can I pay?")
    expected, actual, bilingual = (
        make_report(
            pd.concat([pairs, *[english] * count]),
            results,
            models=("auto",),
            sections=("summary", "comparison"),
            cross_validate=False,
        )
        for count in (0, 1, 40)
    )
    assert actual.subtitle == expected.subtitle
    assert actual.sections[0].points[1] == expected.sections[0].points[1]  # the threshold
    assert "Pairs in English" in " ".join(actual.sections[0].points)
    assert [row[0] for row in actual.sheets[1].rows] == [row[0] for row in expected.sheets[1].rows]
    assert [row[0] for row in bilingual.sheets[1].rows] == [
        "Best for each language",
        "TF-IDF cosine",
        "Word overlap",
    ]


@pytest.mark.slow
def test_any_pinned_pair_can_be_shown(pairs, results):
    pinned = [
        ("请问" * 400, "怎么退货"),
        ("How do I reset my router?", "How can I reset my router?"),
        ("怎么退货", "How do I return this?"),
    ]
    for index, pair in enumerate(pinned):
        pairs.loc[index, ["sentence1", "sentence2"]] = pair
        notes.set_pinned(*pair)
    report = make_report(pairs, results, models=("mgfsn",), sections=("examples",), language="zh")
    long, english, rejected = (section.exhibits[0] for section in report.sections[-3:])
    assert all(isinstance(each, Example) for each in (long, english, rejected))
    assert long.heatmap is None
    assert english.heatmap.rows[-2:] == ["router", "?"]
    assert [word for word, differs in english.fields[0][1] if differs] == ["do"]
    assert rejected.heatmap is None
    for suffix in REPORT_FORMATS:
        assert "How do I return this?" in extract_text(report, suffix)


@pytest.mark.slow
def test_an_example_shows_whole_words(pairs, results):
    pairs.loc[0, ["sentence1", "sentence2"]] = pair = "怎么修改登录密码", "怎么修改支付密码"
    notes.set_pinned(*pair)
    section = make_report(pairs, results, models=("mgfsn",), sections=("examples",)).sections[-1]
    [example] = section.exhibits
    assert example.heatmap.rows == ["怎么", "修改", "登录", "密码"]
    assert example.heatmap.weights.shape == (4, 4)
    assert [word for word, differs in example.fields[1][1] if differs] == ["支付"]
    assert "“登录” against “支付”" in section.points[0]


@pytest.mark.slow
def test_one_pair_is_enough_for_every_format(results):
    pair = pd.DataFrame({"sentence1": ["怎么退货"], "sentence2": ["怎么退货"], "label": [1]})
    report = make_report(pair, results, models=())
    assert "nan" not in " ".join(section.finding for section in report.sections)
    for suffix in REPORT_FORMATS:
        assert "is right on 100 of 100 pairs" in extract_text(report, suffix)
    with pytest.raises(InputError, match="same label"):
        make_report(pair, results, match_rate=0.1)
    with pytest.raises(InputError, match="no labels"):
        make_report(pair.drop(columns="label"), results)


@pytest.mark.slow
def test_english_data_is_set_beside_english_benchmarks(results):
    report = make_report("challenge:en", results, models=())
    assert any("model-labelled" in point for point in report.sections[0].points)
    charts = [e for section in report.sections for e in section.exhibits if isinstance(e, Chart)]
    assert "Accuracy on Quora" in [chart.title for chart in charts]
