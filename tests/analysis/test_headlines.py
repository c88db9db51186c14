from dataclasses import replace

import pytest

from ssm_core.analysis import headlines
from ssm_core.charts.overview import plot_accuracy_against_speed
from ssm_core.data.bundled import TARGET_KINDS
from ssm_core.locales.translator import Translator, read_messages
from ssm_core.report.findings import format_published_comparison
from ssm_core.storage.benchmarks import BenchmarkResults, FinetuningBenchmark, PretrainedBenchmark
from ssm_core.storage.config import Calibration
from ssm_core.storage.history import History
from ssm_ui.overview.cards import build_cards
from tests.fake_results import CHALLENGE_PAIRS, index_by_name, make_result

BENCHMARKS = BenchmarkResults(
    "2 cores",
    {"align-zh": 10_000, "edit-distance": 90_000, "align-en": 8_000, "mine": 1},
    [
        PretrainedBenchmark("BERT-base", 40),
        PretrainedBenchmark("Small <b>", 500, 0.84),
        PretrainedBenchmark("Untrained", 70),
    ],
    {"align-zh": 0.7, "Small <b>": 0.75},
    FinetuningBenchmark("align-zh", 100_000, 0.612, 0.789, 300),
)


def make_english_result():
    return make_result("align-en", 0.853, match_rate=0.37, language="en", corpus="quora")


def test_the_best_model_is_the_one_that_auto_uses(tmp_path):
    results = index_by_name(
        make_result("mgfsn", test=0.95, dev=0.8),
        make_result("mgfsn-robust", dev=0.95),
        make_result("align-zh.seed2", dev=0.9, checksums={}),
        make_result("mine", dev=0.99, root=tmp_path),
        make_english_result(),
        make_result(),
    )
    best_models = [
        (code, each.entry.name) for code, each in headlines.get_best_models(results).items()
    ]
    assert best_models == [("zh", "align-zh"), ("en", "align-en")]


def test_cards_follow_the_records_and_omit_the_challenge_set():
    results = index_by_name(make_result(errors={"typo": 1}), make_english_result())
    chinese, english, domain, cost = build_cards(results, BENCHMARKS, Translator("en"))
    assert (chinese.value, english.value) == ("88.0%", "85.3%")
    assert "10,000 human-labelled pairs of LCQMC test, of which 50% match" in chinese.description
    assert "37% match" in english.description
    assert f"AUC {results['align-en'].test_metrics.auc:.1%}" in english.description
    assert domain.value == "61.2%"
    assert "78.9% after 5 minutes" in domain.description
    assert cost.value == "10,000"
    assert "a million pairs in 2 minutes" in cost.description


def test_the_recorded_machine_is_translated():
    benchmarks = replace(BENCHMARKS, machine="8 arm64 cores, 4 threads")
    *_, cost = build_cards(index_by_name(make_result()), benchmarks, Translator("zh"))
    assert "8 个 arm64 核心，4 线程" in cost.description


def test_missing_benchmarks_are_reported_as_missing():
    results = index_by_name(make_result())
    _, domain, cost = build_cards(results, BenchmarkResults(), Translator("en"))
    assert cost.unit == "MB"
    assert domain.value == "Not measured"
    models = headlines.list_model_summaries(results, BenchmarkResults())
    assert {(model.pairs_per_second, model.out_of_domain_auc) for model in models} == {(None, None)}


@pytest.mark.parametrize(
    ("test", "dev", "expected", "could_be_chance"),
    [
        (0.88, 0.87, "2.4 points behind on dev and 1.1 points ahead on test", False),
        (0.84, 0.91, "1.6 points ahead on dev and 2.9 points behind on test", False),
        (0.871, 0.894, "level on dev and 0.2 points ahead on test", True),
    ],
)
def test_bert_is_compared_on_both_splits(test, dev, expected, could_be_chance):
    finding, lines = format_published_comparison(make_result(test=test, dev=dev), Translator("en"))
    assert expected in finding
    assert ["chance" in line for line in lines] == [False, could_be_chance]


def test_bert_is_compared_at_half_whatever_the_tuned_threshold():
    tuned = replace(make_result(calibration=Calibration(1, 0, 0.9)), history=History(1))
    assert tuned.test_metrics.accuracy < 0.8
    finding, (on_dev, on_test) = format_published_comparison(tuned, Translator("en"))
    assert "1.1 points ahead on test" in finding
    assert "our 88.0% at 0.5" in on_test
    assert "our 87.0% at 0.5" in on_dev
    point = headlines.list_model_summaries(index_by_name(tuned), BENCHMARKS)[0]
    assert (point.test_accuracy, point.dev_accuracy) == pytest.approx((0.88, 0.87))


def test_the_challenge_caveat_names_every_kind_without_a_training_rule():
    kinds = " and ".join(sorted(set(CHALLENGE_PAIRS["kind"]) - set(TARGET_KINDS)))
    assert f"except {kinds}," in Translator("en")("challenge.caveat")


def test_the_chart_holds_only_what_was_measured_and_marks_what_was_published(tmp_path):
    results = index_by_name(
        make_result(),
        make_result("mgfsn"),
        make_result("edit-distance"),
        make_english_result(),
        make_result("mine", root=tmp_path),
    )
    models = headlines.list_model_summaries(results, BENCHMARKS)
    assert [(model.name, model.out_of_domain_auc) for model in models] == [
        ("align-zh", 0.7),
        ("mgfsn", None),
        ("Small <b>", 0.75),
        ("BERT-base", None),
    ]
    (points,) = plot_accuracy_against_speed(models, Translator("en")).data
    assert points.text == ("Align-zh", "Small &lt;b&gt;", "BERT-base (published)")
    assert points.marker.symbol.index("circle-open") == 2
    assert (points.x[2], points.y[2]) == pytest.approx((40, 0.869))


def test_best_kinds_have_a_correct_example_and_worst_kinds_an_error():
    best, worst = headlines.rank_kinds(make_result(errors={"idiom": 15, "swap": 6}))
    assert [(kind.kind, kind.pair_count - kind.correct_count) for kind in worst] == [
        ("idiom", 15),
        ("swap", 6),
    ]
    assert len(best) == 3
    for kind in best + worst:
        example = kind.example
        rows = CHALLENGE_PAIRS[CHALLENGE_PAIRS["kind"] == kind.kind]
        assert example.sentences in zip(rows["sentence1"], rows["sentence2"], strict=True)
        assert all(example.glosses)
        assert example.prediction == (example.score >= example.threshold)
        assert (example.prediction == example.label) == (kind in best)


def test_a_weak_model_has_no_best_kinds_and_a_stale_record_no_ranking():
    errors = dict.fromkeys(set(CHALLENGE_PAIRS["kind"]) - {"identical"}, 19)
    best, worst = headlines.rank_kinds(make_result(errors=errors))
    assert (len(best), len(worst)) == (0, 3)
    stale = make_result(digests={"challenge": "other"})
    assert headlines.rank_kinds(stale) is None


def test_every_kind_has_a_description():
    assert {
        f"kind_descriptions.{kind}" for kind in CHALLENGE_PAIRS["kind"] if kind != "identical"
    } <= set(read_messages("en"))
