import io

import pytest

from ssm_core import InputError
from ssm_core.analysis.faq import read_faq
from ssm_core.data.faq import NO_ENTRY, FaqEntry, parse_queries, parse_query_table
from ssm_core.data.faq_columns import (
    find_query_columns,
    find_question_list_column,
    has_query_columns,
)
from ssm_core.data.reader import read_table
from ssm_core.data.summary import NoticeKind, ReadSummary

REFUND = FaqEntry("如何退款", "点击退款。", ["怎么退款", "退款在哪"])
INVOICE = FaqEntry("发票怎么开", "找客服。", [])


def make_upload(text, encoding="utf-8"):
    file = io.BytesIO(text.encode(encoding))
    file.name = "upload.csv"
    return file


def parse_table(text):
    return read_table(make_upload(text))


@pytest.mark.parametrize(
    "text",
    [
        "标准问,相似问,答案\n如何退款,怎么退款|退款在哪,点击退款。\n发票怎么开,,找客服。",
        '答案,标准问题,相似问法\n点击退款。,如何退款,"怎么退款\n退款在哪"\n找客服。,发票怎么开,',
        "标准问,相似问1,相似问2,答案\n如何退款,怎么退款,退款在哪,点击退款。\n发票怎么开,,,找客服。",
        "问题,扩展问,回答\n如何退款,怎么退款,点击退款。\n发票怎么开,,找客服。\n如何退款,退款在哪,",
        "标准问,相似问,答案\n如何退款,怎么退款,点击退款。\n,退款在哪,\n发票怎么开,,找客服。",
        "Question,Variants,Reply\n如何退款,怎么退款；退款在哪,点击退款。\n发票怎么开,,找客服。",
        "标准问(必填),相似问(选填),答案内容\n如何退款,怎么退款##退款在哪,点击退款。\n发票怎么开,,找客服。",
    ],
    ids=["bars", "lines", "wide", "long", "merged", "semicolons", "template"],
)
def test_every_layout_gives_the_same_faq(text):
    assert read_faq(make_upload(text, "gbk")).entries == [REFUND, INVOICE]


def test_a_row_that_gives_no_entry_is_named():
    faq = read_faq(make_upload("question,answer\nHow do I pay?,By card.\n,An answer alone."))
    assert faq.entries == [FaqEntry("How do I pay?", "By card.")]
    assert faq.summary.format_notices() == ["Rows without a question, left out: 1 (row 3)."]


def test_unrecognised_answer_column_gives_a_warning():
    faq = read_faq(make_upload("id,问题,处理办法\n1,如何退款,点击退款。"))
    assert faq.summary.notices[NoticeKind.UNUSED_COLUMNS].values == ["处理办法"]


def test_one_question_with_two_answers_is_two_entries():
    assert len(read_faq(make_upload("问题,答案\n几点开门,九点\n几点开门,十点")).entries) == 2


def test_unnamed_text_columns_are_never_guessed():
    text = "如何退款,点击退款。\n发票怎么开,找客服。"
    with pytest.raises(InputError, match=r"1 'column1', 2 'column2'.*set question"):
        read_faq(make_upload(text))
    assert read_faq(make_upload(text), question=1, answer=2).entries[1] == INVOICE
    with pytest.raises(InputError, match="chosen twice"):
        read_faq(make_upload(text), question=1, answer=1)


def test_the_questions_of_a_list_are_its_named_or_only_text_column():
    assert (
        find_question_list_column(parse_table("7,2026-01-02,如何退款\n8,2026-01-03,发票怎么开"))
        == "column3"
    )
    assert (
        find_question_list_column(parse_table("id,topic,question\n1,money back,How do I pay?"))
        == "question"
    )
    with pytest.raises(InputError, match="unclear"):
        find_question_list_column(parse_table("标准问,用户问题\n如何退款,怎么退款"))


def test_queries_alone_make_an_faq_of_the_entries_that_they_expect():
    rows = parse_table("query,expected\n怎么退款,如何退款\n今天下雨吗,\n退钱,如何退款\n几点了,无")
    assert has_query_columns(rows)
    faq, queries = parse_query_table(rows, find_query_columns(rows), ReadSummary())
    assert faq.entries == [FaqEntry("如何退款")]
    assert [query.expected for query in queries] == [0, NO_ENTRY, 0, NO_ENTRY]


def test_an_expected_entry_may_be_an_id_and_must_exist():
    faq = read_faq(make_upload("id,问题\nA7,如何退款\nB2,发票怎么开"))
    rows = parse_table("用户问题,期望条目\n开票,b2\n退钱,如何退款")
    _, queries = parse_queries(rows, find_query_columns(rows), faq, ReadSummary())
    assert [query.expected for query in queries] == [1, 0]
    rows = read_table(
        make_upload("用户问题,期望条目\n开票,B2\n\n退钱,C9"), summary=(summary := ReadSummary())
    )
    with pytest.raises(InputError, match=r"no entry 'C9' \(row 4"):
        parse_queries(rows, find_query_columns(rows), faq, summary)
    with pytest.raises(InputError, match="give the FAQ too"):
        parse_query_table(rows, find_query_columns(rows), summary)


@pytest.mark.parametrize(("question", "answer"), [("Q: ", "A: "), ("问1：", "答：")])
def test_prefixed_lines_are_questions_and_answers(question, answer):
    text = f"{question}运费谁出\n{answer}商家承担。\n偏远地区除外。\n\n"
    text += f"{question}几点关门\n{answer}九点。"
    assert read_faq(make_upload(text)).entries == [
        FaqEntry("运费谁出", "商家承担。\n偏远地区除外。"),
        FaqEntry("几点关门", "九点。"),
    ]
