"""Run every `python` and `sh` code block of the README and the manual.

Each block runs alone, in a copy of `examples/`, with its own `SSM_HOME`.
"""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from argparse import ArgumentError, ArgumentParser
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pandas as pd
import pytest
from typer.main import get_command

from ssm_core import Matcher
from ssm_core.cli.main import app

PROJECT_ROOT = Path(__file__).parents[2]
EXAMPLES_DIRECTORY = PROJECT_ROOT / "examples"
CODE_FENCE = re.compile(r"^ *```(?P<language>[^\n]*)\n(?P<source>.*?)^ *```$", re.M | re.S)
OPTIONAL_ARGUMENTS = re.compile(r"\[(--[^]]*)]")
NON_EXECUTABLE_LANGUAGES = {"text", "json", "csv", "toml", "nginx", "mermaid"}
PLACEHOLDER_VALUES = {"M": "mgfsn"}

# Commands that are validated but not run: a pattern for the start of the command, and the reason.
VALIDATE_ONLY = {
    r"make|pip install|uv tool install": "installs packages",
    r"ssm app": "starts a server that runs until it is stopped",
    r"ssm models (add|(calibrate|remove) minilm|stack --ready-made)": "needs a download",
    r"ssm export": "is run by the test of the export example",
    r"ssm data fetch": "downloads a corpus",
    r"ssm train (all|align-zh)": "downloads pretrained models and trains at full size",
    r"accelerate launch": "needs several devices",
    r"python -m ssm_core\.training\.fit": "needs a run directory from another machine",
    r"python -m (benchmarks|tools)": "needs the full corpora or a browser",
}


class CodeBlock(NamedTuple):
    test_id: str
    language: str
    source: str


def extract_code_blocks():
    for path in [PROJECT_ROOT / "README.md", *sorted(PROJECT_ROOT.glob("docs/**/*.md"))]:
        for number, match in enumerate(CODE_FENCE.finditer(path.read_text("utf-8")), start=1):
            yield CodeBlock(f"{path.stem}-{number}", match["language"], dedent(match["source"]))


CODE_BLOCKS = list(extract_code_blocks())
SHELL_BLOCKS = [block for block in CODE_BLOCKS if block.language == "sh"]
PYTHON_BLOCKS = [block for block in CODE_BLOCKS if block.language == "python"]
(EXPORT_BLOCK,) = (block for block in PYTHON_BLOCKS if "model.onnx" in block.source)


def parametrize_blocks(blocks):
    return pytest.mark.parametrize("block", list(blocks), ids=lambda block: block.test_id)


def split_commands(source):
    """Yield each command's arguments, first without and then with its `[--optional]` parts."""
    for line in source.replace("\\\n", " ").splitlines():
        variants = [OPTIONAL_ARGUMENTS.sub(replacement, line) for replacement in ("", r"\1")]
        for variant in dict.fromkeys(variants):
            if arguments := shlex.split(variant, comments=True):
                yield [PLACEHOLDER_VALUES.get(argument, argument) for argument in arguments]


def list_runnable_commands(source):
    return [
        arguments
        for arguments in split_commands(source)
        if not any(re.match(rf"({pattern})\b", shlex.join(arguments)) for pattern in VALIDATE_ONLY)
    ]


def parse_ssm_arguments(arguments):
    """Raise a usage error unless the CLI accepts `arguments`. The command is not invoked."""
    command, remaining = get_command(app), list(arguments)
    while remaining and remaining[0] in getattr(command, "commands", {}):
        command = command.commands[remaining.pop(0)]
    command.make_context("ssm", remaining)


def validate_make_arguments(arguments):
    """Check that the Makefile defines each target and `NAME=VALUE` variable in `arguments`."""
    makefile = (PROJECT_ROOT / "Makefile").read_text("utf-8")
    for argument in arguments:
        name, separator, _ = argument.partition("=")
        definition = rf"^{name} [:?]?=" if separator else rf"^{name}:"
        assert re.search(definition, makefile, re.M), f"the Makefile does not define {name}"


def validate_uv_install_options(options):
    """Check the Python version, constraints file and package in `uv tool install` `options`."""
    project = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wheel_name = f"{project['name'].replace('-', '_')}-VERSION-py3-none-any.whl"
    python_version = (PROJECT_ROOT / ".python-version").read_text("utf-8").strip()
    parser = ArgumentParser(allow_abbrev=False, exit_on_error=False)
    parser.add_argument("package", choices=[".", wheel_name, "git+REPOSITORY_URL"])
    parser.add_argument("--python", choices=[python_version], required=True)
    parser.add_argument("-c", choices=[path.name for path in PROJECT_ROOT.glob("*.txt")])
    parser.add_argument("--torch-backend", choices=["cpu"])
    parser.parse_args(options)


def validate_command(arguments):
    """Check that the options, targets, files and modules named in `arguments` exist."""
    match arguments:
        case ["ssm", *ssm_arguments]:
            parse_ssm_arguments(ssm_arguments)
        case ["accelerate", "launch", *options]:
            validate_command(["python", *options[options.index("-m") :]])
        case ["python", "-m", "ssm_core.cli", *ssm_arguments]:
            parse_ssm_arguments(ssm_arguments)
        case ["python", "-m", module_name, *_]:
            assert find_spec(module_name), f"module {module_name} does not exist"
        case ["make", *make_arguments]:
            validate_make_arguments(make_arguments)
        case ["uv", "tool", "install", *options]:
            validate_uv_install_options(options)
        case ["pip", "install", *options]:
            for path in [option for option in options if option.endswith(".txt")]:
                assert (PROJECT_ROOT / path).is_file()
        case _:
            pytest.fail(f"validate_command has no case for: {shlex.join(arguments)}")


def write_synthetic_corpus(directory, language):
    """Write train, dev and test splits in which pairs match if they share a topic."""
    templates, topics = {
        "zh": (["怎么查{}", "如何查看{}", "{}在哪里看"], ["密码", "发票", "订单", "余额", "地址"]),
        "en": (
            ["How do I view my {}?", "Where is my {}?", "Can I see the {}?"],
            ["password", "invoice", "order", "balance", "address"],
        ),
    }[language]
    directory.mkdir()
    for split_index, split in enumerate(["train", "dev", "test"]):
        first_template, second_template = templates[split_index - 1], templates[split_index]
        rows = [
            (first_template.format(first), second_template.format(second), int(first == second))
            for first in topics
            for second in topics
        ]
        pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])
        pairs.to_csv(directory / f"{split}.csv", index=False)


@pytest.fixture
def run_command(ssm):
    def run_and_check(*arguments):
        exit_status, _, error_output = ssm(*arguments)
        assert exit_status == 0, f"ssm {shlex.join(map(str, arguments))}\n{error_output}"

    return run_and_check


@pytest.fixture
def working_directory(block, tmp_path, monkeypatch, run_command):
    """Change to a copy of `examples/`, and create the other inputs that `block` names."""
    directory = shutil.copytree(EXAMPLES_DIRECTORY, tmp_path / "examples")
    shutil.copytree(EXAMPLES_DIRECTORY, directory / "examples")  # for `examples/pairs.csv`
    monkeypatch.chdir(directory)
    if "my-saved-set" in block.source:
        output_path = tmp_path / "scored.csv"
        run_command("score-file", "pairs.csv", "--out", output_path, "--save", "my-saved-set")
    if "pairs/" in block.source:
        (directory / "pairs").mkdir()
        pd.read_csv("pairs.csv").to_parquet(directory / "pairs" / "part.0.parquet")
    for corpus, language in {"lcqmc": "zh", "quora": "en"}.items():
        if corpus in block.source or "ssm train" in block.source:
            write_synthetic_corpus(tmp_path / corpus, language)
            run_command("data", "add", corpus, tmp_path / corpus)
    return directory


def test_every_block_has_a_known_language():
    assert {"python", "sh"} <= {block.language for block in CODE_BLOCKS}
    known_languages = {"python", "sh", *NON_EXECUTABLE_LANGUAGES}
    assert [block for block in CODE_BLOCKS if block.language not in known_languages] == []


@parametrize_blocks(SHELL_BLOCKS)
def test_shell_commands_are_valid(block):
    for arguments in split_commands(block.source):
        validate_command(arguments)


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("make serve", "does not define serve"),
        ("make app BACKEND=cpu", "does not define BACKEND"),
        ("uv tool install --python 3.9 .", "invalid choice: '3.9'"),
        ("uv tool install -c missing.txt .", "invalid choice: 'missing.txt'"),
    ],
)
def test_invalid_install_command_is_rejected(command_line, expected_message):
    with pytest.raises((AssertionError, ArgumentError), match=expected_message):
        validate_command(shlex.split(command_line))


@pytest.mark.slow
@parametrize_blocks(block for block in SHELL_BLOCKS if list_runnable_commands(block.source))
def test_shell_block_runs(block, working_directory, run_command):
    for arguments in list_runnable_commands(block.source):
        command_line = shlex.join(arguments)
        assert arguments[0] == "ssm", f"add a pattern to VALIDATE_ONLY for: {command_line}"
        run_command(*arguments[1:])
        if "--out" in arguments:
            assert Path(arguments[arguments.index("--out") + 1]).exists(), command_line


@pytest.mark.slow
@parametrize_blocks(block for block in PYTHON_BLOCKS if block != EXPORT_BLOCK)
def test_python_block_runs(block, working_directory):
    script_path = working_directory / "example.py"
    script_path.write_text(block.source, "utf-8")
    runpy.run_path(str(script_path), run_name="__main__")


@pytest.mark.slow
def test_the_export_example_scores_as_the_matcher_does_without_torch(tmp_path, run_command):
    run_command("export", "align-zh", "--out", tmp_path / "align-onnx")
    blocked = ["torch", "onnx", "safetensors", "msgspec", "pandas", "ssm_core.matcher"]
    code = f"""
import json, os, sys
import ssm_core
sys.modules.update(dict.fromkeys({blocked}))
os.chdir(sys.argv[1])
{EXPORT_BLOCK.source}
print(json.dumps([first, second, scores.tolist(), calibration["threshold"]]))
"""
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path], cwd=PROJECT_ROOT)
    first, second, scores, threshold = json.loads(output.splitlines()[-1])
    matcher = Matcher.load("align-zh")
    assert scores == pytest.approx(matcher.score(first, second), abs=1e-4)
    assert threshold == matcher.threshold
