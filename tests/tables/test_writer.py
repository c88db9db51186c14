import io
import json
import zipfile

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core import InputError
from ssm_core.data.reader import read_table
from ssm_core.report.workbook import write_text
from ssm_core.tables.writer import OUTPUT_SUFFIXES, serialise_table, write_table

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "{=A1}"]


def make_scored_row(text, score, match, note):
    return pd.DataFrame(
        {"text": [text], "score": [score], "match": pd.array([match], "boolean"), "note": [note]}
    )


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_chunks_join_into_one_table(tmp_path, suffix):
    path = tmp_path / "new" / f"out{suffix.upper()}"
    chunks = [
        make_scored_row('你好,\n"世界"', 0.25, True, None),
        make_scored_row("007", float("nan"), None, "空白"),
    ]
    write_table(iter(chunks), path)
    table = read_table(path)
    assert list(table.columns) == ["text", "score", "match", "note"]
    table["match"] = table["match"].str.lower()
    assert table.to_numpy().tolist() == [
        ['你好,\n"世界"', "0.25", "true", ""],
        ["007", "", "", "空白"],
    ]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_empty_frame_gives_a_valid_file_without_rows(suffix):
    data = serialise_table(make_scored_row("a", 1.0, True, "")[:0], suffix)
    with pytest.raises(InputError, match="no rows of data"):
        read_table(io.BytesIO(data))


def test_csv_is_marked_as_utf8_and_holds_no_formula():
    frame = pd.DataFrame({"=name": [*FORMULAS[:5], "-3.5", "a=b"], "number": -1})
    lines = serialise_table(frame, ".csv").decode().splitlines()
    assert lines[0] == "\ufeff'=name,number"
    assert lines[1:] == [*(f"'{cell},-1" for cell in FORMULAS[:5]), "-3.5,-1", "a=b,-1"]


def test_excel_keeps_formulas_and_markup_as_text():
    cells = [*FORMULAS, "https://example.com", "<r>a & b</r>"]
    data = serialise_table(pd.DataFrame({"text": cells, "score": float("inf")}), ".xlsx")
    sheet = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert b"</f>" not in sheet
    assert b"hyperlink" not in sheet
    assert read_table(io.BytesIO(data))["text"].tolist() == cells


@pytest.mark.parametrize("text", ["a" * 40_000, "🎉" * 20_000], ids=["letters", "emoji"])
def test_excel_rejects_a_cell_instead_of_truncating_it(text):
    with pytest.raises(InputError, match=r"row 1 of the column 'text' has 40,000 .* 32,767"):
        serialise_table(pd.DataFrame({"text": [text]}), ".xlsx")


def test_json_lines_keep_types():
    record = json.loads(serialise_table(make_scored_row("=好", 0.5, False, None), ".jsonl"))
    assert record == {"text": "=好", "score": 0.5, "match": False, "note": None}


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_a_failure_leaves_the_old_file(tmp_path, suffix):
    def iter_chunks():
        yield make_scored_row("a", 0.5, True, "")
        raise KeyboardInterrupt

    path = tmp_path / f"out{suffix}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(iter_chunks(), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_invalid_output_paths_are_rejected(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("input")
    for path, cause in [
        (tmp_path / "out.pdf", r"\.xlsx"),
        (source, "is the input"),
        (source / "out.csv", "Cannot write"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_table([], path, source=source)
    assert source.read_text() == "input"


@pytest.mark.slow
@settings(max_examples=50)
@given(st.lists(st.text('a0字 ,;"\n<&', max_size=8), min_size=1), st.sampled_from(OUTPUT_SUFFIXES))
def test_text_survives_every_format(cells, suffix):
    frame = pd.DataFrame({"sentence1": cells, "sentence2": "这是一个普通的句子", "label": "1"})
    assert read_table(io.BytesIO(serialise_table(frame, suffix))).astype("str").equals(frame)


def test_text_shaped_like_excels_own_markup_stays_text(tmp_path):
    text = "<r><t>不是这个</t></r>"
    write_table([pd.DataFrame({"question": [text], "answer": ["好"]})], tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx")["question"].tolist() == [text]


def test_a_report_cell_is_truncated_in_utf16_units():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        assert write_text(workbook.add_worksheet(), 0, 0, "🎉" * 20_000) == 0
    assert read_table(file, header=False).iloc[0, 0] == "🎉" * 16_383 + "…"


@pytest.mark.slow
def test_the_widest_table_round_trips():
    names = ["sentence1", "sentence2", *(f"c{index}" for index in range(16_382))]
    data = (
        "\ufeff" + ",".join(names) + "\r\n" + ("查余额,看余额" + ",7" * 16_382 + "\r\n") * 3
    ).encode()
    assert serialise_table(read_table(io.BytesIO(data)), ".csv") == data


@settings(max_examples=60)
@given(
    st.lists(
        st.lists(st.text("a ,;|\"'=-1\t\r\n", max_size=6), min_size=2, max_size=2), min_size=1
    ),
    st.sampled_from([".csv", ".tsv"]),
)
def test_the_formula_guard_and_quotes_are_undone_on_reading(rows, suffix):
    frame = pd.DataFrame(rows, columns=["sentence1", "sentence2"]).assign(label="1")
    assert read_table(io.BytesIO(serialise_table(frame, suffix))).equals(frame)
