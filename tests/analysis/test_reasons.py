import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core import Matcher
from ssm_core.analysis.reasons import ReasonKind, find_reason
from tests import fakes

MATCHER = Matcher.from_scorer(fakes.FakeScorer(fakes.INFO))


def get_phrase_texts(explanation, phrase):
    sides = zip(explanation.words, (phrase.first, phrase.second), strict=True)
    return tuple(" ".join(words[index].text for index in indices) for words, indices in sides)


@pytest.mark.parametrize(
    ("first", "second", "kind", "difference"),
    [
        ("哪些商品可以退货", "哪些商品不可以退货", ReasonKind.ONLY_MATCH, ("", "不")),
        ("买飞机票", "买羽绒服", ReasonKind.ONLY_NO_MATCH, ("飞机票", "羽绒服")),
        ("苏州到厦门", "厦门到苏州", ReasonKind.REORDERED, None),
        ("怎么退货", "天气如何", ReasonKind.DISJOINT, None),
        ("猫和飞机票", "狗和羽绒服", ReasonKind.DECISIVE, ("飞机票", "羽绒服")),
        ("西瓜和葡萄与熊猫", "电脑和手机与洗衣粉", ReasonKind.LARGEST, ("熊猫", "洗衣粉")),
        ("how do i pay the Tax", "how do we pay the bulk", ReasonKind.TOLERATED, ("Tax", "bulk")),
        ("it is on or not", "it sit no or ton", ReasonKind.EQUIVALENT, ("is on", "sit no")),
        ("why can't i pay", "why can not i pay", ReasonKind.SAME_WORDS, None),
    ],
)
def test_the_reason_names_the_main_difference(first, second, kind, difference):
    explanation = MATCHER.explain(first, second)
    reason = find_reason(explanation)
    main = reason.main_difference
    assert (reason.kind, main and get_phrase_texts(explanation, main)) == (kind, difference)


def test_a_non_match_that_no_edit_improves_has_no_main_difference(monkeypatch):
    monkeypatch.setattr(fakes.FakeScorer, "compute_logits", lambda _, a, b: np.zeros(len(a)))
    reason = find_reason(MATCHER.explain("猫和飞机票", "狗和羽绒服"))
    assert (reason.kind, reason.main_difference) == (ReasonKind.DIFFUSE, None)


def test_the_score_without_a_difference_is_that_of_the_edited_pair():
    reason = find_reason(MATCHER.explain("猫和飞机票", "狗和羽绒服"))
    expected = MATCHER.score(["猫和羽绒服"], ["狗和羽绒服"])[0]
    assert reason.scores_without[reason.main_difference] == pytest.approx(expected)


def test_a_word_is_removed_whole_and_latin_terms_keep_their_space():
    explanation = MATCHER.explain("怎麼連 Wi Fi", "如何联网")
    assert [word.text for word in explanation.words[0]] == ["怎麼", "連", "Wi", "Fi"]
    assert explanation.join_segments(explanation.words[0]) == explanation.sentences[0]
    expected = MATCHER.score(["連 Wi Fi"], ["如何联网"])[0]
    assert explanation.word_occlusions[0][0].score == pytest.approx(expected)


SENTENCES = st.lists(st.sampled_from([*"退貨不可以 5，", "👋🏿", "🇯🇵", "Ａ"]), max_size=10).map(
    lambda characters: "怎么办" + "".join(characters)
)


@settings(max_examples=50)
@given(SENTENCES, SENTENCES)
def test_the_phrases_cover_both_sentences_in_order(first, second):
    explanation = MATCHER.explain(first, second)
    texts = [get_phrase_texts(explanation, phrase) for phrase in find_reason(explanation).phrases]
    for typed, parts in zip((first, second), zip(*texts, strict=True), strict=True):
        assert "".join(parts).replace(" ", "") == typed.replace(" ", "")
