"""Count the wrong answers of search and of TF-IDF on an FAQ built from matching questions.

    python -m benchmarks.search [--size QUESTIONS] [--corpus lcqmc]

It uses the half of dev that did not tune the thresholds.
"""

import argparse
from statistics import mean

import pandas as pd

from benchmarks.common import parse_corpus_options, time_call
from ssm_core.analysis.faq_judging import compute_query_outcomes, compute_retrieval_metrics
from ssm_core.analysis.search import FaqIndex
from ssm_core.data.corpora import CORPORA, read_split
from ssm_core.data.faq import NO_ENTRY
from ssm_core.retrieval.tfidf import rank_entries_by_tfidf, subtract_runner_up
from ssm_core.text.tokenise import tokenise_chinese, tokenise_english
from ssm_core.training.retrieval import build_synthetic_faq, split_questions

_ANSWER_RATES = (0.5, 0.6, 0.7, 0.8)


def compare_rankings(questions: pd.DataFrame, model: str, language: str, near_misses: bool) -> None:
    faq, queries = build_synthetic_faq(questions, near_misses)
    texts = [query.text for query in queries]
    index = FaqIndex(faq, model)
    tokenise = tokenise_chinese if language == "zh" else tokenise_english
    tfidf_ranking = rank_entries_by_tfidf(faq, texts)
    rankings = {
        model: index.rank_entries(texts)[0],
        "TF-IDF": tfidf_ranking,
        "TF-IDF that abstains on close calls": subtract_runner_up(tfidf_ranking),
        "TF-IDF, words only": rank_entries_by_tfidf(faq, texts, terms=tokenise),
    }
    latency = mean(time_call(index.rank_entries, [text])[1] for text in texts[:20])

    answered = int(compute_query_outcomes(rankings[model], queries)["answered"].sum())
    answer_counts = {f"wrong at the threshold ({answered / len(queries):.0%} answered)": answered}
    if not near_misses:  # with near misses, under half of the queries have an answer
        for rate in _ANSWER_RATES:
            answer_counts[f"wrong at {rate:.0%} answered"] = int(rate * len(queries))
    table = {}
    for name, ranking in rankings.items():
        metrics = compute_retrieval_metrics(compute_query_outcomes(ranking, queries, answered))
        table[name] = {key: f"{metrics[key].value:.1%}" for key in ("top1", "top3")}
        for title, count in answer_counts.items():
            metrics = compute_retrieval_metrics(compute_query_outcomes(ranking, queries, count))
            table[name][title] = str(metrics["wrong"].count)
    print("\nWith near misses" if near_misses else "\nGroups only")
    print(f"Entries: {len(faq.entries):,}")
    print(f"Queries: {len(queries):,}")
    print(f"Unanswerable queries: {sum(query.expected == NO_ENTRY for query in queries):,}")
    print(f"Time per query: {1000 * latency:.0f} ms")
    print(index.threshold_summary)
    print(pd.DataFrame(table).T.to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, help="questions to use; by default, the whole half")
    options = parse_corpus_options(parser)
    questions = split_questions(read_split(options.corpus, "dev"))[1].iloc[: options.size]
    for near_misses in False, True:
        compare_rankings(questions, options.model, CORPORA[options.corpus].language, near_misses)


if __name__ == "__main__":
    main()
