import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core import InputError, read_pairs
from ssm_core.data.summary import NoticeKind, ReadSummary

PAIR = "Can I park here?\tIs parking allowed?"
SPELLINGS = re.findall(
    r"(\S+)/(\S+)",
    """
    similar/not-similar Similar/Dissimilar duplicate/non-duplicate match/mismatch matched/unmatched
    paraphrase/not_paraphrase entailment/not_entailment same/different positive/negative
    relevant/irrelevant correct/incorrect +1/-1 LABEL_1/LABEL_0 1-相似/0-不相似 √/× ✅/❌
    重复/不重复 重複/非重複 相关/无关 同义/非同义 一样/不一样 正确/错误 正例/负例 命中/未命中
    是/不是 语义相同/语义不同
    """,
)
CLASSES = ["neutral", "entailment", "contradiction", "-"]


@pytest.fixture(scope="module")
def read_labels(make_file):
    def read_label_column(cells, has_header=True, **options):
        lines = ["q1\tq2\tlabel"] * has_header + [f"{PAIR}\t{cell}" for cell in cells]
        return read_pairs(make_file("\n".join(lines)), **options)["label"].tolist()

    return read_label_column


@pytest.mark.parametrize(("yes", "no"), [*SPELLINGS, ("equivalent", "not equivalent")])
def test_usual_spellings_are_read(read_labels, yes, no):
    assert read_labels([yes, no, yes]) == read_labels([yes, no, yes], False) == [1, 0, 1]


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.sampled_from(SPELLINGS[:8]), st.booleans()), min_size=1, max_size=8),
    st.sampled_from([str.upper, str.title, " {} ".format]),
)
def test_spellings_mix_in_any_case(read_labels, rows, restyle):
    cells = [restyle(yes if is_match else no) for (yes, no), is_match in rows]
    assert read_labels(cells) == [int(is_match) for _, is_match in rows]


@pytest.mark.parametrize("stray", ["说不好", "待定", "?", "#N/A", "11", "2", "-1"])
def test_a_stray_label_leaves_its_row_unlabelled(read_labels, stray):
    summary = ReadSummary()
    labels = read_labels(["1", stray, *"01" * 15], summary=summary)
    assert labels == [1, pd.NA, *[0, 1] * 15]
    expected = f"Rows left unlabelled because their label is '{stray}': 1 (row 3)."
    assert summary.format_notices() == [expected]


def test_a_stray_label_is_logged_if_there_is_no_summary(read_labels, caplog):
    assert read_labels(["1", "perhaps", "0"]) == [1, pd.NA, 0]
    assert "'perhaps': 1 (row 3)" in caplog.text


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize(
    ("cells", "positive", "expected"),
    [
        (["0", "3.8", "4", "5"], 4, [0, 0, 1, 1]),
        (["0", "3,8", "n/a", "5"], "3.5", [0, 1, pd.NA, 1]),
        (["4", "5", "4"], 4, [1, 1, 1]),
        (["2", "0", "1", "-1"], 0, [0, 1, 0, pd.NA]),
        (["2", "0", "1"], 1, [1, 0, 1]),
        (["2", "0", "1"], [1], [0, 0, 1]),
        (["2", "0", "oops", "1", "2"], [2], [1, 0, pd.NA, 0, 1]),
        (["2", "0", "1"], "=1", [0, 0, 1]),
        (["2", "0", "1"], "0,2", [1, 1, 0]),
        (CLASSES, "Entailment", [0, 1, 0, pd.NA]),
        (CLASSES, ["entailment", "neutral"], [1, 1, 0, pd.NA]),
    ],
)
def test_grades_and_classes_need_positive(read_labels, has_header, cells, positive, expected):
    with pytest.raises(InputError, match=f"'{cells[0]}'.*set positive"):
        read_labels(cells, has_header)
    assert read_labels(cells, has_header, positive=positive) == expected


@settings(max_examples=30)
@given(st.lists(st.integers(0, 100), max_size=8), st.integers(2, 100))
def test_a_number_is_the_lowest_matching_grade(read_labels, grades, min_grade):
    summary, grades = ReadSummary(), [*grades, min_grade]
    labels = read_labels(grades, positive=min_grade, summary=summary)
    assert labels == [int(grade >= min_grade) for grade in grades]
    matching = summary.notices[NoticeKind.POSITIVE_LABELS].values
    assert list(map(int, matching)) == sorted({grade for grade in grades if grade >= min_grade})


@pytest.mark.parametrize("positive", ["entailment,nuetral", 3, []])
def test_positive_must_fit_the_labels(read_labels, positive):
    with pytest.raises(InputError, match=r"holds 'neutral', 'entailment', .* positive is"):
        read_labels(CLASSES, positive=positive)


def test_positive_finds_a_column_of_unknown_name_or_is_refused(make_file):
    file = make_file(f"q1\tq2\tfit\n{PAIR}\tlow\n{PAIR}\thigh")
    assert read_pairs(file, positive="high")["label"].tolist() == [0, 1]
    with pytest.raises(InputError, match="no column holds labels"):
        read_pairs(file, positive="medium")


def test_an_annotator_number_is_not_the_label(make_file):
    lines = [f"{number}\t{PAIR}\t{label}" for number, label in zip("1122", "1001", strict=True)]
    assert read_pairs(make_file("\n".join(lines)))["label"].tolist() == [1, 0, 0, 1]
