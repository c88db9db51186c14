"""Choosing a model's thresholds for search and duplicates, on candidates that it retrieves."""

import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from ssm_core.analysis.faq_judging import WITHHELD_ENTRY_PERIOD, compute_query_outcomes
from ssm_core.analysis.search import FaqIndex
from ssm_core.arrays import BoolArray, FloatArray
from ssm_core.data.faq import NO_ENTRY, Faq, FaqEntry, FaqQuery
from ssm_core.data.pairs import select_labelled_rows
from ssm_core.evaluation.thresholds import find_best_threshold
from ssm_core.retrieval.pair_graph import PairGraph
from ssm_core.retrieval.retriever import Retriever
from ssm_core.storage.config import read_config
from ssm_core.storage.retrieval import (
    RetrievalThresholds,
    get_default_thresholds,
    read_retrieval_thresholds,
    scale_threshold_odds,
    write_retrieval_thresholds,
)
from ssm_core.text.normalise import normalise_texts
from ssm_core.training.preprocessing.splitting import find_components

_FALSE_POSITIVE_COST = 2.0  # relative to a false negative
# Unlabelled pairs count as negatives, though many are paraphrases. In data with few topics that
# would raise the threshold until nothing matched, so its odds are capped, relative to the pair's.
_MAX_ODDS_RATIO = 9
_MAX_QUESTIONS = 3_000
_MIN_QUERIES = 15
_MIN_CANDIDATES_PER_LABEL = 20  # with fewer, the threshold is shrunk towards the default


def split_questions(pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split each distinct `question`, with its `group` of matches, into group-disjoint halves.

    Thresholds are chosen on the first half, and benchmarks report on the second. Rows are sorted by
    a stable hash, `partition_key`, which the two sides of a labelled non-match tend to share.
    """
    pairs = select_labelled_rows(pairs)
    texts = [*pairs["sentence1"], *pairs["sentence2"]]
    indices, distinct = pd.factorize(np.array(normalise_texts(texts), object))
    edges = indices.reshape(2, -1).T
    groups = find_components(edges[pairs["label"].to_numpy(bool)], len(distinct))
    hashes = pd.Series([zlib.crc32(text.encode()) for text in distinct])
    group_hashes = hashes.groupby(groups).min().to_numpy()
    keys = group_hashes.copy()
    np.minimum.at(keys, groups[edges], group_hashes[groups[edges[:, ::-1]]])
    first_rows = np.unique(indices, return_index=True)[1]
    table = pd.DataFrame({"question": np.array(texts, object)[first_rows], "group": groups})
    # The minimum of several hashes is biased towards large partitions, so it is hashed again.
    table["partition_key"] = [zlib.crc32(str(key).encode()) for key in keys[groups]]
    table = table.assign(hash=hashes).sort_values(["partition_key", "group", "hash"])
    is_first_half = table["partition_key"] % 2 == 0
    return table[is_first_half].drop(columns="hash"), table[~is_first_half].drop(columns="hash")


def build_synthetic_faq(questions: pd.DataFrame, near_misses: bool) -> tuple[Faq, list[FaqQuery]]:
    """Make each group's first question an entry, and its other questions queries.

    One group in five has no entry. With `near_misses`, groups of one question alternate between
    entries and unanswerable queries.
    """
    entries: list[FaqEntry] = []
    queries = []
    groups = questions.groupby("group", sort=False)["question"].agg(list).tolist()
    for number, (question, *others) in enumerate((group for group in groups if len(group) > 1), 1):
        is_withheld = number % WITHHELD_ENTRY_PERIOD == 0
        queries += [FaqQuery(text, NO_ENTRY if is_withheld else len(entries)) for text in others]
        if not is_withheld:
            entries.append(FaqEntry(question))
    if near_misses:
        singletons = [group[0] for group in groups if len(group) == 1]
        entries += map(FaqEntry, singletons[::2])
        queries += [FaqQuery(text, NO_ENTRY) for text in singletons[1::2]]
    return Faq(entries), queries


def choose_threshold(scores: FloatArray, labels: BoolArray, pair_threshold: float) -> float | None:
    """Return the lowest-cost threshold on `scores`, or None if either label is absent."""
    labels, scores = labels[~np.isnan(scores)], scores[~np.isnan(scores)]
    weight = min(min(labels.sum(), (~labels).sum()) / _MIN_CANDIDATES_PER_LABEL, 1)
    if not weight:
        return None
    best = find_best_threshold(scores, labels, _FALSE_POSITIVE_COST, match_rate=labels.mean())
    best = min(max(best, pair_threshold), scale_threshold_odds(pair_threshold, _MAX_ODDS_RATIO))
    default = get_default_thresholds(pair_threshold).search
    return round(float(weight * best + (1 - weight) * default), 2)


def record_thresholds(
    folder: Path, dev_pairs: pd.DataFrame, *, use_all_pairs: bool = False
) -> RetrievalThresholds:
    """Write `retrieval.json` into the checkpoint `folder`, and return the thresholds that apply.

    Half of `dev_pairs` is left for benchmarks, unless `use_all_pairs`. With too few pairs, nothing
    is written.
    """
    halves = split_questions(dev_pairs)
    questions = (pd.concat(halves) if use_all_pairs else halves[0]).head(_MAX_QUESTIONS)
    retriever = Retriever(folder, "duplicates")
    encoded = retriever.encode_questions(questions["question"])
    questions = questions[encoded.indices >= 0]  # distinct, so aligned with `encoded.texts`
    faq, queries = build_synthetic_faq(questions, near_misses=True)
    if len(queries) < _MIN_QUERIES:
        return read_retrieval_thresholds(folder)

    pair_threshold = read_config(folder).calibration.threshold
    ranked, _ = FaqIndex(faq, folder).rank_entries([query.text for query in queries], top=1)
    best = compute_query_outcomes(ranked, queries)
    search = choose_threshold(best["score"].to_numpy(), best["top1"].to_numpy(), pair_threshold)
    graph = PairGraph(retriever, encoded)
    graph.score_neighbours(expand=False)  # later passes would depend on the threshold
    scored, groups = graph.get_scored_pairs(), questions["group"].to_numpy()
    is_duplicate = groups[scored["first"]] == groups[scored["second"]]
    duplicates = choose_threshold(scored["score"].to_numpy(), is_duplicate, pair_threshold)
    if search and duplicates:
        write_retrieval_thresholds(folder, RetrievalThresholds(search, duplicates, len(groups)))
    return read_retrieval_thresholds(folder)
