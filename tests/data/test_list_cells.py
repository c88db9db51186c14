import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_core import read_pairs
from ssm_core.analysis.faq import read_faq, read_faq_with_queries
from ssm_core.data.faq import FaqEntry, FaqQuery
from ssm_core.data.questions import read_questions
from ssm_core.data.summary import NoticeKind, ReadSummary

TRIPLETS = [
    {"id": 7, "query": "运费谁出", "pos": ["邮费谁付", "谁承担运费"], "neg": ["运费多少"]},
    {"id": 8, "query": "几点关门", "pos": ["营业到几点"], "neg": []},
]
PHRASINGS = st.lists(st.text("ab 续费", min_size=1, max_size=5).map("问{}题".format), unique=True)


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_triplets_give_a_labelled_pair_for_each_item(tmp_path, name):
    frame = pd.DataFrame(TRIPLETS)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    pairs = read_pairs(tmp_path / name, summary=(summary := ReadSummary()))
    assert pairs.to_numpy().tolist() == [
        ["运费谁出", "邮费谁付", 1, "7"],
        ["运费谁出", "谁承担运费", 1, "7"],
        ["运费谁出", "运费多少", 0, "7"],
        ["几点关门", "营业到几点", 1, "8"],
    ]
    assert pairs.index.tolist() == [0, 1, 2, 3]
    assert summary.get_rows(NoticeKind.EXPANDED_ROWS) == [2 if name == "a.csv" else 1]


def test_second_selects_one_column_of_triplets(make_file):
    pairs = read_pairs(make_file(json.dumps(TRIPLETS), "a.json"), first="query", second="neg")
    assert pairs["sentence2"].tolist() == ["运费多少", ""]
    assert "label" not in pairs


@pytest.mark.parametrize("text", ["[急] 运费谁出", "['quoted'] is wrong", "[1, 2]", '["a", 1]'])
def test_brackets_in_a_sentence_are_text(make_file, text):
    file = make_file(json.dumps([{"q1": text, "q2": "邮费谁付"}]), "a.json")
    assert read_pairs(file)["sentence1"].tolist() == [text]


def test_lists_of_questions_and_answers(make_file):
    intent = {"tag": "fees", "patterns": ["运费谁出", "邮费|谁付"], "responses": ["商家承担。"]}
    file = make_file(json.dumps({"intents": [intent]}), "a.json")
    assert read_faq(file).entries == [FaqEntry("运费谁出", "商家承担。", ["邮费|谁付"])]
    table, column = read_questions(file)
    assert table[column].tolist() == ["运费谁出", "邮费|谁付"]


@settings(max_examples=50)
@given(
    st.lists(
        st.tuples(PHRASINGS, st.sampled_from(["|", "##", "\n", "；", "; ", None])),
        min_size=1,
        max_size=5,
    )
)
def test_each_cell_is_split_by_its_own_separator(make_file, rows):
    records = [
        {"标准问": f"第{index}问", "相似问": separator.join(items) if separator else items}
        for index, (items, separator) in enumerate(rows)
    ]
    faq = read_faq(make_file(json.dumps(records), "a.json"))
    assert [entry.alternatives for entry in faq.entries] == [items for items, _ in rows]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["邮费谁付；包邮吗\n", "几点下班；何时打烊"], ["邮费谁付", "包邮吗"]),
        (["邮费谁付；包邮吗|免运费吗", "几点下班；何时打烊"], ["邮费谁付", "包邮吗", "免运费吗"]),
        (["I paid; now what?|Next steps", "Hours|Closing"], ["I paid; now what?", "Next steps"]),
        (["1. 邮费谁付\n2. 包邮吗", "几点下班"], ["邮费谁付", "包邮吗"]),
    ],
)
def test_mixed_separators(make_file, cells, expected):
    frame = pd.DataFrame({"标准问": ["运费谁出", "几点关门"], "相似问": cells})
    assert read_faq(make_file(frame.to_csv(index=False))).entries[0].alternatives == expected


@pytest.mark.parametrize("header", ["text,category\n", "utterance,intent\n", "text,label\n", ""])
def test_questions_of_one_category_are_one_entry_in_an_evaluation(tmp_path, header):
    path, queries_path = tmp_path / "train.csv", tmp_path / "test.csv"
    rows = "Can I park?,parking\nWhen do you close?,hours\nIs there a garage?,parking\n"
    path.write_text(header + rows)
    faq, queries = read_faq_with_queries(path)
    assert queries is None
    assert faq.entries == [
        FaqEntry("Can I park?", "", ["Is there a garage?"], "parking"),
        FaqEntry("When do you close?", "", [], "hours"),
    ]
    assert NoticeKind.CATEGORY_ENTRIES in faq.summary.notices
    queries_path.write_text("text,category\nAre you open late?,hours\n")
    merged, queries = read_faq_with_queries(path, queries_path)
    assert (merged.entries, queries) == (faq.entries, [FaqQuery("Are you open late?", 1)])
    assert len(read_faq(path).entries) == 3
