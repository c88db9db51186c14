"""Options and output that several commands share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

if TYPE_CHECKING:
    from ssm_core.data.summary import ReadSummary

ModelOption = Annotated[
    str, typer.Option("--model", help="A name from `ssm models`, a checkpoint directory, or auto.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
FirstOption = Annotated[
    str | None, typer.Option(help="The first sentence's column: a name or number.")
]
SecondOption = Annotated[str | None, typer.Option(help="The second sentence's column.")]
LabelOption = Annotated[str | None, typer.Option(help="The label's column, or `none`.")]
PositiveOption = Annotated[
    list[str] | None,
    typer.Option(help="A label that counts as a match (repeatable), or the lowest such grade."),
]
ScoreColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--score-column",
        metavar="NAME",
        help="A column of another system's scores (repeatable). NAME:0.8 sets its threshold, and "
        "NAME:lower or NAME:higher says which values mean a match.",
    ),
]
CrossValidateOption = Annotated[
    bool,
    typer.Option(
        "--cross-validate", help="Cross-validate every system's threshold on these pairs."
    ),
]
HeaderOption = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether row 1 is a header. Detected by default."),
]
OriginalLabelsOption = Annotated[
    bool, typer.Option("--original-labels", help="Ignore your corrections to a saved data set.")
]
SheetOption = Annotated[str | None, typer.Option(help="The workbook's sheet: a name or number.")]
EncodingOption = Annotated[
    str | None, typer.Option(help="The text file's encoding, such as gbk. Detected by default.")
]


def join_positive_labels(labels: list[str] | None) -> str | None:
    """Convert the values of `--positive` to the `positive` argument of `read_pairs`."""
    return ",".join(labels) if labels else None


def print_notices(summary: ReadSummary, prefix: str = "") -> None:
    for notice in summary.format_notices():
        typer.echo(prefix + notice, err=True)


@contextmanager
def print_read_summary(prefix: str = "") -> Iterator[ReadSummary]:
    """Yield a summary for a reader to fill in, then print its notices to stderr."""
    from ssm_core.data.summary import ReadSummary

    yield (summary := ReadSummary())
    print_notices(summary, prefix)


def print_json(value: object) -> None:
    """Print `value` as JSON, with NaN as null and a `Message` in English."""
    typer.echo(msgspec.json.format(msgspec.json.encode(value, enc_hook=str.__str__)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


@contextmanager
def show_progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Yield a callback of the completed fraction and an optional status. Draw only on a TTY."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=600
    ) as progress:
        task = progress.add_task(title, total=1)
        yield lambda done, status=title: progress.update(task, completed=done, description=status)
