import csv
import datetime
import io
import json
import tracemalloc

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core import InputError, read_pairs
from ssm_core.data.reader import iter_table_chunks, read_table
from ssm_core.tables import decoding, limits

NAMES = ["sentence1", "sentence2", "label"]
ROWS = [
    ["我想知道這個月的電話費是多少", "請問這個月的話費一共多少錢", "1"],
    ["今天下午的會議在哪裡開", "明天早上有沒有去機場的車", "0"],
    ["NA", "007", "0"],
    ["1e5", "null", ""],
]


def make_upload(data, name="pairs.csv"):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    file.name = name
    return file


def read_cells(data, name="pairs.csv"):
    return read_table(make_upload(data, name)).to_numpy().tolist()


def format_delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def make_workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if name == "hidden":
                sheet.hide()
    return make_upload(file.getvalue(), "pairs.xlsx")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "big5"])
@pytest.mark.parametrize(("delimiter", "ending"), [(",", "\r\n"), ("\t", "\n"), (";", "\r")])
def test_encodings_delimiters_and_line_ends(encoding, delimiter, ending):
    text = format_delimited([NAMES, *ROWS], delimiter=delimiter, lineterminator=ending)
    table = read_table(make_upload(text.encode(encoding)))
    assert list(table.columns) == NAMES
    assert table.to_numpy().tolist() == ROWS


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_encoding_is_detected_after_an_ascii_block(encoding):
    ascii_row = ["how are you " * 100, "how do you do", "1"]
    rows = [ascii_row] * (decoding.SAMPLE_BYTES // 1_000) + ROWS[:2] * 6_000
    assert read_cells(format_delimited(rows).encode(encoding)) == rows


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "values"])
def test_json_layouts(orient):
    assert read_cells(pd.DataFrame(ROWS, columns=NAMES).to_json(orient=orient), "a.json") == ROWS


def test_json_wrapped_or_by_column():
    frame = pd.DataFrame(ROWS, columns=NAMES)
    wrapped = {"version": 2, "pairs": frame.to_dict("records")}
    assert read_cells(json.dumps(wrapped, indent=1), "a.json") == ROWS
    assert read_cells(json.dumps(frame.to_dict("list")), "a.txt") == ROWS


def test_json_lines_keep_late_keys_and_numbers_as_typed():
    text = '{"a": "x", "b": 1e5}\n\n{"b": null, "a": true, "c": ["字"]}\n'
    assert read_cells(text, "a.json") == [["x", "1e5", ""], ["true", "", '["字"]']]


def test_parquet_cells_become_text():
    frame = pd.DataFrame({"id": [2**60, 2], "text": ["NA", None], "label": [1.0, None]})
    assert read_cells(frame.to_parquet(), "a.parquet") == [[str(2**60), "NA", "1"], ["2", "", ""]]


def test_workbook_cells_become_text():
    rows = [["Survey"], [], [*NAMES, "date"], ["007", 12, 1, datetime.date(2024, 3, 1)]]
    table = read_table(make_workbook(data=rows, empty=[], hidden=ROWS))
    assert table.to_numpy().tolist() == [["007", "12", "1", "2024-03-01"]]


def test_several_sheets_need_a_choice():
    file = make_workbook(train=ROWS, test=ROWS[:2])
    with pytest.raises(InputError, match="train, test"):
        read_table(file)
    assert len(read_table(file, sheet="TEST")) == len(read_table(file, sheet=2)) == 2
    with pytest.raises(InputError, match="no sheet 'dev'"):
        read_table(file, sheet="dev")


@pytest.mark.parametrize("title", ["March\n\n", "March,,\n,,\n", "sep=,\n", "Made,2024\n"])
def test_titles_and_empty_rows_are_skipped(title):
    assert (
        read_cells(title + format_delimited([NAMES, ROWS[0], [], ["", " ", ""], *ROWS[1:]])) == ROWS
    )


def test_title_above_ids_without_a_header():
    rows = [[str(number), *row] for number, row in enumerate(ROWS)]
    assert read_cells("March,,,\n" + format_delimited(rows)) == rows


@pytest.mark.parametrize(
    "first", [["只有一句话", "", ""], ["这是第一句很普通的话", "这是第二句很普通的话", "n/a"]]
)
def test_an_odd_first_row_is_not_lost(first):
    table = read_table(make_upload(format_delimited([first, *ROWS[:2]])))
    assert list(table.columns) == ["column1", "column2", "column3"]
    assert table.iloc[0].tolist() == first


def test_blank_and_repeated_names():
    table = read_table(make_upload(",text,text, text_2 \n0,a,b,c\n"))
    assert list(table.columns) == ["column1", "text", "text_3", "text_2"]


def test_a_list_of_questions_is_one_column():
    lines = ["Hi, how do I pay?", '"Where is it', 'Is the screen 15"', "Can I cancel?"]
    assert read_cells("\n".join(lines), "a.txt") == [[line] for line in lines]


def test_stray_quotes_never_merge_tab_rows():
    rows = [['"Wait', "he said", "1"], ['it is 15"', '"Go," I said', "0"], ['"Yes."', "ok", "1"]]
    assert read_cells("\n".join(map("\t".join, rows)), "a.tsv") == rows


def test_pasted_cells_mix_bare_quotes_and_quoted_newlines():
    text = 'a 15" screen\t"two\nlines"\nplain text\tmore text\n'
    assert read_cells(text, "pasted") == [
        ['a 15" screen', "two\nlines"],
        ["plain text", "more text"],
    ]


def test_typed_csv():
    text = 'text_a, text_b, label\n"one, two", "three, four", 1\n"Go" he said,stop,0\nshort,row\n'
    assert read_cells(text) == [
        ["one, two", "three, four", "1"],
        ['"Go" he said', "stop", "0"],
        ["short", "row", ""],
    ]


def test_a_tab_in_every_row_does_not_make_a_tab_file():
    assert read_cells("id,q1,q2\n\t01,ab,cd\n\t02,ef,gh\n")[1] == ["\t02", "ef", "gh"]


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        ("", "a.csv", "no rows"),
        ("", "a.json", "no rows"),
        ("sentence1,sentence2\n", "a.csv", "no rows"),
        ("q1,q2\nab,cd\n\nwell, yes,no\nef,gh\n", "a.csv", "Row 4 .* 3 cells"),
        ('q1,q2,label\nab,cd,1\nef,"cut of', "a.csv", "Row 3 has a stray quote"),
        ('{"a": 1}\n{"a": 2}\n{"a": ', "a.jsonl", "Line 3"),
        ('{"a": 1}\n[2]\n', "a.jsonl", "every record"),
        ('{"train": [{"a": 1}], "dev": [{"a": 1}]}', "a.json", "train, dev"),
        ('{"a": "\\ud83d", "b": "x"}', "a.json", "damaged"),
        (b"PK\x03\x04 cut off", "a.xlsx", "workbook"),
        (b"PAR1 cut off", "a.parquet", "Parquet"),
        (bytes(range(256)) * 4, "a.png", "not text"),
    ],
)
def test_errors_name_the_cause(data, name, cause):
    with pytest.raises(InputError, match=cause):
        read_table(make_upload(data, name))


def test_missing_file_and_directory(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(path)


def test_only_whole_reads_have_a_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    file = make_upload(format_delimited(ROWS))
    assert [list(chunk.index) for chunk in iter_table_chunks(file, max_rows=3)] == [[0, 1, 2], [3]]
    with pytest.raises(InputError, match="over the limit"):
        read_table(file)
    with pytest.raises(InputError, match="over the limit"):
        next(iter_table_chunks(make_workbook(data=ROWS)))


@pytest.mark.parametrize("line", ["{0} a,{0} b\n", '{{"a": "{0}", "b": "{0}"}}\n'])
def test_chunked_reading_takes_bounded_memory(tmp_path, line):
    path = tmp_path / "long.txt"
    path.write_text(line.format("word " * 200) * 3000)
    tracemalloc.start()
    rows = sum(len(chunk) for chunk in iter_table_chunks(path, max_rows=100))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert rows == 3000
    assert peak < path.stat().st_size / 3


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.text("ab ,;\"'\n", max_size=6), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",\t;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_csv_writer_output_round_trips(pairs, delimiter, quoting):
    rows = [[*pair, "1"] for pair in pairs]
    assert (
        read_cells(format_delimited([NAMES, *rows], delimiter=delimiter, quoting=quoting)) == rows
    )


@settings(max_examples=60)
@given(st.lists(st.lists(st.text('a ,"', max_size=4), min_size=2, max_size=2), min_size=1))
def test_unquoted_tab_files_keep_every_row(pairs):
    rows = [['6" nail', "nail", "0"], *([*pair, "1"] for pair in pairs)]
    assert read_cells("\n".join(map("\t".join, [NAMES, *rows])), "a.tsv") == rows


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("我的訂單在哪裏可以看到", "cp950"),
        ("What’s the fee for a late payment?", "cp1252"),
        *(("\x1b[32m怎么修改登录密码\x1b[0m", name) for name in ("utf-8", "gbk", "utf-16")),
        ("\x1b[31mIs the café open?\x1b[0m", "utf-8"),
        ("怎么修改登录密码\0\0", "gbk"),
        ("Leë Sälô-Roçlädî", "utf-8"),
        ("Is it 20°±5°?", "utf-8"),
    ],
)
def test_rare_and_control_characters_are_decoded(text, encoding):
    rows = [[text, "How do I pay my bill?", "1"]]
    assert read_cells(format_delimited([NAMES, *rows]).encode(encoding)) == rows


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_equally_ranked_encodings_are_both_named_and_the_option_selects_one(encoding):
    rows = [["What’s the fee for a late payment?", "How do I pay my bill?", "1"]]
    file = make_upload(format_delimited([NAMES, *rows]).encode(encoding))
    with pytest.raises(InputError, match=r"cp950 and gb18030 .* set encoding"):
        read_pairs(file)
    assert read_pairs(file, encoding=encoding)["sentence1"].tolist() == [rows[0][0]]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_encoding_option_reads_an_undetectable_encoding(name):
    frame = pd.DataFrame(ROWS, columns=NAMES)
    json_lines = frame.to_json(orient="records", lines=True, force_ascii=False)
    text = frame.to_csv(index=False) if name == "a.csv" else json_lines
    file = make_upload(text.encode("utf-16-le"), name)
    with pytest.raises(InputError, match=r"not text.* set encoding"):
        read_table(file)
    assert read_table(file, encoding="utf-16-le").to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("utf-9", "got 'utf-9'"), ("hex", "got 'hex'"), ("utf-8", "another encoding: set encoding")],
)
def test_invalid_or_wrong_encoding_is_rejected(encoding, message):
    with pytest.raises(InputError, match=message):
        read_pairs(make_upload(format_delimited(ROWS).encode("gbk")), encoding=encoding)


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl"])
def test_a_markdown_fence_is_skipped_but_not_one_in_a_cell(kind):
    rows = [*ROWS, ["run\n```\nls\n```\nnow", "list the files", "1"]]
    frame = pd.DataFrame(rows, columns=NAMES)
    text = frame.to_json(orient="records", lines=kind == "jsonl")
    body = format_delimited([NAMES, *rows]) if kind == "csv" else text
    assert read_cells(f"```{kind}\n{body}\n```\n\n", "pasted.txt") == rows


@pytest.mark.parametrize("title", ["", "March,\n,\n", "sep=,\n"])
def test_names_that_only_an_faq_has_are_found_below_a_title(title):
    table = read_table(make_upload(f"{title}query,expected\n怎么退货,如何退货\n"))
    assert table.to_dict("list") == {"query": ["怎么退货"], "expected": ["如何退货"]}


@pytest.mark.parametrize("line", ["Open the app", "Go on, then stop, then wait", "| a | b |\t|"])
@pytest.mark.parametrize(("entry_count", "line_count"), [(100, 20), (3, 450)])
@pytest.mark.parametrize(("delimiter", "name"), [(",", "a.csv"), (";", "a.txt"), ("\t", "a.tsv")])
def test_quoted_cells_of_many_lines_do_not_mislead_delimiter_detection(
    line, entry_count, line_count, delimiter, name
):
    rows = [[f"How do I do {i}?", "\n".join([line] * line_count)] for i in range(entry_count)]
    text = format_delimited([["question", "answer"], *rows], delimiter=delimiter)
    assert read_cells(text, name) == rows


@pytest.mark.parametrize("cell", ["one line\n" * 15_000, "a, b\n" * 30_000, "x," * 70_000], ids=len)
@pytest.mark.parametrize(("row", "column"), [(1, 0), (1, 1), (250, 1)])
@pytest.mark.parametrize("delimiter", ",\t")
def test_a_quoted_cell_past_the_limit_is_rejected_with_its_row(cell, row, column, delimiter):
    rows = [["question", "answer"], *(["How do I pay?", "By card."] for _ in range(300))]
    rows[row][column] = f'"{cell}"'
    with pytest.raises(InputError, match=f"Row {row + 1} has a quoted cell of more than 131,072"):
        read_cells("\n".join(map(delimiter.join, rows)))


@pytest.mark.parametrize("delimiter", ",\t")
def test_an_unclosed_quote_in_a_long_file_is_not_a_long_cell(delimiter):
    rows = [['"Wait', "he said", "1"], *[["word " * 100, "another sentence", "0"]] * 400]
    assert read_cells("\n".join(map(delimiter.join, [NAMES, *rows]))) == rows


def test_apostrophes_are_removed_only_where_the_writer_adds_them():
    text = "q1,q2\n'=1+1,'Tis so\n"
    assert read_cells(text) == [["'=1+1", "'Tis so"]]
    assert read_cells("\ufeff" + text) == [["=1+1", "'Tis so"]]
