import io
import json
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import xlsxwriter

from ssm_core import InputError, Matcher
from ssm_core.data.reader import iter_table_chunks, read_table
from ssm_core.retrieval.retriever import Retriever
from ssm_core.tables import excel_limits, formats, limits, reader
from ssm_core.tables.writer import serialise_table

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a memory cap")
# Reads each path in turn, with 150 MB of address space beyond what a small file takes.
READ_WITH_MEMORY_LIMIT = """
import io, re, resource, sys
from pathlib import Path
from ssm_core import InputError
from ssm_core.data.reader import iter_table_chunks, read_table
read_table(io.BytesIO("你好,您好".encode()))
used = int(re.search(r"VmSize:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
resource.setrlimit(resource.RLIMIT_AS, (used + 150 * 2**20,) * 2)
for path in sys.stdin:
    try:
        print(sum(map(len, iter_table_chunks(path.strip()))), flush=True)
    except InputError as error:
        print(error, flush=True)
"""


def make_workbook(*cells):
    """Return a workbook with a header, one row and `cells`, each `(row, column, text)`."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        sheet.write_row(0, 0, ["sentence1", "sentence2"])
        sheet.write_row(1, 0, ["查余额", "看余额"])
        for cell in cells:
            sheet.write(*cell, bold)
    return file


@pytest.mark.slow
@on_linux
def test_a_single_line_of_200_mb_is_rejected_in_less_memory_than_that(start_python, tmp_path):
    process = start_python(READ_WITH_MEMORY_LIMIT, stdin=subprocess.PIPE)
    for name, start, unit, cause in [
        ("a.csv", "", "查余额,", "Line 1 has more than 1,000,000 characters"),
        ("a.txt", "", "x", "Line 1 has more than"),
        ("b.txt", "", "字", "A line has more than"),
        ("a.jsonl", '{"a": "查"}\n{"a": "', "查 ", "Line 2 has more than"),
        ("a.json", "[", '{"a": "查"},', "not enough memory"),
    ]:
        block, path = (unit * (2**20 // len(unit.encode()))).encode(), tmp_path / name
        with path.open("wb") as file:
            file.writelines([start.encode(), *[block] * 199])
        print(path, file=process.stdin, flush=True)
        output = process.stdout.readline()
        path.unlink()
        assert cause in output


def test_a_json_document_may_be_one_long_line_but_its_records_may_not():
    records = [{"a": "查余额 " * 100, "b": str(number)} for number in range(1_000)]
    assert len(read_table(io.BytesIO(json.dumps(records).encode()))) == 1_000
    with pytest.raises(InputError, match="Row 2 has more than"):
        read_table(io.BytesIO(json.dumps([{"a": "x"}, {"a": "x " * 600_000}]).encode()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a," * 20_000, "16,384 columns"), ("[" * 100_000, "nested too deeply")],
    ids=["wide", "deep"],
)
def test_non_tabular_input_is_rejected(text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(io.BytesIO(text.encode()))


def test_long_sentences_come_in_small_chunks():
    text = "sentence1,sentence2\n" + f"{'a ' * 500},{'b ' * 500}\n" * 4_000
    sizes = [len(chunk) for chunk in iter_table_chunks(io.BytesIO(text.encode()))]
    assert sum(sizes) == 4_000
    assert max(sizes) <= 1_500


def test_sentences_of_1000_characters_are_scored_and_longer_ones_get_a_note(
    ssm, fake_model, tmp_path
):
    long = ("请问怎么修改我的密码" * 100, "今天下午的天气怎么样" * 100)
    source, out = tmp_path / "long.csv", tmp_path / "out.parquet"
    source.write_text("q1,q2\n{0},{1}\n{0}呢,{1}\n".format(*long), "utf-8")
    assert ssm("score-file", source, "--out", out, "--model", fake_model)[0] == 0
    scored = pd.read_parquet(out)
    assert scored["score"].notna().tolist() == [True, False]
    assert "over 1,000 characters" in scored["note"][1]


def test_a_workbook_that_unpacks_to_gigabytes_is_rejected_unopened():
    file = make_workbook()
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "")
        archive.infolist()[-1].file_size = 2_000_000_000  # as its directory would say
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 GB"):
        read_table(file)


@pytest.mark.slow
def test_a_sheet_that_is_only_declared_huge_is_read():
    file = make_workbook((1_048_575, 16_383, ""))
    assert b"A1:XFD1048576" in zipfile.ZipFile(file).read("xl/worksheets/sheet1.xml")
    assert read_table(file).shape == (1, 2)


@pytest.mark.slow
@on_linux
@pytest.mark.parametrize("column", [90, 16_383])
def test_a_stray_cell_far_from_the_table_is_named(column):
    with pytest.raises(InputError, match="stray cells"):
        read_table(make_workbook((1_048_575, column, "x")))


@pytest.mark.slow
@on_linux
def test_one_text_shared_by_many_cells_cannot_fill_the_memory(monkeypatch):
    monkeypatch.setattr(formats, "MAX_WORKBOOK_MEMORY", 2**27)
    assert len(read_table(make_workbook((2, 0, "x" * 30_000)))) == 2
    with pytest.raises(InputError, match="GB of memory"):
        read_table(make_workbook(*((row, 0, "x" * 30_000) for row in range(2, 5_000))))


def test_parquet_that_unpacks_past_the_limit_can_still_be_streamed(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    file = io.BytesIO(pd.DataFrame({"text": ["x" * 1_000] * 2_000}).to_parquet())
    assert sum(map(len, iter_table_chunks(file))) == 2_000
    with pytest.raises(InputError, match="unpacks"):
        read_table(file)


def test_shared_strings_that_expand_past_the_limit_are_rejected_unopened(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    monkeypatch.delattr(formats, "_run_workbook_reader")
    with pytest.raises(InputError, match="unpacks"):
        read_table(make_workbook(*((row, 0, "x" * 30_000) for row in range(2, 40))))


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_a_table_past_the_limit_is_measured_before_it_is_held(monkeypatch, suffix):
    frame = pd.DataFrame({"sentence1": ["word " * 20] * 5_000, "sentence2": "a sentence"})
    file = io.BytesIO(serialise_table(frame, suffix))
    monkeypatch.setattr(reader, "_MAX_CHUNK_CHARACTERS", 20_000)
    monkeypatch.setattr(reader, "_MAX_UNMEASURED_BYTES", 50_000)
    assert read_table(file).equals(frame)

    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 500_000)
    held_chunks = []
    chunks = reader.read_chunks(
        file, lambda raw: (["a", "b"], raw.cells), None, None, limit_size=True
    )
    with pytest.raises(InputError, match="unpacks"):
        held_chunks.extend(chunks)
    assert sum(map(len, held_chunks)) < 600


@pytest.mark.parametrize("command", [["score-file"], ["duplicates", "--question", "q1"]])
@pytest.mark.parametrize(
    ("last_cell", "max_rows", "cause"),
    [("🎉" * 20_000, 100, "row 30 of the column 'q2' has 40,000"), ("好", 30, "limit of 30 rows")],
    ids=["cell", "rows"],
)
def test_excel_limits_are_checked_before_scoring(
    ssm, fake_model, tmp_path, monkeypatch, command, last_cell, max_rows, cause
):
    monkeypatch.setattr(excel_limits, "MAX_ROWS", max_rows)
    monkeypatch.setattr(reader, "_MAX_CHUNK_CHARACTERS", 50)
    monkeypatch.delattr(Matcher, "judge")
    source = tmp_path / "in.csv"
    source.write_text("q1,q2\n" + "查余额,看余额\n" * 29 + f"查余额,{last_cell}\n", "utf-8")
    status, _, stderr = ssm(*command, source, "--out", tmp_path / "out.xlsx", "--model", fake_model)
    assert status == 2
    assert cause in " ".join(stderr.split())


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["duplicates", "--question", "1"], "8 columns"), (["judge-faq"], "40,000 characters")],
)
def test_retrieval_commands_check_excel_limits_first(
    ssm, fake_model, tmp_path, monkeypatch, command, cause
):
    monkeypatch.setattr(excel_limits, "MAX_COLUMNS", 7)
    monkeypatch.delattr(Retriever, "encode_questions")
    source = tmp_path / "in.csv"
    source.write_text(f"标准问,相似问\n查余额,看余额\n改密码,{'长' * 40_000}\n", "utf-8")
    status, _, stderr = ssm(*command, source, "--out", tmp_path / "out.xlsx", "--model", fake_model)
    assert status == 2
    assert cause in " ".join(stderr.split())


def test_rows_from_list_cells_count_towards_excels_limit(ssm, fake_model, tmp_path, monkeypatch):
    monkeypatch.setattr(excel_limits, "MAX_ROWS", 5)
    monkeypatch.delattr(Matcher, "judge")
    source = tmp_path / "in.jsonl"
    source.write_text(
        (json.dumps({"q1": "查余额", "q2": ["看余额", "改密码", "开发票"]}) + "\n") * 2
    )
    stderr = ssm("score-file", source, "--out", tmp_path / "out.xlsx", "--model", fake_model)[2]
    assert "limit of 5 rows" in " ".join(stderr.split())
