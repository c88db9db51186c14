"""The robust models are never counted among the papers' variants."""

import pytest

from ssm_core.charts.theme import get_model_colour
from ssm_core.evaluation.claims import compute_seed_range, evaluate_claims
from ssm_core.evaluation.results import build_results_table
from ssm_core.locales.names import get_family
from ssm_core.locales.translator import Translator
from ssm_core.matcher.registry import get_model_title
from ssm_core.report.findings import format_model_title
from ssm_core.storage.benchmarks import BenchmarkResults
from ssm_ui.results.table import format_row_title
from tests.fake_results import index_by_name, make_result

ROBUST_MODELS = ["dff-robust-char", "dff-robust-en", "mgfsn-robust"]


@pytest.fixture
def paper_results():
    names = "align-zh", "dff-o-char", "mgfsn", "mgfsn.seed2", "cbow-char"
    return index_by_name(*(make_result(name, 0.85 - i / 100) for i, name in enumerate(names)))


def test_robust_models_have_titles_in_both_languages():
    assert (
        format_model_title("dff-robust-char.seed2", Translator("zh"))
        == "DFF-robust 字（随机种子2）"
    )
    assert get_model_title("dff-robust-char.seed2") == "DFF-robust char (seed 2)"
    assert [format_model_title(name, Translator("en")) for name in ROBUST_MODELS] == [
        "DFF-robust char",
        "DFF-robust en",
        "MGFSN-robust",
    ]
    assert [format_model_title(name, Translator("zh")) for name in ROBUST_MODELS] == [
        "DFF-robust 字",
        "DFF-robust 英文",
        "MGFSN-robust",
    ]


@pytest.mark.parametrize("name", ROBUST_MODELS)
def test_a_robust_model_has_its_own_family_and_colour(name, paper_results):
    assert get_family(name) not in map(get_family, paper_results)
    assert get_model_colour(name) not in map(get_model_colour, paper_results)


def test_robust_models_change_no_claim_and_have_no_published_figure(paper_results):
    robust = index_by_name(*map(make_result, ROBUST_MODELS), make_result("mgfsn-robust.seed2", 0.6))
    results = robust | paper_results
    assert compute_seed_range(results) == compute_seed_range(paper_results)
    assert evaluate_claims(results) == evaluate_claims(paper_results)
    table = build_results_table(results, BenchmarkResults())
    assert table.loc[list(ROBUST_MODELS), "published"].isna().all()
    titles = {name: format_row_title(result.entry) for name, result in results.items()}
    assert {name for name in titles if "†" in titles[name]} == {
        *robust,
        "align-zh",
    }
