"""Writing a report to a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ssm_core.data.score_columns import name_score_columns
from ssm_core.errors import InputError
from ssm_core.evaluation.results import load_results
from ssm_core.files import check_output_path, write_file_atomically
from ssm_core.locales.translator import Message, Translator
from ssm_core.report.build import build_report, collect_pair_report_data
from ssm_core.report.formats import prepare_renderer
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import DEFAULT_DATASET, Dataset, load_report_dataset


def write_report(
    path: str | Path,
    data: str | Path | pd.DataFrame = DEFAULT_DATASET,
    *,
    score_columns: Sequence[str] = (),
    template: str | Path | None = None,
    **options: Any,
) -> str:
    """Write a report on `data` to `path`, and return its first finding.

    `data` is a result of `read_pairs`, a file or a data set name. `options` are the fields of
    `ReportOptions`.
    """
    path, report_options = Path(path), ReportOptions(**options)
    render_report = prepare_renderer(path.suffix, template)
    if isinstance(data, pd.DataFrame):
        check_output_path(path, template)
        if not {"sentence1", "sentence2"} <= set(data.columns):
            raise InputError(Message("report_errors.columns"))
        pairs = name_score_columns(data, score_columns) if score_columns else data
        dataset = Dataset(Translator(report_options.language)("report_titles.data"), pairs, True)
    else:
        check_output_path(path, data, template)
        dataset = load_report_dataset(str(data), allow_files=True, score_columns=score_columns)
    measurements = collect_pair_report_data(dataset, load_results()[0], report_options)
    report = build_report(measurements, report_options)
    with write_file_atomically(path, keep_if_locked=True) as file:
        file.write(render_report(report))
    return report.sections[0].finding
