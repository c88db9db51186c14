"""The `ssm` command. Each command imports what it needs, so that `--help` is instant."""

import io
import sys
from contextlib import suppress
from typing import NoReturn

import typer

from ssm_core.cli import (
    corpora,
    evaluation,
    files,
    models,
    reporting,
    retrieval,
    scoring,
    serving,
    training,
)
from ssm_core.errors import InputError

app = typer.Typer(
    help="Do two questions mean the same thing?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("app")(serving.serve_app)
app.command("score")(scoring.score_pair)
app.command("evaluate")(evaluation.evaluate_models)
app.command("threshold")(evaluation.select_threshold)
app.add_typer(models.app, name="models")
app.command("export")(scoring.export_model)
app.add_typer(files.app)
app.add_typer(retrieval.app)
app.add_typer(reporting.app)
app.command("finetune")(training.finetune_model)
app.command("train")(training.train_models)
app.add_typer(corpora.app, name="data")


def _run_app() -> None:
    try:
        app(prog_name="ssm")
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            with suppress(OSError):
                sys.stdout.close()  # prevents a second flush, and its error, at exit
            raise


def _exit_with_error(message: object) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # cp1252 cannot encode Chinese
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run_app()
    except InputError as error:
        _exit_with_error(error)
    except BrokenPipeError:  # the reader, such as `head`, closed the pipe
        sys.exit(1)
    except OSError as error:
        _exit_with_error(
            f"Cannot use {error.filename or 'a file or the output'} ({error.strerror or error}): "
            "check the free space and the permissions."
        )
    except MemoryError:
        _exit_with_error("There is not enough memory: close other programs, or split the file.")
