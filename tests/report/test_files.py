"""Each format, written by `ssm report` and read back."""

import html
import io
import json
import re
import zipfile

import pandas as pd
import pytest
from pptx import Presentation
from python_calamine import CalamineWorkbook

from ssm_core.locales.names import METRIC_NAMES
from ssm_core.storage import notes
from ssm_core.storage.datasets import save_dataset

MARKUP = "</script><img src=x onerror=alert(1)>{{7*7}}"


@pytest.fixture
def write_report(ssm, tmp_path):
    def run_report_command(suffix, *options):
        output_path = tmp_path / f"report.{suffix}"
        status, _, errors = ssm("report", "--out", output_path, *options)
        assert status == 0, errors
        return output_path

    return run_report_command


def read_sheets(path):
    book = CalamineWorkbook.from_path(path)
    rows = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }
    return {name: pd.DataFrame(cells[1:], columns=cells[0]) for name, cells in rows.items()}


def list_shapes(path):
    return [shape for slide in Presentation(path).slides for shape in slide.shapes]


def read_slide_text(path):
    return "\n".join(shape.text_frame.text for shape in list_shapes(path) if shape.has_text_frame)


def read_html_body(path):
    return path.read_text("utf-8").split("<main>")[1].split("</main>")[0]


def read_sheet_xml(file):
    with zipfile.ZipFile(file) as book:
        return [book.read(n).decode() for n in book.namelist() if n.startswith("xl/worksheets/s")]


@pytest.mark.slow
def test_all_three_formats_have_the_figures_of_evaluate(ssm, write_report, pair_file, fake_model):
    evaluate_options = "--model", fake_model, "--cross-validate", "--json"
    expected = json.loads(ssm("evaluate", pair_file, *evaluate_options)[1])
    printed = [f"{expected[name]:.1%}" for name in METRIC_NAMES]
    options = "--data", pair_file, "--model", fake_model

    book = read_sheets(write_report("xlsx", *options))
    row = book["Metrics"].iloc[0]
    assert (row["Pairs"], row["Refused"]) == (expected["n"], expected["refused"]) == (76, 1)
    for name, title in METRIC_NAMES.items():
        assert row[title] == pytest.approx(expected[name])
        bounds = [row[f"{title}, 95% {end}"] for end in ("low", "high")]
        assert bounds == pytest.approx(expected["intervals"][name])
    assert len(book["Errors"]) == round(expected["n"] * (1 - expected["accuracy"]))
    assert book["Slices"]["Group"][0] == "team is odd"
    assert book["Outcomes"]["In 1,000"].sum() == 1000

    deck = list_shapes(write_report("pptx", *options))
    table = next(shape.table for shape in deck if shape.has_table)
    rows = [[cell.text for cell in row.cells] for row in table.rows][1:]
    rank = [row[0] for row in rows].index("Fake scorer")  # among the baselines
    assert rows[rank][2:7] == printed
    chart = next(shape.chart for shape in deck if shape.has_chart)
    assert chart.plots[0].series[0].values[rank] == pytest.approx(expected["accuracy"])

    cells = re.findall(r"<td[^>]*>(.*?)</td>", read_html_body(write_report("html", *options)))
    assert cells[cells.index("Fake scorer") :][2:7] == printed


@pytest.mark.slow
def test_the_default_deck_needs_no_corpus(ssm, write_report):
    path = write_report("pptx")
    deck = Presentation(path)
    assert 9 <= len(deck.slides) <= 12
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9)
    titles = [slide.shapes.title.text for slide in deck.slides]
    assert "LCQMC test set" in titles[1]
    assert any(re.search("BERT-base.* on dev and .* on test", title) for title in titles)
    assert sum(shape.has_chart for shape in list_shapes(path)) >= 7
    for shape in list_shapes(path):
        assert shape.left + shape.width <= deck.slide_width
        assert shape.top + shape.height <= deck.slide_height
    for caveat in (
        "model-labelled",
        "Align and the robust models were trained for",
        "trained on",
        "did not measure",
    ):
        assert caveat in read_slide_text(path)


@pytest.mark.slow
def test_recorded_figures_are_those_that_models_lists(ssm, write_report):
    models = {row["name"]: row for row in json.loads(ssm("models", "--json")[1])}
    path = write_report("xlsx", "--model", "mgfsn")
    assert read_sheets(path)["Metrics"]["Accuracy"][0] == pytest.approx(
        models["mgfsn"]["test_accuracy"]
    )
    assert all('state="frozen"' in sheet for sheet in read_sheet_xml(path))


@pytest.mark.slow
def test_users_text_stays_text(write_report, pairs):
    first, second = "=1+1等于几\x00\x0b", f"一加一是多少{MARKUP}"
    notes.set_pinned(first, second)
    notes.write_note(first, second, "<r><t>raw & broken</r>")
    notes.update_tags(first, second, ["https://example.invalid/"])
    pairs.loc[0, ["sentence1", "sentence2"]] = first, second
    save_dataset("mine", pairs.rename(columns={"team": "=2+2"}))
    options = "--data", "mine", "--model", "mgfsn", "--title", f"{MARKUP}\x1b\udc80"
    title = f"{MARKUP}␛\ufffd"

    path = write_report("xlsx", *options)
    row = ["=1+1等于几␀␋", second, "", "https://example.invalid/", "<r><t>raw & broken</r>", "Yes"]
    assert read_sheets(path)["Notes"].iloc[0].tolist() == row
    workbooks = [path]

    path = write_report("pptx", *options)
    assert all(text in read_slide_text(path) for text in [title, *row[:2], row[4]])
    charts = [shape.chart for shape in list_shapes(path) if shape.has_chart]
    assert any(chart.plots[0].categories[0].startswith("=2+2 is odd") for chart in charts)
    workbooks += [io.BytesIO(chart.part.chart_workbook.xlsx_part.blob) for chart in charts]
    for book in workbooks:
        assert not any(re.search("<f>|<hyperlink", sheet) for sheet in read_sheet_xml(book))

    page = re.sub("</?mark>", "", read_html_body(write_report("html", *options)))
    assert "<img" not in page
    assert all(text in html.unescape(page) for text in [title, *row[:2], row[4]])


@pytest.mark.slow
def test_an_faq_report_has_the_figures_of_judge_faq(ssm, write_report, tmp_path):
    faq = tmp_path / "help.csv"
    topics = "密码", "手机号", "收货地址", "头像", "昵称", "邮箱"
    rows = [f"怎么修改{t},如何修改{t}|{t}在哪里改|我想换{t}" for t in topics]
    faq.write_text("\n".join(["标准问,相似问", *rows]), "utf-8")
    expected = json.loads(ssm("judge-faq", faq, "--model", "mgfsn", "--json")[1])
    book = read_sheets(write_report("xlsx", "--faq", faq, "--model", "mgfsn"))
    figures = [
        proportion["value"]
        for method in ("search", "tfidf")
        for proportion in expected[method].values()
    ]
    assert book["Metrics"]["Share"].tolist() == pytest.approx(figures)
    deck = Presentation(write_report("pptx", "--faq", faq, "--language", "zh"))
    titles = [slide.shapes.title.text for slide in deck.slides]
    assert "关键词检索" in titles[1]
    assert "“help.csv”中" in titles[2]
    assert not any("BERT" in title for title in titles)


def test_the_encoding_option_applies_to_the_data_file(write_report, tmp_path, fake_model):
    path = tmp_path / "pairs.csv"
    path.write_text("sentence1,sentence2,label\n退货,退货,0\n", "utf-16-be")
    options = (
        "--data",
        path,
        "--encoding",
        "utf-16-be",
        "--model",
        fake_model,
        "--sections",
        "slices",
    )
    assert read_sheets(write_report("xlsx", *options))["Errors"]["First sentence"][0] == "退货"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "report.pdf"], "end the name with"),
        (["--threshold", "nan"], "threshold must be between 0 and 1, got nan"),
        (["--match-rate", "10"], "between 0 and 1"),
        (["--language", "fr"], "language must be en or zh, got 'fr'"),
        (["--sections", "summary,sales"], "no section 'sales'"),
        (["--model", "mgfs"], "try 'mgfsn'"),
        (["--model", "align-en"], "ssm data fetch lcqmc"),
        (["--data", "nothing"], "no file or data set"),
        (["--data", "lcqmc:dev"], "not installed"),
        (["--data", "old.xlsx"], "is the input file"),
        (["--precision", "95"], "precision must be between 0 and 1, got 95"),
        (["--volume", "0"], "volume must be between 1 and"),
        (["--template", "ours.pptx"], "template is for a .pptx report"),
        (["--out", "new.pptx", "--template", "ours.pptx"], "ours.pptx cannot be read"),
        (["--out", "new.pptx", "--template", "old.xlsx"], "old.xlsx is not a PowerPoint"),
        (["--queries", "q.csv"], "add --faq"),
    ],
)
def test_invalid_options_fail_and_leave_the_output_unchanged(
    ssm, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.xlsx").write_text("old")
    status, _, errors = ssm("report", "--out", "old.xlsx", *options)
    assert (status, message in errors) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.xlsx": "old"}
