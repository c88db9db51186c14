import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core import InputError, read_pairs
from ssm_core.analysis.faq import read_faq
from ssm_core.data.faq import FaqEntry
from ssm_core.data.questions import read_questions
from ssm_core.data.reader import iter_table_chunks, read_table
from ssm_core.data.summary import NoticeKind, ReadSummary

CHINESE = ["会员到期了怎么续,如何续费会员", "快递丢了找谁,周末能送货吗", "运费谁出,退货包邮吗"]
ENGLISH = ["Can I park here?,Is parking allowed?", "When do you close?,Who runs this shop?"]


def append_cells(rows, cells):
    return [f"{row},{cell}" for row, cell in zip(rows, cells, strict=False)]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("来电人原始诉求记录,知识库里最接近的标题,质检结论", append_cells(CHINESE, "101")),
        ("进线诉求,召回条目,入库日期", append_cells(CHINESE, ["2025/1/7", "2025/2/9", "2025/3/1"])),
        ("他问了什么,系统怎么理解,对吗？", append_cells(CHINESE, "101")),
        ("改写前,改写后", CHINESE),
        ("客户说法,召回", CHINESE),
        ("Asked,Found,Correct", append_cells(ENGLISH, "10")),
        ("Asked,Found,Match", append_cells(ENGLISH, ["yes", "no"])),
        ("Caller message,Closest article", ENGLISH),
        ("Before,After", ENGLISH),
        ("Anchor,Positive", ENGLISH),
    ],
)
def test_a_header_with_unusual_names_is_found(make_file, header, rows):
    table = read_table(make_file("\n".join([header, *rows])))
    assert list(table.columns) == header.split(",")
    assert len(table) == len(rows)


@pytest.mark.parametrize(
    "rows",
    [
        ["续费流程,续费步骤", *CHINESE],
        ["登录问题,无法登录", *CHINESE],
        ["夸奖同事的句子,夸奖领导的句子", *CHINESE],
        ["到账时间,发货时间", *CHINESE],
        ["续费流程,续费步骤,待定", *append_cells(CHINESE, "101")],
        ["续费流程,续费步骤,部分相似", *append_cells(CHINESE, ["相似", "不相似", "相似"])],
        ["Parking,Car park,Yes", *append_cells(ENGLISH, ["yes", "no"])],
        ["pear,plum,0", "title,text,1", "query,question,1"],
        ["登录问题", "会员到期了怎么续", "运费谁出"],
        ["运费", "问题", "会员", "积分"],
    ],
)
def test_a_short_first_row_is_data(make_file, rows):
    assert len(read_table(make_file("\n".join(rows)))) == len(rows)


def test_header_overrides_detection_and_the_summary_says_which_was_taken(make_file):
    file = make_file("\n".join(["左边,右边", *CHINESE]))
    assert len(read_pairs(file, summary=(summary := ReadSummary()))) == 4
    assert summary.format_notices() == ["No header is taken: the data starts at row 1."]
    assert len(read_pairs(file, header=True, summary=(summary := ReadSummary()))) == 3
    assert summary.format_notices() == ["The header is taken from row 1: '左边', '右边'."]
    assert summary.format_notices("zh") == ["第1行被视为表头：“左边”、“右边”。"]
    file = make_file("\n".join(["first,second", *ENGLISH]))
    assert read_pairs(file, header=False)["sentence1"][0] == "first"
    with pytest.raises(InputError, match="header must be True, False or None, got 0"):
        read_pairs(file, header=0)


def test_every_reader_takes_header(make_file):
    file = make_file("续费流程\n运费谁出\n")
    assert [len(read_faq(file, header=value).entries) for value in (None, True)] == [2, 1]
    assert [len(read_questions(file, header=value)[0]) for value in (None, True)] == [2, 1]


def test_naming_a_cell_makes_its_row_the_header(make_file):
    file = make_file("\n".join(["四月抽检", "他怎么说,我怎么答", *CHINESE]))
    assert read_pairs(file, first="我怎么答")["sentence1"][0] == "如何续费会员"
    assert read_questions(file, question="他怎么说")[0].shape == (3, 2)
    faq = read_faq(file, question="他怎么说", answer=2)
    assert faq.entries[0] == FaqEntry("会员到期了怎么续", "如何续费会员")


def test_an_faq_with_unusual_names_is_read(make_file):
    text = "Topic,What callers ask,Also worded,Our reply\nCars,Can I park?,Parking|Car park,Yes.\n"
    text += "Hours,When do you close?,Closing time|Are you open late?,At six."
    faq = read_faq(make_file(text))
    assert faq.entries[0] == FaqEntry("Can I park?", "Yes.", ["Parking", "Car park"])
    assert "The other phrasings are taken from 'Also worded'." in faq.summary.format_notices()


def test_every_skipped_row_is_counted(make_file):
    lines = ["April,,", "", "q1,q2,label", "-,-,-", f"{CHINESE[0]},1", ",,", "只有半句,,"]
    lines += ["q1,q2,label", f"{CHINESE[1]},0", "合计,,2", ""]
    pairs = read_pairs(make_file("\n".join(lines)), summary=(summary := ReadSummary()))
    assert summary.get_row_numbers(pairs.index) == [5, 7, 9]
    assert summary.format_notices() == [
        "The header is taken from row 3: 'q1', 'q2', 'label'.",
        "Rows above the table, skipped: 1 (row 1), starting 'April'.",
        "Blank rows, skipped: 2 (rows 2, 6).",
        "Repeated headers, ruled lines and totals, skipped: 3 (rows 4, 8, 10).",
        "Rows that lack a sentence: 1 (row 7).",
        "Rows without a label: 1 (row 7).",
    ]


@pytest.mark.parametrize("start", ["只有半句\n", "只有半句,\n,\n"])
def test_a_first_row_with_one_sentence_is_counted(make_file, start):
    pairs = read_pairs(make_file(start + "\n".join(CHINESE)), summary=(summary := ReadSummary()))
    assert len(pairs) == 3
    assert summary.notices[NoticeKind.TITLE_ROWS].values == ["只有半句"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_notice_has_a_short_message(language):
    summary = ReadSummary()
    for kind in NoticeKind:
        summary.add_notice(kind, range(1, 5_000), ["{x}\n" * 500])
    messages = summary.format_notices(language)
    assert len(set(messages)) == len(NoticeKind)
    assert max(map(len, messages)) < 200


@settings(max_examples=40)
@given(st.lists(st.booleans(), min_size=1, max_size=12), st.booleans(), st.integers(1, 4))
def test_every_data_row_maps_to_its_row_in_the_file(make_file, is_blank, has_header, max_rows):
    lines = ["q1,q2,line"] if has_header else []
    for blank in [*is_blank, False]:
        lines.append(",," if blank else f"{CHINESE[0]},{len(lines) + 1}")
    summary = ReadSummary()
    for chunk in iter_table_chunks(make_file("\n".join(lines)), max_rows, summary=summary):
        assert summary.get_row_numbers(chunk.index) == list(map(int, chunk.iloc[:, 2]))
    assert len(summary.get_rows(NoticeKind.BLANK_ROWS)) == sum(is_blank)


@pytest.mark.parametrize(
    "text",
    [
        "| q1 | q2 |\n|:--|--:|\n| Can I park? | Is parking allowed? |\n",
        "q1, q2\nCan I park?, Is parking allowed?\n",
    ],
)
def test_spaces_around_delimiters_are_not_text(make_file, text):
    pairs = read_pairs(make_file(text, "pasted.txt"))
    assert pairs.to_numpy().tolist() == [["Can I park?", "Is parking allowed?"]]


def test_extra_cells_in_tab_separated_rows_are_kept_wherever_they_start(make_file):
    row = "captions\t2.5\tA boy kicks a ball.\tA child plays outside."
    lines = [row, f"{row}\tsource-a", *[row] * 120, f"{row}\tsource-a\tsource-b"]
    file = make_file("\n".join(lines), "a.csv")
    pairs = read_pairs(file, positive=2)
    assert pairs["sentence2"].tolist() == ["A child plays outside."] * 123
    assert pairs["column5"][1] == "source-a"
    assert pairs["column6"].tolist() == [""] * 122 + ["source-b"]


@pytest.mark.parametrize(
    ("name", "row", "last_row"),
    [
        ("a.csv", "能退吗,可以退吗,1", "能退吗,可以换吗,0,再看看"),
        ("a.jsonl", '["能退吗", "可以退吗", 1]', '["能退吗", "可以换吗", 0, "再看看"]'),
    ],
)
def test_the_first_chunk_has_the_columns_of_the_last_row(make_file, name, row, last_row):
    chunks = list(iter_table_chunks(make_file(f"{row}\n" * 2000 + last_row, name), 1000))
    assert [chunk.shape for chunk in chunks] == [(1000, 4), (1000, 4), (1, 4)]
    assert chunks[-1].iloc[0].tolist() == ["能退吗", "可以换吗", "0", "再看看"]


def test_a_header_that_names_both_sentences_needs_no_notice(make_file):
    file = make_file("question1,question2,shop\nCan I park?,Is parking allowed?,7\n", "a.csv")
    read_pairs(file, summary=(summary := ReadSummary()))
    assert summary.format_notices() == []


def test_a_documentation_sheet_is_skipped_and_workbook_rows_are_numbered(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "pairs.xlsx", engine="xlsxwriter") as writer:
        pd.DataFrame({"每行一对句子": []}).to_excel(writer, sheet_name="填写说明", index=False)
        frame = pd.DataFrame({"q1": ["运费谁出", None, "几点关门"], "q2": ["邮费", None, "几点"]})
        frame.to_excel(writer, sheet_name="四月", index=False, startrow=2)
    pairs = read_pairs(path, summary=(summary := ReadSummary()))
    assert summary.get_row_numbers(pairs.index) == [4, 6]
    assert summary.format_notices()[0] == "Sheets named as documentation, skipped: '填写说明'."


def test_a_tab_inside_a_sentence_is_refused(make_file):
    lines = [row.replace(",", "\t") for row in append_cells([*CHINESE, "运费,谁出,包邮吗"], "1010")]
    with pytest.raises(InputError, match=r"Row 4 .* 4 cells"):
        read_pairs(make_file("\n".join(lines)))
