import opencc
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ssm_core import Matcher
from ssm_core.analysis.duplicates import find_duplicates
from ssm_core.matcher.validation import validate_pairs

SIMPLIFIER = opencc.OpenCC("tw2s")
WORDS = ["頭髮", "發票", "麵條", "後面", "鐘錶", "鍾先生", "乾淨", "幹活", "的", "在哪裡", "Wifi"]


def normalise_pair(first, second):
    sentences, pairs, _, _ = validate_pairs([first], [second], "model", ["zh"])
    return [sentences[index] for index in pairs[0]]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("鍾老師在嗎", "鐘老師在嗎", ["鍾老师在吗", "鐘老师在吗"]),
        ("這個要乾嗎", "這個要幹嗎", ["这个要乾吗", "这个要幹吗"]),
        ("範經理的電話", "范經理的電話", ["範经理的电话", "范经理的电话"]),
        ("上麵", "上面", ["上麵", "上面"]),
        ("ＶＩＰ 的錶", "vip的表", ["vip的錶", "vip的表"]),
    ],
)
def test_different_traditional_words_stay_different(first, second, expected):
    assert normalise_pair(first, second) == expected
    assert normalise_pair(second, first) == expected[::-1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("鍾老師在嗎", "钟老师在吗"),
        ("鐘老師在嗎", "钟老师在吗"),
        ("那碗麵多少錢", "那碗面多少钱"),
        ("拉麵", "拉面"),
        ("毛巾乾了", "毛巾干了"),
        ("在哪裡開發票", "在哪里開發票"),
        ("臺北的麪店在哪裏", "台北的麵店在哪裡"),
    ],
)
def test_spellings_of_one_word_stay_equal(first, second):
    assert len(set(normalise_pair(first, second))) == 1


def test_different_words_do_not_score_one_by_rule():
    matcher = Matcher.load("edit-distance")
    different, equal = matcher.score(["鍾老師", "鍾老師"], ["鐘老師", "钟老师"])
    assert different < equal == 1
    assert not matcher.explain("鍾老師", "鐘老師").is_identical


def test_different_words_are_not_exact_duplicates(fake_model):
    questions = ["鍾老師", "鐘老師", " 鐘老師", "头发", "頭髮"]
    groups = find_duplicates(questions, fake_model, threshold=1).rows["group"].tolist()
    assert [groups.index(group) for group in groups] == [0, 1, 1, 3, 3]


@seed(0)
@settings(deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map("".join))
def test_traditional_text_equals_its_conversion(text):
    assert len(set(normalise_pair(text, SIMPLIFIER.convert(text)))) == 1
