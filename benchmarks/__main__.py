"""Run every benchmark, each in a separate process, and list the results that have a target."""

import argparse
import subprocess
import sys

from benchmarks.targets import TARGET_PREFIX

_NAMES = [
    *("speed", "dff_epoch", "cold_start", "launch", "pages", "errors_page", "scaling"),
    *("score_file", "duplicates", "search", "finetune", "train"),
    *("explanations", "hugging_face", "label_mistakes"),
    *("label_queue", "label_page"),
]
# Each benchmark that calls `print_target`, with the options that omit its other measurements.
_TARGET_COMMANDS = [
    "speed --targets",
    "dff_epoch",
    "cold_start",
    "errors_page --targets",
    "launch",
    "pages --targets",
]


def run_benchmark(command: str) -> list[str]:
    """Run `command`, a benchmark's name and options, and return its lines for the summary."""
    print(f"\n## {command}", flush=True)
    arguments = [sys.executable, "-u", "-m", *f"benchmarks.{command}".split()]
    summary = []
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            if line.startswith(TARGET_PREFIX):
                summary.append(line.removeprefix(TARGET_PREFIX).rstrip())
    if process.returncode:
        summary.append(f"failed: {command} exited with status {process.returncode}")
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", action="store_true", help="measure only what has a target")
    commands = _TARGET_COMMANDS if parser.parse_args().targets else _NAMES
    summary = [line for command in commands for line in run_benchmark(command)]
    print("\n## Summary", *summary, sep="\n")
    sys.exit(any(line.startswith("failed") for line in summary))


if __name__ == "__main__":
    main()
