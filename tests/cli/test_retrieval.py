import json

import pytest

from ssm_core import read_pairs
from ssm_core.data.reader import read_table
from ssm_core.storage.datasets import load_dataset

FAQ = """编号,标准问,相似问,答案
1,怎么修改登录密码,如何更改登录密码|登录密码怎么改,[bold]去设置[/bold]
2,如何申请退款,怎么申请退款|退款怎么申请,去订单
3,发票怎么开,怎么开发票,找客服
"""


@pytest.fixture
def faq(tmp_path):
    (tmp_path / "faq.csv").write_text(FAQ, "gbk")
    return tmp_path / "faq.csv"


@pytest.fixture
def run_command(ssm, fake_model):
    return lambda *arguments: ssm(*arguments, "--model", fake_model)


def test_duplicates_keeps_every_row_and_column(run_command, tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("id,问题\n007,怎么修改登录密码\n008,\n009,怎么修改登录密码呢\n", "utf-8")
    status, text, _ = run_command("duplicates", source, "--out", out)
    assert (status, "Rows not compared: 1" in text) == (0, True)
    table = read_table(out)
    assert table["id"].tolist() == ["007", "008", "009"]
    assert table["group"].tolist() == ["1", "2", "1"]
    assert run_command("duplicates", source, "--out", source)[0] == 2
    assert read_table(source).shape == (3, 2)


def test_duplicates_json_has_numeric_thresholds(run_command, faq, tmp_path):
    _, text, _ = run_command("duplicates", faq, "--out", tmp_path / "out.csv", "--json")
    assert json.loads(text)["thresholds"] == {"zh": 0.8, "en": 0.8}


@pytest.mark.parametrize(
    ("name", "message"), [("out.doc", "one of .csv"), ("faq.csv/out.csv", "Cannot write")]
)
def test_duplicates_checks_output_before_loading_model(ssm, faq, tmp_path, name, message):
    status, _, error = ssm("duplicates", faq, "--out", tmp_path / name, "--model", "missing")
    assert (status, message in error) == (2, True)


@pytest.mark.parametrize(
    "arguments", [["duplicates", "--out", "out.csv"], ["search", "发票怎么开"], ["judge-faq"]]
)
def test_encoding_option_overrides_detection(run_command, faq, monkeypatch, arguments):
    monkeypatch.chdir(faq.parent)
    command, *options = arguments
    assert run_command(command, faq, *options, "--encoding", "gbk")[0] == 0
    status, _, error = run_command(command, faq, *options, "--encoding", "utf-8")
    assert (status, "another encoding" in error) == (2, True)


def test_search_prints_literal_answer_or_no_match(run_command, faq):
    assert "[bold]去设置[/bold]" in run_command("search", faq, "如何更改登录密码呢")[1]
    status, text, _ = run_command("search", faq, "红烧肉的做法")
    assert (status, text[:8], "去订单" in text) == (0, "no match", False)
    result = json.loads(run_command("search", faq, "怎么申请退款", "--json", "--top", 2)[1])
    assert (result["match"], len(result["results"])) == (True, 2)
    assert result["results"][0]["question"] == "如何申请退款"


def test_judge_faq_writes_outcomes_and_pairs(run_command, faq, tmp_path):
    out, pairs = tmp_path / "out.xlsx", tmp_path / "pairs.csv"
    _, text, _ = run_command(
        "judge-faq", faq, "--json", "--out", out, "--pairs", pairs, "--save", "mine"
    )
    report = json.loads(text)
    assert report["search"]["top3"]["count"] == report["tfidf"]["top3"]["total"] == 3
    assert report["thresholds"]["zh"] == 0.8
    assert len(read_table(out)) == 3
    assert read_pairs(pairs).to_numpy().tolist() == load_dataset("mine").to_numpy().tolist()


def test_judge_faq_reads_queries_with_or_without_an_faq(run_command, faq, tmp_path):
    queries = tmp_path / "queries.csv"
    queries.write_text("query,expected\n如何开发票,发票怎么开\n红烧肉的做法,\n", "utf-8")
    text = run_command("judge-faq", faq, "--queries", queries)[1]
    assert "2 queries (1 with no answer, 0 refused) against 3 entries" in text
    assert "against 1 entr" in run_command("judge-faq", queries)[1]
    status, _, message = run_command("judge-faq", faq, "--queries", queries, "--out", queries)
    assert (status, "is the input file" in message) == (2, True)
