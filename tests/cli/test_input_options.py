import json

import pytest
from typer.main import get_command

from ssm_core.cli.main import app
from ssm_core.data.reader import read_table

GRADED = "他怎么说,我怎么答,5\n\n运费谁出,邮费谁付,4\n几点关门,怎么续费,0\n"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "graded.csv"
    path.write_text(GRADED, "utf-8")
    return path


def test_every_command_that_reads_a_table_has_the_options():
    for command in get_command(app).commands.values():
        names = {parameter.name for parameter in command.params}
        assert ("header" in names) == ("sheet" in names), command.name
        assert ("positive" in names) == ("label" in names), command.name


def test_evaluate_lists_the_grades_then_takes_positive_and_header(ssm, source, fake_model):
    status, _, error = ssm("evaluate", source, "--model", fake_model)
    assert status == 2
    assert "'0', '4', '5': set positive" in error
    options = "--positive", "4", "--positive", "0", "--header", "--json"
    _, output, error = ssm("evaluate", source, "--model", fake_model, "--label", 3, *options)
    assert json.loads(output)["n"] == 2
    assert error.splitlines() == [
        "The header is taken from row 1: '他怎么说', '我怎么答', '5'.",
        "Blank rows, skipped: 1 (row 2).",
        "These labels count as a match: '0', '4'.",
    ]


@pytest.mark.parametrize(
    ("options", "row_count"), [([], 3), (["--header"], 2), (["--first", "他怎么说"], 2)]
)
def test_score_file_prints_what_was_skipped(ssm, source, fake_model, options, row_count):
    out = source.with_name("out.jsonl")
    _, _, error = ssm("score-file", source, "--out", out, "--model", fake_model, *options)
    assert len(read_table(out)) == row_count
    assert error.count("Blank rows, skipped: 1 (row 2).") == 1


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_score_file_scores_each_item_of_a_list(ssm, tmp_path, fake_model, name):
    source, out = tmp_path / "triplets.jsonl", tmp_path / name
    source.write_text(
        json.dumps({"query": "运费谁出", "pos": ["运费谁出"], "neg": ["关门", "续费"]})
    )
    assert ssm("score-file", source, "--out", out, "--model", fake_model)[0] == 0
    table = read_table(out)
    assert table["candidate"].tolist() == ["运费谁出", "关门", "续费"]
    assert table["label"].tolist() == table["match"].tolist() == ["1", "0", "0"]
