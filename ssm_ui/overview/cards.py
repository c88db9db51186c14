"""The text of the headline cards. A benchmark that has not been run is reported as missing."""

from typing import NamedTuple

from ssm_core.analysis.headlines import compute_model_megabytes, get_best_models
from ssm_core.data.corpora import CORPORA
from ssm_core.evaluation.results import RecordedResult, RecordedResults
from ssm_core.locales.translator import Translator, restore_message
from ssm_core.matcher.registry import get_model_title
from ssm_core.storage.benchmarks import BenchmarkResults, FinetuningBenchmark


class Card(NamedTuple):
    title: str
    value: str
    unit: str
    description: str


def _format_duration(seconds: float, translate: Translator) -> str:
    if seconds < 90:
        return translate("overview_cards.seconds", count=seconds)
    return translate("overview_cards.minutes", count=seconds / 60)


def _build_in_domain_card(result: RecordedResult, translate: Translator) -> Card:
    config, metrics = result.entry.config, result.test_metrics
    low, high = metrics.intervals["accuracy"]
    description = translate(
        "overview_cards.in_domain",
        model=get_model_title(result.entry.name, translate.language),
        count=metrics.n,
        corpus=CORPORA[config.corpus].title,
        rate=metrics.confusion.match_rate,
        low=low,
        high=high,
        auc=metrics.auc,
    )
    language = translate(f"languages.{config.language}")
    title = translate("overview_cards.in_domain_title", language=language)
    return Card(title, f"{metrics.accuracy:.1%}", translate("overview_cards.accuracy"), description)


def _build_out_of_domain_card(benchmark: FinetuningBenchmark | None, translate: Translator) -> Card:
    title = translate("overview_cards.out_of_domain_title")
    if benchmark is None:
        description = translate("overview_cards.out_of_domain_missing")
        return Card(title, translate("overview_cards.not_measured"), "", description)
    description = translate(
        "overview_cards.out_of_domain",
        model=get_model_title(benchmark.model, translate.language),
        duration=_format_duration(benchmark.seconds, translate),
        count=benchmark.pairs,
        after=benchmark.after,
    )
    unit = translate("overview_cards.accuracy")
    return Card(title, f"{benchmark.before:.1%}", unit, description)


def _build_cost_card(
    result: RecordedResult, benchmarks: BenchmarkResults, translate: Translator
) -> Card:
    model = get_model_title(result.entry.name, translate.language)
    megabytes = compute_model_megabytes(result.entry)
    if not (rate := benchmarks.pairs_per_second.get(result.entry.name)):
        description = translate("overview_cards.size", model=model)
        return Card(translate("overview_cards.size_title"), f"{megabytes:.0f}", "MB", description)
    description = translate(
        "overview_cards.speed",
        model=model,
        duration=_format_duration(1e6 / rate, translate),
        machine=restore_message(benchmarks.machine, "benchmark_machine"),
        megabytes=megabytes,
    )
    title, unit = translate("overview_cards.speed_title"), translate("overview_cards.speed_unit")
    return Card(title, f"{rate:,.0f}", unit, description)


def build_cards(
    results: RecordedResults, benchmarks: BenchmarkResults, translate: Translator
) -> list[Card]:
    """Build the in-domain, out-of-domain and cost cards. `results` needs an `auto` model."""
    best_models = list(get_best_models(results).values())
    return [
        *(_build_in_domain_card(result, translate) for result in best_models),
        _build_out_of_domain_card(benchmarks.fine_tuning, translate),
        _build_cost_card(best_models[0], benchmarks, translate),
    ]
