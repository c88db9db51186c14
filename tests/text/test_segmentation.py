from hypothesis import example, given
from hypothesis import strategies as st

from ssm_core.text.tokenise import get_segmenter, split_chinese_words, tokenise_chinese

FRAGMENTS = [
    *"我想给们的了不是元有换ab19 ,?、。-._%+",
    "微信",
    "花呗",
    "怎么",
    "信用卡",
    "中华人民",
]
HAN = st.characters(min_codepoint=0x3400, max_codepoint=0x9FFF)


@given(st.lists(st.sampled_from(FRAGMENTS) | HAN, max_size=12).map("".join))
@example("需要1-2分钟")
@example("微信6.3.7版本")
def test_words_are_those_of_jieba(text):
    segmenter = get_segmenter()
    assert tokenise_chinese(text) == [word for word in segmenter.cut(text) if word != " "]
    words = "|".join(split_chinese_words(text)).replace(" ", "|").split("|")
    expected = [word for word in segmenter.cut(text, HMM=False) if word != " "]
    assert [*filter(None, words)] == expected
