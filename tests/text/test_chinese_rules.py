from itertools import combinations
from random import Random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ssm_core.text.normalise import normalise_text, normalise_texts
from ssm_core.text.rules.chinese import RULES
from ssm_core.text.rules.chinese_frames import fill_frames
from ssm_core.text.rules.chinese_lexicon import get_word_list, read_lexicon_table
from ssm_core.text.rules.chinese_numbers import format_chinese_numeral
from ssm_core.text.rules.rule import MEANING_CHANGING_KINDS, MEANING_PRESERVING_KINDS, read_lexicon

TEXT_FRAGMENTS = [
    "怎么",
    "为什么",
    "不",
    "能",
    "北京",
    "到",
    "和",
    "上海",
    "0",
    "25",
    "天",
    "吗",
    " ",
    ",",
    "a",
]


def collect_edits(kind, text):
    """Collect the second sides that the rules of `kind` pair with an unchanged `text`."""
    pairs = (rule(text, Random(rng_seed)) for rule in RULES[kind] for rng_seed in range(150))
    return {pair[1] for pair in pairs if pair and pair[0] == text}


def test_every_kind_has_rules():
    assert tuple(RULES) == MEANING_CHANGING_KINDS + MEANING_PRESERVING_KINDS


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("negation", "这张卡为什么不能取现", "这张卡为什么能取现"),
        ("number", "行李超重3公斤怎么收费", "行李超重30公斤怎么收费"),
        ("entity", "哪家店收日元", "哪家店收欧元"),
        ("antonym", "报销单据怎么上传", "报销单据怎么下载"),
        ("time", "明天泳池开放吗", "后天泳池开放吗"),
        ("question_type", "新校区什么时候招生", "新校区在哪里招生"),
        ("swap", "兰州到厦门的卧铺好买吗", "厦门到兰州的卧铺好买吗"),
        ("synonym", "这间酒店有烘干机吗", "这间宾馆有烘干机吗"),
        ("synonym", "阳台能不能养鸽子", "阳台能养鸽子吗"),
        ("filler", "门禁卡怎么补", "门禁卡怎么补呢"),
        ("typo", "门店的订单查不到", "门店的定单查不到"),
        ("reorder", "燕麦和荞麦有什么区别", "荞麦和燕麦有什么区别"),
    ],
)
def test_rules_of_a_kind_generate_the_expected_edit(kind, text, expected):
    assert expected in collect_edits(kind, text)


@pytest.mark.parametrize("text", ["阳台能不能养鸽子", "楼下有没有车位", "押金不能退吗"])
def test_yes_no_questions_are_not_negated(text):
    assert not collect_edits("negation", text)


def test_only_directed_arguments_count_as_a_swap():
    assert "厦门到兰州的卧铺" not in collect_edits("reorder", "兰州到厦门的卧铺")
    assert not collect_edits("swap", "兰州和厦门哪个大")


def test_typos_preserve_numbers_and_negations():
    for typo in collect_edits("typo", "三十箱货物没有通过海关检查"):
        assert "三十" in typo
        assert "没有" in typo


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (12, "十二"),
        (110, "一百一十"),
        (205, "两百零五"),
        (10_500, "一万零五百"),
        (150_000, "十五万"),
    ],
)
def test_numbers_are_formatted_as_chinese_numerals(number, expected):
    assert format_chinese_numeral(number) == expected


def test_no_synonyms_are_listed_as_contrasts():
    def read_word_pairs(name):
        return {frozenset(pair) for row in read_lexicon(name) for pair in combinations(row, 2)}

    assert not read_word_pairs("zh-synonyms") & (
        read_word_pairs("zh-antonyms") | read_word_pairs("zh-siblings")
    )


@pytest.mark.parametrize("name", ["zh-synonyms", "zh-antonyms", "zh-siblings"])
def test_lexicon_rows_are_normalised_and_distinct(name):
    for row in read_lexicon(name):
        assert len(set(row)) == len(row) > 1
        assert normalise_texts(row) == row


def test_every_frame_can_be_filled():
    frames = [
        frame for rows in read_lexicon_table("frames").values() for row in rows for frame in row
    ]
    for key in read_lexicon_table("words"):
        if key.startswith("slot_") or key.endswith("_number"):
            frames += get_word_list(key)
    for frame in frames:
        assert "{" not in fill_frames((frame, frame), "门禁卡怎么补", Random(0))[0]


@pytest.mark.slow
@seed(0)
@settings(max_examples=150, deadline=None, database=None)
@given(st.text() | st.lists(st.sampled_from(TEXT_FRAGMENTS)).map("".join), st.integers())
def test_rules_are_deterministic_and_return_two_different_texts(raw, rng_seed):
    text = normalise_text(raw)
    for rules in RULES.values():
        for rule in rules:
            pair = rule(text, Random(rng_seed))
            assert pair == rule(text, Random(rng_seed))
            if pair:
                assert pair[0] != pair[1]
                assert all(side.strip() for side in pair)
