import io
import json
from functools import partial

import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.analysis.scored_files import score_file
from ssm_core.data.reader import iter_table_chunks, read_table
from ssm_core.storage import datasets
from ssm_core.tables.writer import get_excel_limit_error, serialise_table

ROWS = [
    ["007", "怎么修改密码", "如何修改密码", "1"],
    ["NA", "  ", "如何开发票", "0"],
    ["=1+1", "快递到哪里了", "红烧肉的做法", "0"],
    ["1e5", "余额怎么查", "余额怎么查", ""],
]
TABLE = pd.DataFrame(ROWS, columns=["id", "问题一", "问题二", "标签"], dtype="str")


@pytest.fixture
def score_file_command(ssm, fake_model):
    return partial(ssm, "score-file", "--model", fake_model)


@pytest.fixture
def source(tmp_path):
    TABLE.to_csv(tmp_path / "in.csv", index=False, encoding="gbk")
    return tmp_path / "in.csv"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_every_row_and_column_is_preserved_in_order(fake_model, source, suffix):
    output_path, matcher = source.with_name(f"out{suffix}"), Matcher.load(fake_model)
    # The first chunk has no note, and the second has no score.
    summary = score_file(source, output_path, matcher, chunk_rows=1)
    scored = read_table(output_path)
    assert list(scored) == [*TABLE, "score", "match", "note"]
    assert scored["id"].tolist() == ["007", "NA", "=1+1", "1e5"]
    assert scored["问题二"].tolist() == TABLE["问题二"].tolist()
    assert scored["match"].tolist() == ["1", "", "0", "1"]
    assert [bool(note) for note in scored["note"]] == [False, True, False, False]
    assert scored["score"][1] == ""
    expected = matcher.score([ROWS[0][1]], [ROWS[0][2]])[0]
    assert float(scored["score"][0]) == pytest.approx(expected, abs=1e-3)
    assert (summary.row_count, summary.match_count) == (4, 2)


def test_command_prints_a_summary(score_file_command, source):
    status, stdout, _ = score_file_command(source, "--out", source.with_name("out.csv"))
    assert status == 0
    assert "4 rows" in stdout
    assert "1 refused. The first sentence has nothing to compare" in stdout


def test_encoding_option_applies_to_scoring_and_saving(score_file_command, source):
    TABLE.to_csv(source, index=False, encoding="utf-16-le")
    output_path = source.with_name("out.csv")
    assert "set encoding" in score_file_command(source, "--out", output_path)[2]
    score_file_command(source, "--out", output_path, "--encoding", "utf-16-le", "--save", "mine")
    assert read_table(output_path)["问题二"].tolist() == TABLE["问题二"].tolist()
    assert datasets.load_dataset("mine")["sentence2"].tolist() == TABLE["问题二"].tolist()


@pytest.mark.slow
def test_finetune_passes_the_encoding_to_the_reader(ssm, source):
    assert "got 'utf-9'" in ssm("finetune", source, "--name", "mine", "--encoding", "utf-9")[2]


def test_a_scored_file_can_be_scored_again_and_loses_nothing(score_file_command, source):
    once, twice = source.with_name("once.csv"), source.with_name("twice.csv")
    score_file_command(source, "--out", once)
    _, stdout, _ = score_file_command(once, "--out", twice)
    scored = read_table(twice)
    assert list(scored) == [*TABLE, "score_2", "match_2", "note_2", "score", "match", "note"]
    assert scored["match_2"].tolist() == scored["match"].tolist()
    assert "'score' is kept as 'score_2'" in stdout


def test_input_and_existing_output_survive_an_error(fake_model, source):
    matcher, before = Matcher.load(fake_model), source.read_bytes()
    with pytest.raises(InputError, match="is the input file"):
        score_file(source, source, matcher)
    assert source.read_bytes() == before

    output_path = source.with_name("out.csv")
    output_path.write_text("older")
    source.write_text("sentence1,sentence2\n" + "查余额,看余额\n" * 150 + "一,二,三\n", "utf-8")
    with pytest.raises(InputError, match="Row 152"):
        score_file(source, output_path, matcher, chunk_rows=50)
    assert output_path.read_text() == "older"


def test_ambiguous_sentences_need_options_and_ambiguous_labels_do_not(score_file_command, source):
    rows = [
        {"query": "怎么查余额", "result": "如何查余额", "third": "今天天气好吗", "label": 4}
    ] * 3
    source.write_text("\n".join(map(json.dumps, rows)))
    output_path = source.with_name("out.jsonl")
    status, _, stderr = score_file_command(source, "--out", output_path)
    assert status == 2
    assert "More than two columns" in stderr
    status, stdout, _ = score_file_command(
        source, "--out", output_path, "--first", "query", "--second", "3"
    )
    assert status == 0
    assert "'query' and 'third'" in stdout


def test_saving_makes_a_data_set_and_never_replaces_one(score_file_command, source):
    output_path = source.with_name("out.csv")
    assert score_file_command(source, "--out", output_path, "--save", "in")[0] == 0
    assert datasets.load_dataset("in")["label"].tolist() == [1, 0, 0, pd.NA]
    assert datasets.has_labels("in")
    assert (
        "already a data set" in score_file_command(source, "--out", output_path, "--save", "in")[2]
    )
    assert datasets.suggest_dataset_name("in.xlsx") == "in-2"
    assert datasets.suggest_dataset_name("三月 (最终).csv") == "三月-最终"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_progress_follows_the_rows(suffix):
    fractions, file = [], io.BytesIO(serialise_table(pd.concat([TABLE] * 1_000), suffix))
    list(iter_table_chunks(file, 1_000, progress=fractions.append))
    assert fractions == pytest.approx([0.25, 0.5, 0.75, 1], abs=0.06)


def test_excel_limits_are_checked_without_writing():
    assert get_excel_limit_error(TABLE) is None
    assert "32,767" in get_excel_limit_error(TABLE.assign(id="x" * 40_000))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_generated_column_names_round_trip(suffix):
    table = read_table(io.BytesIO("1\t查余额\t看余额\t1\n2\t改密码\t开发票\t0".encode()))
    assert read_table(io.BytesIO(serialise_table(table, suffix))).equals(table)
