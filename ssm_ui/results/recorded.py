"""The recorded models that the page lists."""

from ssm_core.data.corpora import CORPORA
from ssm_core.evaluation.results import RecordedResults
from ssm_core.evaluation.seeds import group_seed_runs
from ssm_core.matcher.registry import AUTO_MODELS, PAPER_MODELS
from ssm_ui.components.featured_models import list_visible_models
from ssm_ui.components.url_state import get_bound_values

_PICKER_KEYS = "results_first", "results_second", "results_model"


def select_table_results(results: RecordedResults) -> tuple[RecordedResults, RecordedResults]:
    """Return the results of the visible models, and those of their other seeds."""
    runs = group_seed_runs(results)
    names = list_visible_models(runs)
    seed_runs = {run: results[run] for name in names for run in runs[name] if run != name}
    return {name: results[name] for name in names}, seed_runs


def select_picker_results(results: RecordedResults, corpus: str) -> RecordedResults:
    """Return the visible and the selected models. The first two are the pickers' defaults."""
    language = CORPORA[corpus].language
    defaults = AUTO_MODELS[language], *PAPER_MODELS[language]
    selected = [name for key in _PICKER_KEYS for name in get_bound_values(key)]
    names = list_visible_models(results, keep=selected)
    return {name: results[name] for name in sorted(names, key=lambda name: name not in defaults)}
