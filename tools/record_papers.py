"""Measure the branch ablations and corpus statistics of the Papers page.

It needs LCQMC and Quora. Run it whenever the weights of a default DFF or MGFSN model change.
"""

from itertools import batched

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from ssm_core import Matcher
from ssm_core.arrays import BoolArray, FloatArray
from ssm_core.data.corpora import BENCHMARK_CORPORA, SPLITS, read_split
from ssm_core.evaluation.metrics import compute_metrics, drop_rejected_rows
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.registry import PAPER_MODELS
from ssm_core.matcher.scorers.checkpoint import CheckpointScorer, load_checkpoint_scorer
from ssm_core.matcher.trace import trace_pairs
from ssm_core.storage.catalogue import find_checkpoint
from ssm_core.storage.config import Calibration
from ssm_core.storage.paper_record import (
    Ablation,
    AblationMetrics,
    PaperRecord,
    SplitStatistics,
    write_paper_record,
)
from ssm_core.text.normalise import normalise_texts
from ssm_core.text.tokenise import TOKENISERS

_BATCH_SIZE = 256


def _measure_logits(
    logits: FloatArray, labels: BoolArray, calibration: Calibration
) -> AblationMetrics:
    scores = compute_probabilities(logits, calibration)
    metrics = compute_metrics(scores, labels, calibration.threshold)
    scored, scored_labels = drop_rejected_rows(scores, labels)
    # `find_best_threshold` searches a grid, which scores that are all near 1 fall outside.
    false_positive_rate, recall, _ = roc_curve(scored_labels, scored)
    correct_counts = recall * scored_labels.sum() + (1 - false_positive_rate) * sum(~scored_labels)
    values = metrics.accuracy, correct_counts.max() / len(labels), metrics.auc
    return AblationMetrics(*(round(float(value), 5) for value in values))


def measure_ablation(scorer: CheckpointScorer, pairs: pd.DataFrame) -> Ablation:
    """Measure `scorer` on `pairs`. Rejected and identical pairs keep their usual result."""
    sentences = pairs["sentence1"].tolist(), pairs["sentence2"].tolist()
    labels, calibration = pairs["label"].to_numpy(bool), scorer.config.calibration
    complete_logits = Matcher.from_scorer(scorer).judge(*sentences).logits
    first, second = map(normalise_texts, sentences)
    without = {}
    for branch in scorer.network_config.branches:
        logits = complete_logits.copy()
        for rows in batched(np.flatnonzero(np.isfinite(logits)), _BATCH_SIZE, strict=False):
            batch = [first[row] for row in rows], [second[row] for row in rows]
            logits[list(rows)] = trace_pairs(scorer, *batch, [branch]).logits
        without[branch] = _measure_logits(logits, labels, calibration)
    complete = _measure_logits(complete_logits, labels, calibration)
    return Ablation(scorer.config.checksums, len(pairs), complete, without)


def measure_split(pairs: pd.DataFrame, language: str) -> SplitStatistics:
    tokenise = TOKENISERS["en" if language == "en" else "char"]
    first, second = (
        map(tokenise, normalise_texts(pairs[column].tolist()))
        for column in ("sentence1", "sentence2")
    )
    lengths_and_overlaps = [
        ((len(a) + len(b)) / 2, len({*a} & {*b}) / max(len({*a, *b}), 1))
        for a, b in zip(first, second, strict=True)
    ]
    values = pairs["label"].mean(), *np.mean(lengths_and_overlaps, axis=0)
    return SplitStatistics(len(pairs), *(round(float(value), 4) for value in values))


def main() -> None:
    record = PaperRecord({}, {})
    for language, corpus in BENCHMARK_CORPORA.items():
        splits = {split: read_split(corpus, split) for split in SPLITS}
        record.corpora[corpus] = {
            split: measure_split(pairs, language) for split, pairs in splits.items()
        }
        for name in PAPER_MODELS[language]:
            scorer = load_checkpoint_scorer(find_checkpoint(name))
            record.ablations[name] = measure_ablation(scorer, splits["dev"])
            print(name, record.ablations[name])
    write_paper_record(record)


if __name__ == "__main__":
    main()
