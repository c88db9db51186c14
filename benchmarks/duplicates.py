"""Time duplicate detection on a long list, and measure the recall of its candidates.

python -m benchmarks.duplicates [--size 100000] [--sample 2000] [--corpus lcqmc]
"""

import argparse
import resource

import numpy as np
import pandas as pd

from benchmarks.common import format_peak_memory, parse_corpus_options, time_call
from ssm_core.analysis.duplicates import Duplicates, find_duplicates
from ssm_core.data.corpora import read_split
from ssm_core.data.faq import Faq, FaqEntry
from ssm_core.retrieval.clustering import assign_representatives
from ssm_core.retrieval.pair_graph import PairGraph
from ssm_core.retrieval.retriever import Retriever, find_candidates
from ssm_core.retrieval.tfidf import rank_entries_by_tfidf
from ssm_core.training.retrieval import split_questions

_NEIGHBOURS = 4
_EXACT_QUERY_COUNT = 1_000


def print_group_recall(result: Duplicates, pairs: pd.DataFrame, retriever: Retriever) -> None:
    """Print the recall of `result` on the matches of `pairs` that also reach the threshold.

    These are known without any neighbour search, so retrieval and clustering are both measured.
    """
    rows, sides = result.rows.set_index("question"), pairs[["sentence1", "sentence2"]]
    first, second = (
        sides[(pairs["label"] == 1) & sides.isin([*rows.index]).all(axis=1)].to_numpy().T
    )
    scores, thresholds = retriever.score_pairs(first, second)
    first, second = rows.loc[first[scores >= thresholds]], rows.loc[second[scores >= thresholds]]
    is_same_group = first["group"].to_numpy() == second["group"].to_numpy()
    is_flagged = pd.concat([first, second])["group_size"] > 1
    print(f"Labelled dev matches that reach the threshold: {len(first):,}")
    print(f"Their recall, as pairs in one group: {is_same_group.mean():.1%}")
    print(f"Their recall, as questions in any group: {is_flagged.mean():.1%}")


def time_long_list(corpus: str, model: str, size: int) -> None:
    """Group `size` questions: both sides of the dev pairs, and then of random train pairs."""
    dev = read_split(corpus, "dev")
    pairs = pd.concat([dev, read_split(corpus, "train").sample(frac=1, random_state=0)])
    questions = pd.unique(pairs[["sentence1", "sentence2"]].to_numpy().ravel())[:size].tolist()
    result, seconds = time_call(find_duplicates, questions, model)
    print(f"Time: {seconds:.1f} s")
    print(f"Peak memory: {format_peak_memory(resource.getrusage(resource.RUSAGE_SELF))}")
    for name, count in result.get_counts().items():
        print(f"{name.capitalize()}: {count:,}")
    print(f"Pairs scored: {result.pairs_scored:,}")
    print(f"Largest group: {result.rows['group_size'].max():,}")

    retriever = Retriever(model, "duplicates")
    print_group_recall(result, dev, retriever)

    # The search is approximate for a long list, and exact for a few queries.
    encoded = retriever.encode_questions(questions)
    queries = retriever.encode_questions(questions[:_EXACT_QUERY_COUNT])
    exact = find_candidates(queries, encoded, _NEIGHBOURS + 1).query("query != known")
    first, second = queries.texts[exact["query"]], encoded.texts[exact["known"]]
    scores, thresholds = retriever.score_pairs(first, second)
    matches = exact[scores >= thresholds][["query", "known"]]
    retrieved = matches.merge(find_candidates(encoded, encoded, _NEIGHBOURS + 1))
    print(f"Approximate search, recall of exact matches: {len(retrieved) / len(matches):.1%}")


def measure_recall(corpus: str, model: str, size: int) -> None:
    """Measure recall on `size` questions from the half of dev that did not tune the thresholds."""
    sample = split_questions(read_split(corpus, "dev"))[1].head(size)
    retriever = Retriever(model, "duplicates")
    encoded = retriever.encode_questions(sample["question"])
    groups, count = sample["group"].to_numpy()[encoded.indices >= 0], len(encoded.texts)
    graph = PairGraph(retriever, encoded)
    graph.score_neighbours()
    representatives, scored = assign_representatives(graph), graph.get_scored_pairs()

    first, second = np.triu_indices(count, 1)
    scores, thresholds = retriever.score_pairs(encoded.texts[first], encoded.texts[second])
    matches, keys = scores >= thresholds, first * count + second
    is_candidate = np.isin(keys, scored["first"] * count + scored["second"])
    is_grouped = representatives[first] == representatives[second]
    is_positive = groups[first] == groups[second]
    texts = encoded.texts.tolist()
    neighbours = rank_entries_by_tfidf(Faq(list(map(FaqEntry, texts))), texts, _NEIGHBOURS + 1)
    low, high = np.sort(neighbours[["row", "entry"]].to_numpy()).T
    is_in_union = is_candidate | np.isin(keys, low * count + high)

    print(retriever.describe_thresholds(encoded))
    print(f"Sample questions: {count:,}")
    print(f"Matches among all {len(keys):,} pairs: {matches.sum():,}")
    for title, mask in ("Candidates", is_candidate), ("Candidates plus TF-IDF's", is_in_union):
        print(f"{title}, pairs: {mask.sum():,}")
        print(f"{title}, recall of the matches: {mask[matches].mean():.1%}")
    print(f"Groups, recall of the matches: {is_grouped[matches].mean():.1%}")
    print(f"Groups, precision by label (unlabelled is wrong): {is_positive[is_grouped].mean():.1%}")
    print(f"Groups, recall by label: {is_grouped[is_positive].mean():.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="questions to time; 0 skips it")
    parser.add_argument("--sample", type=int, default=2_000, help="questions for recall; 0 skips")
    options = parse_corpus_options(parser)
    if options.size:
        time_long_list(options.corpus, options.model, options.size)
    if options.sample:
        measure_recall(options.corpus, options.model, options.sample)


if __name__ == "__main__":
    main()
