"""The `ssm data` commands."""

from pathlib import Path

import typer

from ssm_core.cli.common import EncodingOption, print_table

app = typer.Typer(help="Install and list the public corpora.", no_args_is_help=True)


@app.command("fetch")
def fetch_corpus(name: str) -> None:
    """Download a corpus: lcqmc or quora."""
    from ssm_core.data import download
    from ssm_core.storage.catalogue import get_recorded_digests

    download.download_corpus(name.lower(), get_recorded_digests(name.lower()))
    print_corpora()


@app.command("add")
def add_corpus(name: str, directory: Path, encoding: EncodingOption = None) -> None:
    """Install a corpus from a directory with train, dev and test files, and word vectors if any."""
    from ssm_core.data import corpora

    corpora.install_corpus(name.lower(), directory, encoding=encoding)
    print_corpora()


@app.command("list")
def print_corpora() -> None:
    """List the corpora and the rows installed."""
    from ssm_core.data import corpora

    rows = []
    for name, corpus in corpora.CORPORA.items():
        installed = corpora.list_installed_splits(name)
        sizes = [
            f"{len(corpora.read_split(name, split)):,}" if split in installed else "-"
            for split in corpora.SPLITS
        ]
        rows.append([name, corpus.language, *sizes])
    print_table(["Corpus", "Language", "Train", "Dev", "Test"], rows)
