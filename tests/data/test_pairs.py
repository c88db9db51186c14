import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core import InputError, read_pairs
from ssm_core.data.columns import PairColumns, find_pair_columns

FIRST = ["快递到哪里了能查一下吗", "这件衣服可以退货吗", "你们周末几点开始营业"]
SECOND = ["帮我看看包裹现在的位置", "这件衣服还有别的颜色吗", "星期六你们什么时候开门"]
THIRD = ["物流问题", "售后问题", "门店问题"]
LABELS = ["1", "0", "1"]
IDS = ["1", "2", "3"]


def make_upload(*columns, header=None):
    rows = [*([header] if header else []), *zip(*columns, strict=True)]
    return io.BytesIO("\n".join(map("\t".join, rows)).encode("utf-8-sig"))


def assert_expected_pairs(pairs, labelled=True):
    assert pairs["sentence1"].tolist() == FIRST
    assert pairs["sentence2"].tolist() == SECOND
    assert ("label" in pairs) == labelled
    if labelled:
        assert pairs["label"].dtype == "Int8"
        assert pairs["label"].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "header",
    [
        None,
        ["Sentence 1", "SENTENCE_2", " Label "],
        ["text_a", "text_b", "is_duplicate"],
        ["#1 String", "#2 String", "Quality"],
        ["问题１", "问题２", "是否相似"],
        ["标准问", "相似问", "标签"],
        ["mine", "his", "verdict"],
        ["客户原话", "知识库条目", "人工判断"],
        ["0", "1", "2"],
    ],
)
def test_headers(header):
    assert_expected_pairs(read_pairs(make_upload(FIRST, SECOND, LABELS, header=header)))


@settings(max_examples=25)
@given(st.permutations(range(5)), st.sampled_from([str.upper, str.title, str]))
def test_named_columns_in_any_order_and_case(order, case):
    names = ["question1", "question2", "label", "id", "topic"]
    columns = [FIRST, SECOND, LABELS, IDS, THIRD]
    file = make_upload(
        *(columns[index] for index in order), header=[case(names[index]) for index in order]
    )
    pairs = read_pairs(file)
    assert_expected_pairs(pairs)
    assert list(pairs.columns[3:]) == [case(names[index]) for index in order if index > 2]


@pytest.mark.parametrize("ids", [IDS, ["0", "1", "2"], ["q1", "q2", "q3"], ["2024-05-01"] * 3])
def test_ids_without_a_header(ids):
    assert_expected_pairs(read_pairs(make_upload(ids, FIRST, SECOND, LABELS)))
    assert_expected_pairs(read_pairs(make_upload(LABELS, ids, FIRST, SECOND)))
    assert_expected_pairs(read_pairs(make_upload(ids, FIRST, SECOND)), labelled=False)


@pytest.mark.parametrize(
    ("yes", "no"),
    [("1.0", "0,0"), ("TRUE", "false"), ("Yes", " no"), ("是", "否"), ("１", "0E+00"), ("Y", "N")],
)
def test_label_spellings(yes, no):
    assert_expected_pairs(read_pairs(make_upload(FIRST, SECOND, [yes, no, yes])))


def test_two_row_numbers_are_not_labels():
    assert "label" not in read_pairs(make_upload(["0", "1"], FIRST[:2], SECOND[:2]))
    assert "label" in read_pairs(make_upload(FIRST[:2], SECOND[:2], ["0", "1"]))


def test_blank_cells_stay():
    pairs = read_pairs(make_upload(FIRST, ["", *SECOND[1:]], ["1", "", "0"]))
    assert pairs["sentence2"][0] == ""
    assert pairs["label"].tolist() == [1, pd.NA, 0]


@pytest.mark.parametrize("header", [None, ["q1", "q2", "label"]])
def test_an_empty_label_column_is_no_label(header):
    pairs = read_pairs(make_upload(FIRST, SECOND, [""] * 3, header=header))
    assert list(pairs.columns) == ["sentence1", "sentence2"]


def test_an_earlier_prediction_is_not_a_label():
    header = ["q1", "q2", "score", "match", "note"]
    file = make_upload(FIRST, SECOND, ["0.9", "0.1", "0.8"], LABELS, [""] * 3, header=header)
    assert_expected_pairs(read_pairs(file), labelled=False)


@pytest.mark.parametrize(
    ("third", "header", "cause", "remedy"),
    [
        (THIRD, None, "More than two .* 3 'column3'", {"first": 1, "second": "2"}),
        (["4.5", "0", "3"], None, "'0', '3', '4.5': set positive", {"label": "none"}),
        (
            ["5", "0", "2"],
            ["q1", "q2", "similarity"],
            "'0', '2', '5': set positive",
            {"label": "none"},
        ),
        (["high", "low", "0"], ["q1", "q2", "label"], "'0', 'high', 'low'", {"label": "None"}),
        (LABELS, ["q1", "q2", "urgent"], "unclear .* 'urgent'", {"label": "none"}),
    ],
)
def test_ambiguity_is_rejected_without_selectors(third, header, cause, remedy):
    file = make_upload(FIRST, SECOND, third, header=header)
    with pytest.raises(InputError, match=cause):
        read_pairs(file)
    assert_expected_pairs(read_pairs(file, **remedy), labelled=False)


def test_two_possible_label_columns():
    file = make_upload(FIRST, SECOND, ["0"] * 3, LABELS)
    with pytest.raises(InputError, match="3 'column3', 4 'column4'"):
        read_pairs(file)
    assert_expected_pairs(read_pairs(file, label=4))


def test_selectors_override_names_and_lose_no_column():
    header = ["sentence1", "sentence2", "Fixed", "label", "checked"]
    file = make_upload(THIRD, SECOND, FIRST, IDS, LABELS, header=header)
    pairs = read_pairs(file, first="fixed", label="CHECKED")
    assert_expected_pairs(pairs)
    assert pairs["sentence1_2"].tolist() == THIRD
    assert pairs["label_2"].tolist() == IDS


@pytest.mark.parametrize(
    ("selectors", "cause"),
    [
        ({"first": "absent"}, "no column 'absent'.* 1 'column1'"),
        ({"second": 0}, "no column '0'"),
        ({"first": 1, "second": "column1"}, "twice"),
        ({}, "Fewer than two"),
    ],
)
def test_invalid_selectors(selectors, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(make_upload(IDS, FIRST), **selectors)


def test_find_columns_gives_the_tables_own_names():
    table = pd.DataFrame({"q1": IDS, "Question2": SECOND, "Question1": FIRST})
    assert find_pair_columns(table) == PairColumns("Question1", "Question2", None)


def test_paths(tmp_path):
    path = tmp_path / "句子.TSV"
    path.write_bytes(make_upload(FIRST, SECOND, LABELS).getvalue())
    assert_expected_pairs(read_pairs(path))
    assert_expected_pairs(read_pairs(str(path)))
