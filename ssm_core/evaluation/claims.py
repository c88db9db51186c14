"""The papers' claims and our own hypotheses, tested against the evaluation records."""

from collections import defaultdict
from enum import IntEnum
from itertools import product
from typing import Literal, NamedTuple

from ssm_core.data.corpora import BENCHMARK_CORPORA
from ssm_core.evaluation.published import BIMPM_BY_UNIT
from ssm_core.evaluation.results import RecordedResults
from ssm_core.evaluation.significance import run_mcnemar_test
from ssm_core.locales.names import LOSS_NAMES, UNIT_NAMES, is_robust, split_seed_suffix


class Verdict(IntEnum):
    NOT_REPRODUCED = -1
    INCONCLUSIVE = 0
    REPRODUCED = 1


class Comparison(NamedTuple):
    """One test of a claim. `kind` and `values` select and fill a `claim_comparisons` message."""

    kind: Literal["accuracy", "published", "convergence", "different_tests", "missing"]
    verdict: Verdict
    models: tuple[str, ...]
    values: dict[str, float]


class ClaimResult(NamedTuple):
    claim: str  # a key of the `claims` messages
    corpus: str
    source: str | None  # None for our own hypothesis
    verdict: Verdict
    comparisons: list[Comparison]


def compute_seed_range(results: RecordedResults) -> float | None:
    """Return the widest range of test accuracy among one recipe's seeds, robust models excluded."""
    accuracies = defaultdict(list)
    for name, result in results.items():
        if not is_robust(name):
            accuracies[split_seed_suffix(name)[0]].append(result.test_metrics.accuracy)
    ranges = [max(values) - min(values) for values in accuracies.values() if len(values) > 1]
    return max(ranges, default=None)


def _get_verdict(difference: float, tolerance: float = 0, is_significant: bool = True) -> Verdict:
    if not is_significant or abs(difference) <= tolerance:
        return Verdict.INCONCLUSIVE
    return Verdict.REPRODUCED if difference > 0 else Verdict.NOT_REPRODUCED


def _compare_accuracy(results: RecordedResults, pair: tuple[str, str], noise: float) -> Comparison:
    if len({results[name].entry.config.digests["test"] for name in pair}) > 1:
        return Comparison("different_tests", Verdict.INCONCLUSIVE, pair, {})
    test = run_mcnemar_test(*(results[name].get_split_scores("test").is_correct for name in pair))
    verdict = _get_verdict(test.difference, noise, test.is_significant)
    return Comparison("accuracy", verdict, pair, {"gap": 100 * test.difference, "p": test.p_value})


def _compare_to_bimpm(results: RecordedResults, pair: tuple[str, str], noise: float) -> Comparison:
    name, unit = pair
    metrics, published = results[name].uncalibrated_metrics, BIMPM_BY_UNIT[unit].accuracy / 100
    low, high = metrics.intervals["accuracy"]
    verdict = _get_verdict(metrics.accuracy - published, noise, not low <= published <= high)
    values = {"accuracy": metrics.accuracy, "low": low, "high": high, "published": published}
    return Comparison("published", verdict, (name,), values)


def _compare_epochs(results: RecordedResults, pair: tuple[str, str], noise: float) -> Comparison:
    histories = [history for name in pair if (history := results[name].history)]
    target = min(history.best_epoch.dev_accuracy for history in histories) - noise
    first, second = (
        next(point.epoch for point in history.epochs if point.dev_accuracy >= target)
        for history in histories
    )
    values = {"target": target, "first_epoch": first, "second_epoch": second}
    return Comparison("convergence", _get_verdict(second - first), pair, values)


_LOSS_PAIRS = [
    (f"dff-o-{unit}", f"dff-{loss}-{unit}")
    for unit in UNIT_NAMES
    for loss in LOSS_NAMES
    if loss != "o"
]
_UNIT_PAIRS = [(f"dff-{loss}-char", f"dff-{loss}-word") for loss in LOSS_NAMES]
_BIMPM_PAIRS = [(f"dff-o-{unit}", unit) for unit in UNIT_NAMES]
_CLAIMS = [
    ("hybrid_loss_best", "DFF, §4.4.2, §4.5", _compare_accuracy, _LOSS_PAIRS),
    ("hybrid_loss_faster", "DFF, §3.6", _compare_epochs, _LOSS_PAIRS),
    ("characters_beat_words", "DFF, §4.4.2", _compare_accuracy, _UNIT_PAIRS),
    ("dff_beats_bimpm", "DFF, §4.4.1", _compare_to_bimpm, _BIMPM_PAIRS),
    ("mgfsn_beats_bimpm", "MGFSN, §IV.D", _compare_to_bimpm, [("mgfsn", "char")]),
    ("fusion_helps", None, _compare_accuracy, [("mgfsn", "mgfsn-char"), ("mgfsn", "mgfsn-word")]),
    ("mgfsn_beats_dff", None, _compare_accuracy, [("mgfsn", "dff-o-char")]),
]


def _get_corpus(pair: tuple[str, str]) -> str:
    return BENCHMARK_CORPORA["en" if pair[0].endswith("-en") else "zh"]


def evaluate_claims(results: RecordedResults) -> list[ClaimResult]:
    """Test each claim on each of its corpora. The verdict is the lowest of the comparisons."""
    claims, noise = [], compute_seed_range(results) or 0
    for corpus, (claim, source, compare_pair, all_pairs) in product(
        BENCHMARK_CORPORA.values(), _CLAIMS
    ):
        if not (pairs := [pair for pair in all_pairs if _get_corpus(pair) == corpus]):
            continue
        available = [pair for pair in pairs if set(pair) <= results.keys() | BIMPM_BY_UNIT.keys()]
        comparisons = [compare_pair(results, pair, noise) for pair in available]
        if missing_count := len(pairs) - len(available):
            counts: dict[str, float] = {"count": missing_count, "total": len(pairs)}
            comparisons.append(Comparison("missing", Verdict.INCONCLUSIVE, (), counts))
        verdict = min(comparison.verdict for comparison in comparisons)
        claims.append(ClaimResult(claim, corpus, source, verdict, comparisons))
    return claims
