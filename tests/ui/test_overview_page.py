import subprocess
import sys

import pytest

from ssm_core import InputError, Matcher
from ssm_core.paths import get_resource_path
from ssm_core.storage.benchmarks import BenchmarkResults, FinetuningBenchmark, PretrainedBenchmark

pytestmark = pytest.mark.slow
BENCHMARKS = BenchmarkResults(
    "2 cores",
    {"align-zh": 20_000, "mgfsn": 20_000},
    [PretrainedBenchmark("BERT-base", 40)],
    {"mgfsn": 0.62, "Small <b>": 0.75},
    FinetuningBenchmark("align-zh", 100_000, 0.6, 0.8, 300),
)


@pytest.fixture
def open_overview(monkeypatch, open_page):
    def run_page(read_benchmarks=BenchmarkResults, **query_parameters):
        monkeypatch.setattr("ssm_ui.overview.figures.read_benchmark_results", read_benchmarks)
        return open_page("overview", **query_parameters)

    return run_page


def get_html(app):
    return "".join(element.proto.body for element in app.get("html"))


def test_the_figures_are_those_of_the_model_that_scores_the_pair(open_overview):
    app = open_overview(lambda: BENCHMARKS)
    model = Matcher.load().get_scorer("zh")
    assert f'data-model="{model.name}"' in get_html(app)
    assert f'"value">{model.config.accuracy["test"]:.1%}<' in get_html(app)
    assert "80.0% after 5 minutes" in get_html(app)
    assert any("Align-zh is 500 times as fast" in text.value for text in app.markdown)
    assert "<td>62.0%</td><td>20,000</td>" in get_html(app)
    assert "<td><i>89.4%</i></td><td><i>86.9%</i></td>" in get_html(app)
    assert "12,500 human-labelled pairs of LCQMC test" in get_html(app)
    assert len(app.get("plotly_chart")) == 1
    assert 'class="card kind"' in get_html(app)
    assert not app.warning


def test_the_cached_parts_follow_the_language(open_overview):
    assert "Chinese, in domain" in get_html(open_overview())
    html = get_html(open_overview(lang="zh"))
    assert all(text in html for text in ("中文，域内", "域外 AUC", "判对"))
    assert "in domain" not in html


def test_the_page_works_without_benchmarks(open_overview):
    app = open_overview()
    assert "Not measured" in get_html(app)
    assert "benchmarks.speed" in app.info[0].value
    assert not app.get("plotly_chart")
    next(button for button in app.button if button.label == "English, same").click().run()
    assert f'data-model="{Matcher.load().get_scorer("en").name}"' in get_html(app)
    assert [link.proto.page for link in app.get("page_link")] == [
        "score",
        "results",
        "papers",
        "your_data",
    ]
    assert "router" in app.session_state["a"]  # the inputs of Score have the same keys


def test_a_rejected_pair_and_corrupt_benchmarks_do_not_stop_the_page(open_overview):
    def raise_input_error():
        raise InputError("It is damaged")

    app = open_overview(raise_input_error, a="怎么付款", b="How do I pay?")
    corruption, rejection = (warning.value for warning in app.warning)
    assert "one language" in rejection
    assert "damaged" in corruption
    assert "Chinese, in domain" in get_html(app)


def test_the_page_and_retrieval_import_no_slow_library():
    code = """if True:
        import os, sys, ssm_core.analysis.duplicates, ssm_core.analysis.search
        from streamlit.testing.v1 import AppTest
        app = AppTest.from_file(os.path.abspath("pages/overview.py"), default_timeout=120)
        app.session_state["shell_started"] = True
        assert not app.run().exception
        slow_libraries = {"torch", "sklearn", "scipy.sparse", "scipy.special", "xlsxwriter"}
        assert not slow_libraries & sys.modules.keys(), slow_libraries & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", code], check=True, cwd=get_resource_path("app.py").parent)
