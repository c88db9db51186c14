import re

import pytest

from ssm_core import Matcher
from ssm_core.evaluation import published
from ssm_core.evaluation.results import load_results
from ssm_core.locales.translator import Translator
from ssm_core.matcher.trace import trace_explanation
from ssm_core.models import align
from ssm_core.storage.paper_record import Ablation, AblationMetrics, PaperRecord
from ssm_ui.papers.diagrams import DIAGRAMS, render_diagram

pytestmark = pytest.mark.slow
PAIR = {"a": "<b>怎么</b>退货", "b": "如何退款"}


def get_html(app):
    return "".join(element.proto.body for element in app.get("html"))


def get_row_cells(app, title):
    row = re.search(rf'<th scope="row">{re.escape(title)}</th>(.*?)</tr>', get_html(app))[1]
    return re.sub("<.*?>", " ", row).split()


@pytest.mark.parametrize(("tab", "name"), [("DFF", "dff-o-char"), ("MGFSN", "mgfsn")])
def test_the_trace_shows_the_logit_of_the_pair_and_follows_a_switch(open_page, tab, name):
    app, explanation = (
        open_page("papers", tab=tab, **PAIR),
        Matcher.load(name).explain(*PAIR.values()),
    )
    assert f'"score">{explanation.score:.1%}<' in get_html(app)
    assert "<b>怎么" not in get_html(app)
    app.toggle[1].set_value(False).run()
    branch = trace_explanation(explanation).branches[1]
    assert f'"logit">{trace_explanation(explanation, [branch]).logits[0]:+.3f}<' in get_html(app)
    assert get_html(app).count('"branch disabled"') == 2


def test_dev_ablations_are_hidden_for_other_weights(open_page, monkeypatch):
    metrics = AblationMetrics(0.111, 0.222, 0.333)
    checksums = Matcher.load("dff-o-char").get_scorer("zh").config.checksums
    for recorded, expected in (checksums, ["11.1%", "22.2%", "33.3%"]), ({"weights": "0"}, []):
        ablation = Ablation(recorded, 9, metrics, {"lstm": metrics, "dense": metrics})
        record = PaperRecord({"dff-o-char": ablation}, {})
        monkeypatch.setattr("ssm_ui.papers.architecture.read_paper_record", lambda r=record: r)
        assert get_row_cells(open_page("papers"), "Without LSTMs")[2:] == expected


def test_an_unsupported_pair_keeps_the_diagram_and_the_formulas(open_page):
    app = open_page("papers", tab="MGFSN", a="How do I pay?", b="Where do I pay?")
    assert "No MGFSN model is trained on English" in app.warning[0].value
    assert get_html(app).count('class="tower"') == 2
    assert any("softmax" in text.value for text in app.markdown)


def test_the_table_has_our_metrics_at_half_beside_the_published_ones(open_page):
    metrics = load_results()[0]["mgfsn"].uncalibrated_metrics
    cells = get_row_cells(open_page("papers", tab="Tables", table="mgfsn_lcqmc"), "MGFSN")
    assert cells[:8:2] == ["81.25", "89.47", "85.17", "84.41"]
    values = metrics.precision, metrics.recall, metrics.f1, metrics.accuracy
    assert cells[1:8:2] == [f"{100 * value:.2f}" for value in values]
    assert float(cells[8]) == pytest.approx(float(cells[7]) - float(cells[6]))


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("tab", ["tables", "claims", "losses", "settings", "corpora", "align"])
def test_each_tab_opens_without_a_corpus(open_page, tab, language):
    name, title = (Translator(code)(f"paper_tabs.{tab}") for code in ("en", language))
    app = open_page("papers", tab=name, lang=language, table="dff_quora")
    (content,) = (each for each in app.tabs if each.label == title)
    assert len(content.children) >= 2
    assert not app.warning


def test_each_published_f1_agrees_with_its_precision_and_recall():
    tables = published.LCQMC_DFF, published.LCQMC_MGFSN, published.LCQMC_BASELINES
    for precision, recall, f1, _ in (row for table in tables for row in table.values()):
        assert 2 * precision * recall / (precision + recall) == pytest.approx(f1, abs=0.1)


@pytest.mark.parametrize("architecture", ["dff", "mgfsn"])
def test_both_towers_have_every_branch_with_the_dimensions_of_the_network(architecture):
    diagram = DIAGRAMS[architecture]
    trace = trace_explanation(Matcher.load(diagram.model).explain(*PAIR.values()))
    shapes = {name: boxes[-1].shape for level in diagram.tower for name, boxes in level.items()}
    for name in *trace.branches, "fused":
        assert shapes[name] == str(trace.stages[name].shape[1])
    html = render_diagram(architecture, Translator("en"), trace.branches)
    assert [tower.count("disabled") for tower in html.split('class="tower"')[1:]] == [2, 2]


def test_the_align_diagram_states_the_cosine_weight_of_the_network():
    assert f"+ {align._COSINE_HEAD_WEIGHT:.0%}" in render_diagram("align", Translator("en"))
