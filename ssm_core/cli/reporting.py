"""`ssm report`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ssm_core.cli.common import (
    EncodingOption,
    FirstOption,
    HeaderOption,
    LabelOption,
    OriginalLabelsOption,
    PositiveOption,
    ScoreColumnOption,
    SecondOption,
    SheetOption,
    join_positive_labels,
    print_read_summary,
    show_progress_bar,
)
from ssm_core.cli.retrieval import AlternativesOption, QuestionOption, ThresholdOption
from ssm_core.errors import InputError
from ssm_core.files import check_output_path, write_file_atomically
from ssm_core.report.formats import prepare_renderer
from ssm_core.report.options import DEFAULT_TARGET, SECTIONS, ReportOptions

app = typer.Typer()


def _split_on_commas(values: list[str] | None) -> tuple[str, ...]:
    parts = ",".join(values or []).split(",")
    return tuple(part.strip() for part in parts if part.strip())


@app.command("report")
def write_report(
    out: Annotated[Path, typer.Option(help="An .html, .pptx or .xlsx file.")],
    data: Annotated[
        str | None,
        typer.Option(
            help="A labelled file, a saved data set, challenge:zh or a split.",
            show_default="lcqmc:test",
        ),
    ] = None,
    faq: Annotated[Path | None, typer.Option(help="Report on search in this FAQ instead.")] = None,
    queries: Annotated[
        Path | None, typer.Option(help="Queries with their expected entries, to ask of the FAQ.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="The model to report on. Repeat to compare others.")
    ] = None,
    score_columns: ScoreColumnOption = None,
    current: Annotated[
        str,
        typer.Option(
            help="The system in use: a score column or a model.", show_default="first score column"
        ),
    ] = "",
    threshold: ThresholdOption = None,
    cross_validate: Annotated[
        bool | None,
        typer.Option(
            "--cross-validate/--no-cross-validate",
            help="Cross-validate every threshold on your pairs, or none. By default, all that you "
            "have not set.",
        ),
    ] = None,
    original_labels: OriginalLabelsOption = False,
    match_rate: Annotated[
        float | None,
        typer.Option(help="The share of your pairs that match, such as 0.1.", show_default=False),
    ] = None,
    volume: Annotated[int | None, typer.Option(help="The pairs that you score a month.")] = None,
    precision: Annotated[
        float, typer.Option(help="The least precision of automatic matches.")
    ] = DEFAULT_TARGET,
    recall: Annotated[
        float, typer.Option(help="The least share of matches that are accepted or reviewed.")
    ] = DEFAULT_TARGET,
    template: Annotated[
        Path | None, typer.Option(help="Your PowerPoint template: a .pptx or .potx file.")
    ] = None,
    title: Annotated[str, typer.Option(help="The report's title.")] = "",
    sections: Annotated[
        list[str] | None, typer.Option(help=f"Some of these, with commas: {', '.join(SECTIONS)}.")
    ] = None,
    language: Annotated[str, typer.Option(help="The report's language: en or zh.")] = "en",
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    question: QuestionOption = None,
    alternatives: AlternativesOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Write a report for stakeholders: a web page, slides or a workbook."""
    models, section_names = tuple(model or ()), _split_on_commas(sections) or None
    options = ReportOptions(
        models,
        threshold,
        match_rate,
        title,
        section_names,
        language,
        cross_validate,
        current,
        precision,
        recall,
        volume,
    )
    if faq and (data or match_rate):
        raise InputError("--data and --match-rate are for pairs: leave them out with --faq.")
    if faq and (score_columns or cross_validate):
        raise InputError("--score-column and --cross-validate are for pairs: omit them with --faq.")
    if faq and (current or volume):
        raise InputError("--current and --volume are for pairs: omit them with --faq.")
    if queries and not faq:
        raise InputError("--queries needs the FAQ that they are asked of: add --faq FILE.")
    render_report = prepare_renderer(out.suffix, template)
    check_output_path(out, data, faq, queries, template)

    from ssm_core.analysis.faq import read_faq_with_queries
    from ssm_core.evaluation.results import load_results
    from ssm_core.evaluation.scoring import score_dataset
    from ssm_core.report import report_data
    from ssm_core.report.build import build_report, collect_pair_report_data

    results, errors = load_results()
    for error in errors:
        typer.echo(error, err=True)
    measurements: report_data.PairReportData | report_data.FaqReportData
    with (
        print_read_summary(f"{queries}: ") as query_summary,
        print_read_summary() as summary,
        show_progress_bar("Measuring") as update_progress,
    ):
        file_options: dict[str, Any] = {"header": header, "sheet": sheet, "encoding": encoding}
        file_options["summary"] = summary
        if faq:
            faq_and_queries = read_faq_with_queries(
                faq,
                queries,
                question=question,
                alternatives=alternatives,
                query_summary=query_summary,
                **file_options,
            )
            faq_dataset = report_data.FaqDataset(faq.name, *faq_and_queries)
            measurements = report_data.collect_faq_report_data(
                faq_dataset, results, models, threshold, update_progress
            )
        else:
            name = data or report_data.DEFAULT_DATASET
            columns = {"first": first, "second": second, "label": label}
            file_options["original_labels"] = original_labels
            columns["positive"] = join_positive_labels(positive)
            dataset = report_data.load_report_dataset(
                name, allow_files=True, score_columns=score_columns or (), **columns, **file_options
            )
            score_pairs = partial(score_dataset, progress=update_progress)
            measurements = collect_pair_report_data(dataset, results, options, score_pairs)
    report = build_report(measurements, options)
    with write_file_atomically(out, keep_if_locked=True) as file:
        file.write(render_report(report))
    print(f"Wrote the report to {out}.")
