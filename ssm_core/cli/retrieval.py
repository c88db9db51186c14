"""`ssm duplicates`, `ssm search` and `ssm judge-faq`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ssm_core.cli.common import (
    EncodingOption,
    HeaderOption,
    JsonOption,
    ModelOption,
    SheetOption,
    print_json,
    print_read_summary,
    print_table,
    show_progress_bar,
)
from ssm_core.errors import InputError
from ssm_core.files import write_file_atomically

app = typer.Typer()

QuestionOption = Annotated[str | None, typer.Option(help="The questions' column: name or number.")]
AlternativesOption = Annotated[
    list[str] | None, typer.Option(help="A column of other phrasings, or `none`. Repeat for more.")
]
AnswerOption = Annotated[str | None, typer.Option(help="The answers' column, or `none`.")]
ThresholdOption = Annotated[
    float | None, typer.Option(help="The minimum score of a match. Overrides the model's.")
]
CandidatesOption = Annotated[
    str | None, typer.Option(help="The model whose sentence vectors retrieve the candidates.")
]
_MAX_PRINTED_NOTES = 10


def _print_notes(notes: list[str]) -> None:
    for note in notes[:_MAX_PRINTED_NOTES]:
        typer.echo(note, err=True)
    if len(notes) > _MAX_PRINTED_NOTES:
        typer.echo(f"--json lists {len(notes) - _MAX_PRINTED_NOTES:,} more such notes.", err=True)


@app.command("duplicates")
def group_duplicates(
    source: Annotated[Path, typer.Argument(metavar="FILE", help="A list of questions.")],
    out: Annotated[Path, typer.Option(help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.")],
    model: ModelOption = "auto",
    threshold: ThresholdOption = None,
    candidates: CandidatesOption = None,
    as_json: JsonOption = False,
    question: QuestionOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Group the questions that mean the same, keeping every row and column."""
    from ssm_core.analysis.duplicates import GROUP_COLUMNS, find_duplicates
    from ssm_core.data.questions import read_questions
    from ssm_core.tables.writer import check_format_limits, check_table_output, serialise_table

    check_table_output(out, source)
    with print_read_summary() as summary:
        table, column = read_questions(
            source,
            question=question,
            header=header,
            sheet=sheet,
            encoding=encoding,
            summary=summary,
        )
    check_format_limits([table], out, len(GROUP_COLUMNS))
    # `out` is opened first, so that an unwritable path fails before the comparison starts.
    with (
        write_file_atomically(out, keep_if_locked=True) as file,
        show_progress_bar("Comparing") as update_progress,
    ):
        result = find_duplicates(
            table[column], model, threshold, update_progress, candidates=candidates
        )
        file.write(serialise_table(result.append_to_table(table), out.suffix))
    counts = result.get_counts()
    if as_json:
        details = {"pairs_scored": result.pairs_scored, "thresholds": result.thresholds}
        print_json({**counts, "column": column, **details})
        return
    print(f"Wrote {counts['questions']:,} rows to {out}, comparing the column '{column}'.")
    group_count, duplicate_count = counts["groups"], counts["duplicates"]
    print(f"Groups of duplicates: {group_count:,}. Rows that repeat another: {duplicate_count:,}.")
    print(result.threshold_summary)
    if counts["refused"]:
        print(f"Rows not compared: {counts['refused']:,}. The column 'note' says why.")


@app.command("search")
def search_faq(
    source: Annotated[Path, typer.Argument(metavar="FILE", help="An FAQ, or a list of questions.")],
    query: Annotated[str, typer.Argument(help="The question to look up.")],
    top: Annotated[int, typer.Option(help="How many entries to list.")] = 3,
    model: ModelOption = "auto",
    threshold: ThresholdOption = None,
    candidates: CandidatesOption = None,
    as_json: JsonOption = False,
    question: QuestionOption = None,
    alternatives: AlternativesOption = None,
    answer: AnswerOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Find the closest FAQ entries and their answers, or say that none matches."""
    from ssm_core.analysis.faq import read_faq
    from ssm_core.analysis.search import AMBIGUITY_MESSAGE, FaqIndex

    with print_read_summary() as summary:
        faq = read_faq(
            source,
            question=question,
            alternatives=alternatives,
            answer=answer,
            header=header,
            sheet=sheet,
            encoding=encoding,
            summary=summary,
        )
    index = FaqIndex(faq, model, threshold, candidates=candidates)
    hits = index.search(query, top)
    if as_json:
        result = {"query": query, "match": hits[0].match, "results": list(map(asdict, hits))}
        notes = summary.format_notices() + index.warnings
        print_json(result | {"close_call": hits[0].close_call, "notes": notes})
        return
    _print_notes(index.warnings)
    if not hits[0].match:
        print("no match: the closest entries are under the threshold")
    elif hits[0].close_call:
        print(AMBIGUITY_MESSAGE)
    match_count = sum(hit.match for hit in hits)  # matches are sorted first
    if hits[0].close_call:
        hits = hits[: max(match_count, 2)]
    elif match_count:
        hits = hits[:match_count]
    columns = {"Score": [f"{hit.score:.3f}" for hit in hits]}
    columns["Question"] = [hit.question for hit in hits]
    if any(hit.match and hit.answer for hit in hits):
        columns["Answer"] = [hit.answer for hit in hits]
    print_table(list(columns), zip(*columns.values(), strict=True))
    print(index.threshold_summary)


@app.command("judge-faq")
def evaluate_faq(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="An FAQ, or queries with their expected entries.")
    ],
    queries: Annotated[
        Path | None, typer.Option(help="Queries with their expected entries, to ask of FILE.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write each query's outcome here.")] = None,
    pairs: Annotated[Path | None, typer.Option(help="Write pairs for fine-tuning here.")] = None,
    save: Annotated[
        str | None, typer.Option(help="Save the pairs as a data set of this name.")
    ] = None,
    model: ModelOption = "auto",
    threshold: ThresholdOption = None,
    candidates: CandidatesOption = None,
    as_json: JsonOption = False,
    question: QuestionOption = None,
    alternatives: AlternativesOption = None,
    answer: AnswerOption = None,
    query: Annotated[str | None, typer.Option(help="The queries' column.")] = None,
    expected: Annotated[str | None, typer.Option(help="The expected entries' column.")] = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Measure search on an FAQ beside TF-IDF, and make pairs for fine-tuning from it."""
    import pandas as pd

    from ssm_core.analysis.faq import read_faq_with_queries
    from ssm_core.analysis.faq_judging import judge_faq
    from ssm_core.analysis.faq_pairs import build_faq_pairs
    from ssm_core.storage import datasets
    from ssm_core.tables.writer import check_format_limits, check_table_output, write_table

    for path in filter(None, (out, pairs)):
        check_table_output(path, source, queries)
    if out and pairs and out.resolve() == pairs.resolve():
        raise InputError(f"{out} is given twice: choose another name for the output.")
    if save is not None:
        datasets.get_unused_dataset_path(save)
    with print_read_summary(f"{queries}: ") as query_summary, print_read_summary() as summary:
        faq, faq_queries = read_faq_with_queries(
            source,
            queries,
            question=question,
            alternatives=alternatives,
            answer=answer,
            query=query,
            expected=expected,
            header=header,
            sheet=sheet,
            encoding=encoding,
            summary=summary,
            query_summary=query_summary,
        )
    phrasings = faq.list_phrasings()[["phrasing"]]
    query_texts = pd.DataFrame({"query": [each.text for each in faq_queries or ()]})
    for path in filter(None, (out, pairs)):
        check_format_limits([phrasings], path)
        check_format_limits([query_texts], path)
    with show_progress_bar("Searching") as update_progress:
        result = judge_faq(
            faq, faq_queries, model, threshold, update_progress, candidates=candidates
        )
    if as_json:
        metrics = {"search": result.model, "tfidf": result.tfidf, "thresholds": result.thresholds}
        notes = summary.format_notices() + result.warnings
        print_json({"model": model, **metrics, "method": result.method, "notes": notes})
    else:
        _print_notes(result.warnings)
        table = result.build_metric_table()
        print_table(list(table.columns), table.to_numpy().tolist())
        print(result.method)
    if out:
        write_table([result.queries], out)
        typer.echo(f"Wrote each query's outcome to {out}.", err=as_json)
    if pairs or save is not None:
        dataset = build_faq_pairs(faq, faq_queries, model)
        if pairs:
            write_table([dataset], pairs)
            typer.echo(f"Wrote {len(dataset):,} labelled pairs to {pairs}.", err=as_json)
        if save is not None:
            datasets.save_dataset(save, dataset)
            message = f"Saved {len(dataset):,} labelled pairs as the data set {save!r}."
            typer.echo(message, err=as_json)
