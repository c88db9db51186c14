"""The findings that both pages and reports state. Each is formatted here only."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ssm_core.evaluation.metrics import LabelledScores, Metrics
from ssm_core.evaluation.published import QUORA_TRAIN_ROWS, REFERENCE_RESULTS
from ssm_core.evaluation.results import RecordedResult, RecordedResults, compare_with_published
from ssm_core.evaluation.significance import PairedTest, compare_on_common_rows
from ssm_core.locales.names import (
    COLUMN_PREFIX,
    is_column_model,
)
from ssm_core.locales.translator import Translator, format_count_per_hundred
from ssm_core.matcher.notes import format_threshold, list_prefixed_notes
from ssm_core.matcher.registry import get_model_title, resolve_model
from ssm_core.storage.benchmarks import FinetuningBenchmark


def format_model_title(name: str, translate: Translator) -> str:
    """Format the title of `name` for use inside a sentence."""
    if is_column_model(name):
        return translate("score_column.title", name=name.removeprefix(COLUMN_PREFIX))
    return get_model_title(name, translate.language)


def format_accuracy(
    name: str,
    metrics: Metrics,
    dataset_title: str,
    translate: Translator,
    match_rate: float | None = None,
) -> tuple[str, str]:
    """Return the accuracy finding of model `name`, and its interval and majority baseline."""
    model, correct = format_model_title(name, translate), format_count_per_hundred(metrics.accuracy)
    (low, high), rate = metrics.intervals["accuracy"], match_rate or metrics.confusion.match_rate
    return (
        translate("summary.finding", model=model, correct=correct, data=dataset_title),
        translate("summary.interval", low=low, high=high, rate=rate, majority=max(rate, 1 - rate)),
    )


def list_leakage_notes(name: str, scores: LabelledScores, translate: Translator) -> list[str]:
    """List what is known about the training pairs of model `name` among the evaluated rows."""
    model, notes = format_model_title(name, translate), []
    if scores.seen_count:
        notes.append(translate("evaluation.seen", model=model, count=scores.seen_count))
    if scores.has_unknown_training_pairs:
        notes.append(translate("evaluation.unknown_training_pairs", model=model))
    return notes


def format_column_rule(name: str, scores: LabelledScores, translate: Translator) -> str:
    """State how the score column `name` is read, or return an empty string for a model."""
    if not (column := scores.column):
        return ""
    key = ("binary_" if column.is_binary else "") + ("higher" if column.sign > 0 else "lower")
    flags = {
        key: True,
        "detected": column.is_sign_detected,
        "cross_validated": scores.selected_threshold is not None,
        "missing": scores.metrics.refused > 0,
    }
    values = {
        "model": format_model_title(name, translate),
        "threshold": format_threshold(scores.threshold),
        "count": scores.metrics.refused,
    }
    sentences = [translate(f"score_column.{key}", **values) for key in flags if flags[key]]
    return translate.join_sentences(sentences)


def list_evaluation_notes(
    name: str, scores: LabelledScores, translate: Translator, dataset: str = ""
) -> list[str]:
    """List what a reader of `scores`, those of the system `name` on `dataset`, must know."""
    if scores.column:
        return [format_column_rule(name, scores, translate)]
    infos = list(resolve_model(name).values())
    if scores.selected_threshold is not None:
        infos = [replace(info, operating_point=None) for info in infos]
    notes = list_prefixed_notes(infos, translate, dataset)
    return notes + list_leakage_notes(name, scores, translate)


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def format_model_comparison(
    models: Mapping[str, LabelledScores], translate: Translator, excluded_rows: Sequence[int] = ()
) -> tuple[str, str]:
    """Apply `format_paired_test` to two `models` on their common rows, less `excluded_rows`."""
    (first, first_scores), (second, second_scores) = models.items()
    test = compare_on_common_rows(first_scores, second_scores, excluded_rows)
    finding, statistics = format_paired_test(test, first, second, translate)
    if any(len(scores.rows) != test.pair_count for scores in models.values()):
        note = translate("evaluation.common_pairs", count=test.pair_count)
        statistics = translate.join_sentences([statistics, note])
    return finding, statistics


def format_paired_test(
    test: PairedTest, first: str, second: str, translate: Translator
) -> tuple[str, str]:
    """Return the finding of `test` between models `first` and `second`, and its statistics."""
    is_replacement = is_column_model(second)
    counts = {"only_first": test.only_first, "only_second": test.only_second}
    first, second = format_model_title(first, translate), format_model_title(second, translate)
    better, worse = (first, second) if test.difference >= 0 else (second, first)
    key = "comparison.ahead" if test.is_significant else "comparison.level"
    finding = translate(key, first=better, second=worse, gap=100 * abs(test.difference))
    p_value = format_p_value(test.p_value)
    if is_replacement:
        values = {"fixed": test.only_first, "broken": test.only_second, "p": p_value}
        return finding, translate("score_column.replacement", model=first, column=second, **values)
    return finding, translate("comparison.test", first=first, second=second, p=p_value, **counts)


def format_published_comparison(
    result: RecordedResult, translate: Translator
) -> tuple[str, list[str]]:
    """Return the finding of `result` at 0.5 against a published model, and a line per split."""
    reference = REFERENCE_RESULTS[result.entry.config.corpus]
    gaps, lines = {}, []
    for split, comparison in compare_with_published(result, reference).items():
        gap, title = comparison.gap, translate(f"columns.{split}")
        direction = "level" if abs(gap) < 0.05 else "ahead" if gap > 0 else "behind"
        gaps[split] = translate(f"published.{direction}", gap=abs(gap))
        key = "split" if comparison.is_significant or direction == "level" else "split_chance"
        lines.append(translate(f"published.{key}", split=title, **comparison._asdict()))
    model = format_model_title(result.entry.name, translate)
    return translate("published.finding", model=model, reference=reference.title, **gaps), lines


def format_threshold_note(result: RecordedResult, translate: Translator) -> str:
    """State that comparisons use 0.5, and give the accuracy of `result` at its dev threshold."""
    model = format_model_title(result.entry.name, translate)
    return translate("paper.threshold", model=model, accuracy=result.test_metrics.accuracy)


def list_training_size_notes(results: RecordedResults, translate: Translator) -> list[str]:
    """List the note on our smaller Quora training set, if `results` has a Quora model."""
    for result in results.values():
        config = result.entry.config
        if config.corpus == "quora" and config.training:
            share = config.training.rows["corpus"] / QUORA_TRAIN_ROWS
            return [translate("published.quora", share=share, total=QUORA_TRAIN_ROWS)]
    return []


def format_domain_finding(benchmark: FinetuningBenchmark, translate: Translator) -> str:
    """State the out-of-domain accuracy in `benchmark`, before and after fine-tuning."""
    values = {"before": benchmark.before, "after": benchmark.after, "count": benchmark.pairs}
    model = format_model_title(benchmark.model, translate)
    return translate("method.domain", model=model, **values)
