from itertools import permutations

import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.analysis.faq_judging import (
    compute_baseline_outcomes,
    compute_query_outcomes,
    compute_retrieval_metrics,
    hold_out_queries,
    judge_faq,
)
from ssm_core.analysis.faq_pairs import build_faq_pairs
from ssm_core.analysis.search import FaqIndex
from ssm_core.data.faq import NO_ENTRY, Faq, FaqEntry, FaqQuery

FAQ = Faq(
    [
        FaqEntry("怎么修改登录密码", "去设置。", ["如何更改登录密码", "登录密码怎么改"]),
        FaqEntry("如何申请退款", "去订单。", ["怎么申请退款", "退款怎么申请"]),
        FaqEntry("发票怎么开", "找客服。", ["怎么开发票", "如何开具发票"]),
        FaqEntry("快递多久能到", "三天。", ["快递几天能到", "快递要多久才到"]),
        FaqEntry("怎么注销账号", "找客服。", ["如何注销账号", "账号怎么注销"]),
    ]
)


@pytest.fixture
def index(fake_model):
    return FaqIndex(FAQ, fake_model)


def test_best_entry_is_ranked_first_with_its_answer(index, fake_model):
    hits = index.search("如何更改登录密码呢")
    assert (hits[0].answer, hits[0].match) == ("去设置。", True)
    assert len({hit.question for hit in hits}) == 3
    assert hits[0].score > hits[1].score >= hits[2].score
    pair = Matcher.load(fake_model).judge(["如何更改登录密码呢"], [hits[0].phrasing])
    assert hits[0].score == pytest.approx(pair.scores[0], abs=1e-3)
    assert hits[0].threshold == index.thresholds["zh"] > pair.thresholds[0]


@pytest.mark.parametrize(("answer", "is_close_call"), [("打电话。", True), ("去订单。", False)])
def test_similar_entries_are_a_close_call_only_if_answers_differ(fake_model, answer, is_close_call):
    faq, query = Faq([*FAQ.entries, FaqEntry("如何申请退款", answer)]), "请问如何申请退款"
    best = FaqIndex(faq, fake_model).search(query, top=1)[0]
    assert (best.match, best.close_call) == (True, is_close_call)
    answered = judge_faq(faq, [FaqQuery(query, 1)], fake_model).model["answered"]
    assert answered.count == (0 if is_close_call else 1)
    assert not FaqIndex(FAQ, fake_model).search(query)[0].close_call


def test_exact_question_is_not_a_close_call(fake_model):
    faq = Faq([*FAQ.entries, FaqEntry("如何申请退款呢", "打电话。")])
    assert not FaqIndex(faq, fake_model).search("如何申请退款")[0].close_call


def test_top_out_of_range_raises_input_error(index):
    with pytest.raises(InputError, match="top must be between 1 and 20, got 30"):
        index.search("发票怎么开", top=30)


def test_unrelated_query_has_no_match(index):
    assert not any(hit.match for hit in index.search("红烧肉的做法"))


@pytest.mark.parametrize(
    ("query", "message"), [(" ", "nothing to compare"), ("How do I pay?", "the FAQ's language")]
)
def test_invalid_query_raises_input_error(index, query, message):
    with pytest.raises(InputError, match=message):
        index.search(query)


def test_mixed_faq_answers_in_each_language_and_warns_of_skipped_entries(fake_model):
    faq = Faq([*FAQ.entries, FaqEntry("How do I pay?", "By card."), FaqEntry("？？")])
    index = FaqIndex(faq, fake_model)
    assert [hit.answer for hit in index.search("how do i pay?")] == ["By card."]
    assert index.search("發票怎麼開")[0].score == 1
    assert len(index.warnings) == 1
    assert "？？" in index.warnings[0]


@pytest.mark.parametrize("layout", ["one entry", "one entry for each phrasing"])
def test_many_phrasings_do_not_hide_other_entries_or_a_close_call(fake_model, layout):
    question, *alternatives = map("".join, permutations("退货运费谁出"))  # equal sentence vectors
    entries = [FaqEntry(question, "商家。", alternatives)]
    if layout != "one entry":
        entries = [FaqEntry(text, "商家。") for text in entries[0].phrasings]
    faq = Faq([*entries, FaqEntry("退货运费由谁出", "买家。"), *FAQ.entries])
    hits = FaqIndex(faq, fake_model, threshold=0.5).search("退货运费谁出呀")
    assert (len(hits), hits[0].answer, hits[0].close_call) == (3, "商家。", True)


def test_a_phrasing_shared_with_a_large_entry_is_retrieved(fake_model):
    large = FaqEntry(
        "退货运费谁出", "商家。", [*map("".join, permutations("退货运费谁出")), "运费"]
    )
    faq = Faq([large, large, FaqEntry("运费", "十元。")])
    hits = FaqIndex(faq, fake_model).search("退货运费谁出")
    assert [hit.answer for hit in hits] == ["商家。", "商家。", "十元。"]


@pytest.mark.parametrize(
    ("question", "query", "parts"),
    [
        ("设备报警{}怎么办", "设备报警{}怎么办", "13579"),
        ("设备报警{}怎么办", "出现{}报警如何处理", "13579"),
        ("设备报警{}怎么办", "出现{}报警如何处理", "一三五七九"),
        ("途经{}的车票", "途经{}的车票", "京沪穗蓉渝"),
    ],
)
def test_anagrams_do_not_displace_the_right_candidate(fake_model, question, query, parts):
    codes = [*map("".join, permutations(parts))]
    index = FaqIndex(Faq([FaqEntry(question.format(code)) for code in codes]), fake_model)
    candidates = index.find_candidates(
        index.retriever.encode_questions(map(query.format, codes)), 1
    )
    assert candidates["entry"].tolist() == list(range(len(codes)))


def test_held_out_queries_are_not_in_the_faq():
    faq, queries = hold_out_queries(Faq([*FAQ.entries, FaqEntry("几点开门", "", ["幾點開門"])]))
    assert len(faq.entries) == len(queries) == 5
    assert [query.expected for query in queries].count(NO_ENTRY) == 1
    assert not {query.text for query in queries} & set(faq.list_phrasings()["phrasing"])
    questions = {entry.alternatives[0]: entry.question for entry in FAQ.entries}
    for text, expected in queries:
        assert expected == NO_ENTRY or faq.entries[expected].question == questions[text]


def test_metrics_count_each_outcome():
    # Correct; wrong, with the entry second; correct but no match; unanswerable twice; rejected.
    queries = [FaqQuery("", expected) for expected in (0, 1, 2, NO_ENTRY, NO_ENTRY, 0)]
    ranked = pd.DataFrame(
        [
            (0, 1, 0, 0.99),
            (1, 1, 0, 0.95),
            (1, 2, 1, 0.9),
            (2, 1, 2, 0.5),
            (3, 1, 1, 0.9),
            (4, 1, 1, 0.1),
        ],
        columns=["row", "rank", "entry", "score"],
    ).eval("match = score > 0.8")
    metrics = compute_retrieval_metrics(compute_query_outcomes(ranked, queries))
    counts = {key: (metric.count, metric.total) for key, metric in metrics.items()}
    assert counts == {
        "top1": (2, 4),
        "top3": (3, 4),
        "answered": (3, 6),
        "wrong": (2, 6),
        "false_alarms": (1, 2),
    }
    outcomes = compute_query_outcomes(ranked, queries, answer_count=2)
    assert outcomes["answered"].tolist() == [True] * 2 + [False] * 4


def test_evaluation_keeps_every_query_and_matches_baseline_answer_rate(fake_model):
    queries = [
        FaqQuery("发票怎么开", 2),
        FaqQuery("怎么申请退款", 0),
        FaqQuery("红烧肉的做法", NO_ENTRY),
    ]
    result = judge_faq(FAQ, [*queries, FaqQuery("", 1)], fake_model)
    outcome = ["right answer", "wrong answer", "rightly unanswered", "missed"]
    assert result.queries["outcome"].tolist() == outcome
    assert result.queries["tfidf_found"].tolist()[:2] == ["发票怎么开", "如何申请退款"]
    assert result.tfidf["answered"] == result.model["answered"]
    assert "1 with no answer, 1 refused" in result.method
    assert result.thresholds["zh"] == 0.8


@pytest.mark.parametrize(
    ("second_answer", "expected_entry", "expected_answered"),
    [
        ("线下办理。", 1, [False, True]),  # abstaining avoids a wrong answer
        ("线下办理。", 0, [True, False]),  # it would avoid none
        ("线上办理。", 1, [True, False]),  # with one answer, there is no close call
    ],
)
def test_baseline_may_abstain_on_a_close_call(second_answer, expected_entry, expected_answered):
    entries = [
        FaqEntry("如何补办社保卡呢", "线上办理。"),
        FaqEntry("如何补办社保卡呀", second_answer),
    ]
    queries = [FaqQuery("如何补办社保卡", expected_entry), FaqQuery("公积金提取", 2)]
    faq = Faq([*entries, FaqEntry("公积金提取流程")])
    assert compute_baseline_outcomes(faq, queries, 1)["answered"].tolist() == expected_answered


def test_positives_share_an_entry_and_negatives_differ_in_answer(fake_model):
    queries = [
        FaqQuery("我要退款", 1),
        FaqQuery("红烧肉的做法", NO_ENTRY),
        FaqQuery("How do I pay?", 1),
    ]
    pairs = build_faq_pairs(FAQ, queries, fake_model)
    entries = {text: entry for entry in FAQ.entries for text in entry.phrasings}
    entries |= {"我要退款": FAQ.entries[1], "红烧肉的做法": FaqEntry("")}
    for first, second, label in pairs.itertuples(index=False):
        if label:
            assert entries[first] is entries[second]
        else:
            assert entries[first].answer != entries[second].answer
    assert pairs["label"].mean() == 0.5
    assert not pairs.duplicated().any()
    assert "我要退款" in pairs.to_numpy()
    assert len(FAQ.entries[1].alternatives) == 2


def test_large_entries_get_negatives(fake_model):
    templates = "第{}次退款怎么申请", "红烧肉炖{}分钟够不够"
    entries = [
        FaqEntry(each.format(0), "", [*map(each.format, range(1, 100))]) for each in templates
    ]
    negatives = build_faq_pairs(Faq(entries), model=fake_model).query("label == 0")
    assert len(negatives) > 300
    assert (negatives["sentence1"].str[0] != negatives["sentence2"].str[0]).all()


@pytest.mark.parametrize("function", [judge_faq, build_faq_pairs])
def test_faq_without_alternatives_raises_input_error(function, fake_model):
    with pytest.raises(InputError, match="no alternative phrasings"):
        function(Faq([FaqEntry("发票怎么开"), FaqEntry("如何申请退款")]), model=fake_model)
