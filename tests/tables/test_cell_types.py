import io
import json
import re
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ssm_core import Matcher, read_pairs
from ssm_core.analysis.cases import load_cases
from ssm_core.analysis.review import export_table
from ssm_core.analysis.scored_files import score_file
from ssm_core.data.reader import iter_table_chunks, read_table
from ssm_core.storage import datasets
from ssm_core.tables.cells import make_cell
from ssm_core.tables.frames import decode_cell_types, encode_cell_types
from ssm_core.tables.writer import OUTPUT_SUFFIXES, serialise_table, write_table

PAIR = {"sentence1": "怎么查余额", "sentence2": "如何查看余额"}
PAIR_OPTIONS = {"first": "sentence1", "second": "sentence2"}
LONG_ID = 320583198712250019
# The value and number format of a workbook's cell, then its text and JSON value.
WORKBOOK_CELLS = {
    "branch": (42, "000000", "000042", "000042"),
    "phone": (2155501, r"000\-00000", "021-55501", "021-55501"),
    "count": (3, None, "3", 3),
    "price": (19.9, '"¥"#,##0.00', "19.9", 19.9),
    "rate": (0.125, 10, "0.125", 0.125),
    "card": (6.22848040256489e17, 1, "622848040256489000", 622848040256489000),
    "account": (str(LONG_ID), None, str(LONG_ID), str(LONG_ID)),
    "day": (date(2025, 6, 30), 14, "2025-06-30", "2025-06-30"),
    "opened": (datetime(2025, 6, 30, 8, 5), "m/d h:mm", *["2025-06-30 08:05:00"] * 2),
    "wait": (timedelta(hours=26), "[h]:mm", "26:00:00", "26:00:00"),
    "urgent": (False, None, "false", False),
    "owner": (None, None, "", None),
}
ARROW_COLUMNS = {
    "id": pa.array([None, LONG_ID]),
    "small": pa.array([1, 2], pa.uint8()),
    "weight": pa.array([0.1, float("inf")], pa.float32()),
    "amount": pa.array([Decimal("12.50"), None], pa.decimal128(9, 2)),
    "created": pa.array([0, 1_700_000_000_123_456_789], pa.timestamp("ns", "Asia/Shanghai")),
    "day": pa.array([date(1850, 1, 1), date(2025, 6, 30)]),
    "clock": pa.array([time(8, 5), None]),
    "wait": pa.array([timedelta(seconds=-90), timedelta(days=2)]),
    "flag": pa.array([None, True]),
    "digest": pa.array([b"\xff\x00", b"base64:"]),
    "tags": pa.array([[], ["甲", None]]),
    "events": pa.array([[{"at": datetime(2025, 1, 1, tzinfo=UTC), "raw": b"\xfe"}], None]),
    "counts": pa.array([[(1, date(2025, 1, 1))], []], pa.map_(pa.int32(), pa.date32())),
    "unused": pa.array([None, None], pa.int16()),
    "comment": pa.array(["", None], pa.large_string()),
}

texts = st.text(st.sampled_from("a0字😀 ,;|\"'=+-@\t\r\n<&\\_x\x01"), max_size=8)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda children: st.lists(children, max_size=3) | st.dictionaries(texts, children, max_size=2),
    max_leaves=4,
)
values = st.one_of(
    json_values,
    st.dates(),
    st.datetimes(),
    st.times(),
    st.timedeltas(timedelta(days=-999), timedelta(days=999)),
    st.decimals(-(10**20), 10**20, places=2),
    st.binary(max_size=4),
)


@pytest.fixture
def score(fake_model, tmp_path):
    def score_bytes(data, suffix, **options):
        source, output_path = tmp_path / "input", tmp_path / f"output{suffix}"
        source.write_bytes(data)
        score_file(source, output_path, Matcher.load(fake_model), **PAIR_OPTIONS, **options)
        return output_path

    return score_bytes


def make_workbook():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        workbook.add_worksheet("empty")
        sheet = workbook.add_worksheet()
        sheet.write_row(2, 1, [*PAIR, *WORKBOOK_CELLS])
        sheet.write_row(4, 1, PAIR.values())
        for column, (value, number_format, *_) in enumerate(WORKBOOK_CELLS.values(), 3):
            style = number_format and workbook.add_format({"num_format": number_format})
            sheet.write(4, column, value, style)
    return file.getvalue()


def make_parquet():
    file = io.BytesIO()
    pq.write_table(
        pa.table({name: [text] * 2 for name, text in PAIR.items()} | ARROW_COLUMNS), file
    )
    return file.getvalue()


def make_json_lines(records):
    return "".join(json.dumps(PAIR | record) + "\n" for record in records).encode()


def make_frame(cells):
    return pd.DataFrame({**PAIR, "extra": pd.Series(cells, dtype=object)})


def describe_cells(frame):
    return [(str(cell), getattr(cell, "type", None)) for cell in frame.to_numpy().flat]


def test_a_workbook_keeps_its_types_and_number_formats(score):
    output_path = score(make_workbook(), ".xlsx")
    cells = read_table(output_path)[list(WORKBOOK_CELLS)]
    assert describe_cells(cells) == describe_cells(
        read_table(io.BytesIO(make_workbook()))[cells.columns]
    )
    for name, (_, number_format, text, _) in WORKBOOK_CELLS.items():
        assert cells[name][0] == text
        assert not number_format or cells[name][0].type.number_format == number_format
    sheet = zipfile.ZipFile(output_path).read("xl/worksheets/sheet1.xml").decode()
    assert re.search(r'<c r="C2" s="\d+"><v>42</v>', sheet)


def test_workbook_cells_in_other_formats(score):
    record = json.loads(score(make_workbook(), ".jsonl").read_bytes())
    row = pd.read_csv(score(make_workbook(), ".csv"), dtype=str, na_filter=False).iloc[0]
    for name, (*_, text, value) in WORKBOOK_CELLS.items():
        assert (row[name], record[name], type(record[name])) == (text, value, type(value))
    (record,) = pq.read_table(score(make_workbook(), ".parquet")).to_pylist()
    for name in "count", "price", "day", "opened", "wait", "urgent", "owner":
        assert record[name] == WORKBOOK_CELLS[name][0]
    assert record["branch"] == "000042"


def test_parquet_keeps_its_types_and_values(score):
    output_path = score(make_parquet(), ".parquet", chunk_rows=1)
    expected = pq.read_table(io.BytesIO(make_parquet()), columns=list(ARROW_COLUMNS))
    assert pq.read_table(output_path, columns=list(ARROW_COLUMNS)).equals(expected)
    assert pd.read_parquet(output_path)["id"].tolist() == [pd.NA, LONG_ID]


def test_excel_gets_text_for_a_value_that_it_would_alter(score):
    table = read_table(score(make_parquet(), ".xlsx"))
    assert describe_cells(table[["id", "created", "day"]])[2:5] == [
        ("1850-01-01", None),
        (str(LONG_ID), None),
        ("2023-11-15 06:13:20.123456789+08:00", None),
    ]
    assert table["amount"][0].type.number_format == "0.00"
    assert table["day"][1].value == date(2025, 6, 30)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([None, 1, 2.5], [None, 1.0, 2.5]),
        (
            [[], None, [{"a": 1}], [{"b": "x"}]],
            [[], None, [{"a": 1, "b": None}], [{"a": None, "b": "x"}]],
        ),
        ([1, None, "n/a"], ["1", None, "n/a"]),
        (["n/a", None, 1], ["n/a", None, "1"]),
        ([LONG_ID, 0.5], [str(LONG_ID), "0.5"]),
        ([0.5, True], ["0.5", "true"]),
        ([{}, 2**70], ["{}", str(2**70)]),
    ],
)
@pytest.mark.parametrize("chunk_rows", [1, 10])
def test_a_parquet_column_takes_a_type_that_fits_all_chunks(tmp_path, values, expected, chunk_rows):
    source = io.BytesIO(make_json_lines({"extra": value} for value in values))
    write_table(iter_table_chunks(source, chunk_rows), tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["extra"].to_pylist() == expected


@settings(max_examples=60)
@given(st.lists(json_values, min_size=1, max_size=4))
def test_json_lines_round_trip(cells):
    source = make_json_lines({"extra": cell} for cell in cells)
    file = io.BytesIO(source)
    file.name = "pairs.jsonl"
    output = serialise_table(read_table(file), ".jsonl")
    assert repr([json.loads(line)["extra"] for line in output.splitlines()]) == repr(cells)


@given(values.filter(lambda value: not isinstance(value, str)))
def test_a_cell_gives_back_its_value(value):
    assert make_cell(value).value == value


@pytest.mark.slow
@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
@settings(max_examples=8)
@given(st.lists(st.one_of(texts, values), min_size=30, max_size=40))
@example([0.1 + 0.2, LONG_ID, "'=1", "-", "'-3.5", "+1 555", ' a, "b"', "a\tb\tc\nd"])
def test_cells_read_back_as_they_went_in(suffix, cells):
    frame = make_frame([make_cell(cell) for cell in cells])
    table = read_table(io.BytesIO(serialise_table(frame, suffix)))
    for before, after in zip(frame["extra"], table["extra"], strict=True):
        assert after == before or float(after) == float(before)  # 12.50 is 12.5 in a workbook


@settings(max_examples=25)
@given(st.lists(values, min_size=1, max_size=5))
def test_stored_cells_keep_their_types(cells):
    frame = make_frame([make_cell(cell, "0.0") for cell in cells])
    stored = io.BytesIO(serialise_table(encode_cell_types(frame), ".parquet"))
    assert describe_cells(decode_cell_types(pd.read_parquet(stored))) == describe_cells(frame)


def test_types_pass_through_a_data_set_and_the_export_of_its_errors(fake_model):
    original = read_pairs(io.BytesIO(make_workbook()), **PAIR_OPTIONS, label="none")
    datasets.save_dataset("typed", original.assign(label=1))
    datasets.add_pair("typed", "怎么改密码", "今天天气好吗", False)
    cases = load_cases("typed", fake_model)
    exported = export_table(cases, np.argsort(cases.table["row"].to_numpy()), {})
    for frame in datasets.load_dataset("typed"), exported:
        table = read_table(io.BytesIO(serialise_table(frame, ".xlsx")))[list(WORKBOOK_CELLS)]
        assert describe_cells(table[:1]) == describe_cells(original[table.columns])
        assert set(table.iloc[1]) == {""}


@pytest.mark.slow
def test_types_pass_through_duplicates(ssm, fake_model, tmp_path):
    records = [{"id": LONG_ID, "tags": ["a"], "seen": None}, {"id": 2, "tags": [], "seen": 0.5}]
    source, output_path = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_bytes(make_json_lines(records))
    ssm("duplicates", source, "--out", output_path, "--model", fake_model, "--question", "1")
    output = map(json.loads, output_path.read_bytes().splitlines())
    assert [{name: record[name] for name in records[0]} for record in output] == records


def test_only_an_export_that_has_the_long_cell_is_past_excels_limit(fake_model):
    datasets.save_dataset("long", make_frame(["short", "x" * 40_000]).assign(label=1))
    cases = load_cases("long", fake_model)
    short_row, long_row = np.argsort(cases.table["row"].to_numpy())[:, None]
    assert cases.get_excel_limit_error(short_row) is None
    assert "'extra' has 40,000 characters" in cases.get_excel_limit_error(long_row)
