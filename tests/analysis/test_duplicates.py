import numpy as np
import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.analysis.duplicates import find_duplicates
from ssm_core.retrieval.clustering import assign_representatives
from ssm_core.retrieval.neighbours import GroupLimit, find_nearest_neighbours, normalise_rows
from ssm_core.retrieval.pair_graph import PairGraph
from ssm_core.retrieval.retriever import MAX_QUESTIONS, EncodedQuestions, Retriever, find_candidates

QUESTIONS = [
    "红烧肉的做法",
    "怎么修改登录密码",
    "How do I learn Python?",
    "",
    "怎么修改登录密码呢",
    "How can I learn Python?",
    "こんにちは",
    " 怎麼修改登錄密碼",
    "长" * 1_001,
    None,
    "iPhone15",
    "IPHONE15",
]


@pytest.fixture
def result(fake_model):
    return find_duplicates(QUESTIONS, fake_model)


def test_mixed_list_keeps_every_row_and_is_grouped_by_language(result):
    rows = result.rows
    assert rows["question"].tolist() == [text or "" for text in QUESTIONS]
    assert rows["group"].tolist() == [4, 1, 2, 5, 1, 2, 6, 1, 7, 8, 3, 3]
    assert rows.groupby("group")["keep"].sum().eq(1).all()
    assert rows["representative"][4] == "怎么修改登录密码"  # it occurs in two rows
    assert rows.index[rows["note"] != ""].tolist() == [3, 6, 8, 9]
    assert rows["score"].isna().equals(rows["note"] != "")
    assert rows["note"][8].startswith("The question is over 1,000 characters")
    assert result.get_counts() == {"questions": 12, "groups": 3, "duplicates": 4, "refused": 4}


def test_scores_equal_matcher_scores(result, fake_model):
    rows = result.get_grouped_rows()
    expected = Matcher.load(fake_model).score(rows["question"], rows["representative"])
    assert rows["score"].to_numpy() == pytest.approx(expected, abs=1e-3)


def test_result_columns_do_not_overwrite_input_columns(result):
    table = result.append_to_table(pd.DataFrame({"note": ["original"] * len(QUESTIONS)}))
    assert table["note_2"].eq("original").all()
    assert table["note"].equals(result.rows["note"])


@pytest.mark.parametrize(
    ("threshold", "expected", "source", "group_size"),
    [(None, 0.8, "a cautious default", 1), (0.6, 0.6, "your choice", 2)],
)
def test_applied_threshold_is_a_number(fake_model, threshold, expected, source, group_size):
    result = find_duplicates(["怎么修改登录密码", "如何修改登录密码"], fake_model, threshold)
    assert result.thresholds["zh"] == expected
    assert result.threshold_summary == f"The threshold is {expected:.2f} for Chinese ({source})."
    assert result.rows["group_size"][0] == group_size


def test_single_language_model_rejects_other_language():
    rows = find_duplicates(QUESTIONS[:3], "align-zh").rows
    assert rows["note"][:2].eq("").all()
    assert "this question is in English" in rows["note"][2]


@pytest.mark.parametrize(
    ("questions", "options", "message"),
    [
        ("怎么退款", {}, "must be a list or one column, got str"),
        ([], {}, "at least one"),
        (["", "？"], {}, "nothing to compare"),
        (["怎么退款", 7], {}, "Question 2 must be a string, got 7"),
        (["怎么退款"], {"threshold": 80}, "at most 1, got 80"),
        (["怎么退款"] * (MAX_QUESTIONS + 1), {}, "the limit is 500,000"),
    ],
)
def test_invalid_input_raises_input_error(questions, options, message, fake_model):
    with pytest.raises(InputError, match=message):
        find_duplicates(questions, fake_model, **options)


def test_digit_anagrams_are_not_preferred_as_candidates(fake_model):
    texts = [f"运单{number}到哪里了" for number in range(70_000, 71_000)]
    encoded = Retriever(fake_model, "duplicates").encode_questions(texts)
    candidates = find_candidates(encoded, encoded, 5)
    assert candidates.query("rank == 0").eval("query == known").all()
    pairs = candidates.query("rank > 0")[["query", "known"]].to_numpy()
    assert np.mean([sorted(texts[a]) == sorted(texts[b]) for a, b in pairs]) < 0.02


def make_long_questions(count):
    codes = np.random.default_rng(0).integers(ord("一"), ord("一") + 5_000, (count, 300))
    return ["".join(map(chr, row)) for row in codes]


def test_long_questions_are_grouped_without_scoring_every_neighbour(fake_model):
    questions = make_long_questions(100)
    result = find_duplicates([*questions, *(text[10:] for text in questions[:30])], fake_model)
    groups = result.rows["group"].tolist()
    assert groups[:30] == groups[100:]
    assert result.get_counts()["duplicates"] == 30
    assert result.pairs_scored < 130 * 3


def test_long_near_copies_are_scored_once_each(fake_model):
    (question,) = make_long_questions(1)
    result = find_duplicates([question[start:] for start in range(25)], fake_model)
    assert result.get_counts()["duplicates"] == result.pairs_scored == 24


def test_long_paraphrases_with_few_shared_bigrams_are_still_scored(fake_model):
    first, *others = make_long_questions(5)
    result = find_duplicates([first, first[::-1], *others, "怎么退款"], fake_model)
    assert result.rows["group_size"].tolist() == [2, 2, 1, 1, 1, 1, 1]


class FakeRetriever:
    """Treats questions as points on a line, which match within `radius`."""

    def __init__(self, radius):
        self.radius = radius

    def score_pairs(self, first, second, progress):
        distances = np.abs(first.astype(float) - second.astype(float))
        return 1 / (1 + distances / self.radius), np.full(len(first), 0.5)


def build_graph(points, radius, **options):
    angles = np.array(points) / max(points) * 3
    vectors = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    indices = np.arange(len(points))
    texts = np.array([*map(str, points)], object)
    encoded = EncodedQuestions(indices, None, texts, {"zh": (indices, vectors)})
    graph = PairGraph(FakeRetriever(radius), encoded)
    graph.score_neighbours(**options)
    return graph


@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_not_transitive(seed):
    points = np.random.default_rng(seed).uniform(0, 100, 600)
    representatives = assign_representatives(build_graph(points.tolist(), radius=5))
    assert np.abs(points - points[representatives]).max() <= 5
    assert (representatives[representatives] == representatives).all()
    assert len(set(representatives)) < 40


def test_cluster_can_exceed_candidate_count():
    representatives = assign_representatives(
        build_graph([*range(200), *range(900, 1_000)], radius=300)
    )
    assert sorted(np.unique(representatives, return_counts=True)[1]) == [100, 200]


def test_scored_pair_count_scales_with_duplicates():
    sparse, dense = (
        build_graph(list(range(500)), radius, max_first_pass_pairs=0).get_scored_pairs()
        for radius in (0.5, 10)
    )
    assert len(sparse) <= 500 * 4
    assert dense["match"].sum() == 500 * 10 - 55


@pytest.mark.parametrize("max_exact_comparisons", [0, 10**6])
def test_neighbours_are_the_nearest_within_the_group_limit(max_exact_comparisons):
    vectors = normalise_rows(np.random.default_rng(0).standard_normal((100, 8), np.float32))
    groups = np.arange(100) // 33  # the last group has one row, so there are 7 neighbours
    nearest = find_nearest_neighbours(
        vectors, vectors, 8, GroupLimit(groups, 2), max_exact_comparisons
    )
    for actual, order in zip(nearest, (-vectors @ vectors.T).argsort(), strict=True):
        expected = pd.Series(order).groupby(groups[order]).head(2)
        assert actual.tolist() == [*expected, -1]


def test_inverted_file_search_approximates_exact_search():
    generator = np.random.default_rng(0)
    topics = np.tile(generator.standard_normal((500, 32), np.float32), (4, 1))
    vectors = normalise_rows(topics + 0.3 * generator.standard_normal((2_000, 32), np.float32))
    exact = find_nearest_neighbours(vectors, vectors, 4)
    assert (exact == (-vectors @ vectors.T).argsort()[:, :4]).all()
    approximate = find_nearest_neighbours(vectors, vectors, 4, max_exact_comparisons=0)
    assert (approximate == exact).mean() > 0.98
