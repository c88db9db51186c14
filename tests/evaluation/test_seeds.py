import pytest

from ssm_core.evaluation.results import build_results_table
from ssm_core.evaluation.seeds import format_seed_range, group_seed_runs
from ssm_core.locales.translator import Translator
from ssm_core.storage.benchmarks import BenchmarkResults
from tests.fake_results import index_by_name, make_result


def test_seeds_are_grouped_under_their_model():
    groups = group_seed_runs(["a.seed2", "b", "a", "c.seed3"])
    assert groups == {"b": ["b"], "a": ["a.seed2", "a"], "c.seed3": ["c.seed3"]}


def test_other_seeds_share_the_row_of_their_model():
    results = index_by_name(make_result("mgfsn.seed2", 0.8), make_result("mgfsn", 0.84))
    table = build_results_table(results, BenchmarkResults())
    assert table["accuracy"].to_dict() == {"mgfsn": 84}
    assert table.loc["mgfsn", "seeds"] == pytest.approx([80, 84])


def test_several_seeds_have_a_mean_and_a_range():
    assert format_seed_range([80, 84, 79], Translator("en")) == "81.0 (79.0–84.0), n=3"
    assert format_seed_range([80], Translator("en")) == ""
