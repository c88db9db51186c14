"""`ssm score-file`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ssm_core.cli.common import (
    EncodingOption,
    FirstOption,
    HeaderOption,
    LabelOption,
    ModelOption,
    PositiveOption,
    SecondOption,
    SheetOption,
    join_positive_labels,
    print_notices,
    print_read_summary,
    show_progress_bar,
)

app = typer.Typer()


@app.command("score-file")
def score_file(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A file of sentence pairs.")],
    out: Annotated[Path, typer.Option(help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.")],
    model: ModelOption = "auto",
    save: Annotated[
        str | None, typer.Option(help="Also save the pairs as a data set of this name.")
    ] = None,
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Copy every row and column of a file, adding score, match and note."""
    from ssm_core.analysis import scored_files
    from ssm_core.data.pairs import read_pairs
    from ssm_core.locales.translator import Translator
    from ssm_core.matcher.matcher import Matcher
    from ssm_core.matcher.notes import format_threshold, list_prefixed_notes
    from ssm_core.storage import datasets

    options: dict[str, Any] = {"first": first, "second": second, "label": label}
    options |= {"header": header, "sheet": sheet, "encoding": encoding}
    matcher, pairs = Matcher.load(model), None
    if save is not None:
        datasets.get_unused_dataset_path(save)  # validates the name before the slow step
        with print_read_summary() as read_summary:
            pairs = read_pairs(
                source, positive=join_positive_labels(positive), summary=read_summary, **options
            )
    with show_progress_bar("Scoring") as update_progress:
        summary = scored_files.score_file(source, out, matcher, progress=update_progress, **options)
    if save is None:
        print_notices(summary.read_summary)
    print(f"Wrote {summary.row_count:,} rows to {out}, of which {summary.match_count:,} match.")
    print("Compared the columns '{}' and '{}'.".format(*summary.sentence_columns))
    for name, threshold in summary.thresholds.items():
        print(f"For {name}, a match is a score of {format_threshold(threshold)} or more.")
    infos = [info for info in matcher.infos.values() if info.name in summary.thresholds]
    for note in list_prefixed_notes(infos, Translator("en")):
        print(note)
    for warning in summary.format_warnings():
        print(warning)
    if save is not None and pairs is not None:
        datasets.save_dataset(save, pairs)
        print(f"Saved the data set {save!r}.")
