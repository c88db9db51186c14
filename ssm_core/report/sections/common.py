"""Table and text helpers that several sections share."""

import math
from collections.abc import Iterable, Sequence

from ssm_core.charts.theme import MATCH_COLOUR, NO_MATCH_COLOUR
from ssm_core.data.corpora import CORPORA
from ssm_core.locales.names import get_kind_title
from ssm_core.locales.translator import Translator
from ssm_core.matcher.notes import format_threshold
from ssm_core.report.content import Cell, Column, NumberStyle, Table, truncate_text
from ssm_core.report.report_data import Dataset, FaqDataset, ModelEvaluation, PairReportData

OUTCOME_COLOURS = MATCH_COLOUR, MATCH_COLOUR, NO_MATCH_COLOUR, NO_MATCH_COLOUR
_MAX_NAME_LENGTH = 40
_NEAR_ONE = 0.999
_STYLES: dict[str, NumberStyle] = {
    "#": "count",
    "%": "percent",
    "+": "points",
    ".": "score",
    "~": "decimal",
}


def make_columns(keys: str, translate: Translator) -> list[Column]:
    """Make columns from keys such as `model pairs# accuracy%`, whose suffix selects the style."""
    return [
        Column(translate(f"columns.{key.rstrip('#%+.~')}"), _STYLES.get(key[-1], "text"))
        for key in keys.split()
    ]


def make_sheet(
    name: str, keys: str, rows: Iterable[Sequence[Cell]], translate: Translator
) -> Table:
    """Make the table `sheets.NAME` from `rows`, with the columns of `make_columns(keys)`."""
    return Table(translate(f"sheets.{name}"), make_columns(keys, translate), list(rows))


def format_dataset_title(dataset: Dataset | FaqDataset, translate: Translator) -> str:
    if isinstance(dataset, FaqDataset) or dataset.is_user_data:
        return translate("data.own", name=truncate_text(dataset.name, _MAX_NAME_LENGTH))
    source, split = dataset.name.split(":")
    if source == "challenge":
        return translate(f"data.challenge_{split}")
    return translate(f"data.{split}", corpus=CORPORA[source].title)


def format_dataset_source(dataset: Dataset, count: int, translate: Translator) -> str:
    is_challenge = not dataset.is_user_data and dataset.name.startswith("challenge:")
    key = "source.challenge" if is_challenge else "source.measured"
    return translate(key, data=format_dataset_title(dataset, translate), count=count)


def format_source_line(data: PairReportData, translate: Translator) -> str:
    primary = data.evaluations[0]
    sentences = [format_dataset_source(data.dataset, primary.metrics.n, translate)]
    if primary.match_rate:
        sentences.append(translate("source.weighted", rate=100 * primary.match_rate))
    return translate.join_sentences(sentences)


def format_score(score: float) -> str:
    """Format a score or a threshold to three significant digits, or more if it is near 1."""
    return format_threshold(float(f"{score:.3g}") if abs(score) < _NEAR_ONE else score)


def format_threshold_cell(evaluation: ModelEvaluation) -> str | None:
    threshold, scores = evaluation.threshold, evaluation.scores
    if math.isnan(threshold):
        return None
    text = f"{threshold:g}" if scores.column else format_score(threshold)
    return f"≤ {text}" if scores.sign < 0 else text


def format_kind(kind: str, translate: Translator) -> str:
    return translate.get_term("kinds", kind, get_kind_title(kind))


def format_label(match: bool | None, translate: Translator) -> str:
    return "" if match is None else translate("common.match" if match else "common.no_match")
