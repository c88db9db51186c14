"""The numbers behind the Overview page: model size, the model comparison, and kinds."""

from typing import Literal, NamedTuple

import pandas as pd

from ssm_core.data.bundled import read_challenge_set
from ssm_core.evaluation.published import BERT_BASE
from ssm_core.evaluation.results import RecordedResult, RecordedResults, filter_by_corpus
from ssm_core.matcher.featured import select_featured_models
from ssm_core.matcher.registry import AUTO_MODELS
from ssm_core.storage.benchmarks import BenchmarkResults
from ssm_core.storage.catalogue import EMBEDDINGS_DIRECTORY, CheckpointEntry
from ssm_core.storage.config import WEIGHTS_FILE

MIN_STRENGTH_ACCURACY = 0.8  # the minimum accuracy for a kind to be listed among the best
MAX_KINDS_SHOWN = 3


class ModelSummary(NamedTuple):
    """A model's figures, each None if unmeasured. Accuracy is on LCQMC, at 0.5 if it is ours."""

    name: str  # the title of a pretrained model
    test_accuracy: float
    dev_accuracy: float | None
    out_of_domain_auc: float | None  # on BQ dev
    pairs_per_second: float | None
    origin: Literal["ours", "pretrained", "published"]  # of a published model, the speed is ours


class KindExample(NamedTuple):
    sentences: tuple[str, str]
    glosses: tuple[str, str]  # empty for English
    label: bool
    prediction: bool
    score: float
    threshold: float


class KindResult(NamedTuple):
    kind: str
    correct_count: int
    pair_count: int
    example: KindExample


class KindRanking(NamedTuple):
    best: list[KindResult]  # best first, each with a pair that the model gets right
    worst: list[KindResult]  # worst first, each with a pair that it gets wrong


def get_best_models(results: RecordedResults) -> dict[str, RecordedResult]:
    """Return the result of the model that `auto` uses for each language."""
    shipped = {name: result for name, result in results.items() if result.entry.is_shipped}
    return {language: shipped[name] for language, name in AUTO_MODELS.items() if name in shipped}


def compute_model_megabytes(entry: CheckpointEntry) -> float:
    """Return the size on disk of the weights of `entry`, including its shared embeddings."""
    paths = list(entry.directory.glob(WEIGHTS_FILE))
    for table in entry.config.shared_tables.values():
        paths += (entry.directory.parent / EMBEDDINGS_DIRECTORY / table).glob("*")
    return sum(path.stat().st_size for path in paths) / 1e6


def list_model_summaries(
    results: RecordedResults, benchmarks: BenchmarkResults
) -> list[ModelSummary]:
    """List our featured Chinese models, the pretrained ones that we ran, and BERT-base."""
    shipped = [
        name for name, each in filter_by_corpus(results, "lcqmc").items() if each.entry.is_shipped
    ]
    speeds = benchmarks.pairs_per_second | {
        peer.title: peer.pairs_per_second for peer in benchmarks.peers
    }
    aucs, summaries = benchmarks.bq_dev_auc, []
    for name in select_featured_models(shipped):
        test, dev = map(results[name].compute_uncalibrated_accuracy, ("test", "dev"))
        summaries.append(ModelSummary(name, test, dev, aucs.get(name), speeds.get(name), "ours"))
    summaries += [
        ModelSummary(
            peer.title,
            peer.lcqmc_accuracy,
            None,
            aucs.get(peer.title),
            peer.pairs_per_second,
            "pretrained",
        )
        for peer in benchmarks.peers
        if peer.lcqmc_accuracy is not None
    ]
    title, _, test, published_dev = BERT_BASE
    bert = ModelSummary(
        title,
        test / 100,
        published_dev and published_dev / 100,
        None,
        speeds.get(title),
        "published",
    )
    return [*summaries, bert]


def _summarise_kind(pairs: pd.DataFrame, threshold: float, is_correct: bool) -> KindResult:
    """Summarise `pairs` of one kind, with the median-score example among those `is_correct`."""
    candidates = pairs[pairs["is_correct"] == is_correct].sort_values("score", kind="stable")
    row = candidates.iloc[len(candidates) // 2]
    example = KindExample(
        (row["sentence1"], row["sentence2"]),
        (row.get("gloss1", ""), row.get("gloss2", "")),
        bool(row["label"]),
        bool(row["label"]) == is_correct,
        float(row["score"]),
        threshold,
    )
    return KindResult(row["kind"], int(pairs["is_correct"].sum()), len(pairs), example)


def rank_kinds(result: RecordedResult) -> KindRanking | None:
    """Return the best and worst kinds of `result`, or None if its challenge set is outdated."""
    if result.accuracy_by_kind.empty:
        return None
    scores = result.get_split_scores("challenge")
    pairs = read_challenge_set(result.entry.config.language)
    pairs = pairs.assign(score=scores.scores, is_correct=scores.is_correct)
    # Identical sentences score 1 by rule, whatever the model.
    kinds = [rows for kind, rows in pairs.groupby("kind") if kind != "identical"]
    kinds.sort(key=lambda rows: (-rows["is_correct"].mean(), -len(rows)))
    best = [rows for rows in kinds if rows["is_correct"].mean() >= MIN_STRENGTH_ACCURACY]
    best = best[:MAX_KINDS_SHOWN]
    worst = [rows for rows in reversed(kinds[len(best) :]) if not rows["is_correct"].all()]
    return KindRanking(
        [_summarise_kind(rows, scores.threshold, True) for rows in best],
        [_summarise_kind(rows, scores.threshold, False) for rows in worst[:MAX_KINDS_SHOWN]],
    )
