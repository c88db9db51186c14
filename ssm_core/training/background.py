"""One training run in a worker process, which outlives the process that started it.

The processes communicate through files. The worker holds a file lock that the operating system
releases on any exit, so a crashed run is never reported as running.
"""

import _thread
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from filelock import FileLock, Timeout

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.files import (
    WriteDeniedError,
    lock_path,
    retry_file_operation,
    translate_write_errors,
    write_bytes,
)
from ssm_core.locales.translator import Message, TranslatedText, compose_text
from ssm_core.paths import get_data_directory, get_user_data_path, validate_name
from ssm_core.storage.finetuning import DataSource
from ssm_core.storage.history import History
from ssm_core.training.hyperparameters import Hyperparameters

if TYPE_CHECKING:
    from ssm_core.training.lesson import PairsInput

_STATUS_FILE, _PAIRS_FILE, _TEST_FILE = "status.json", "pairs.parquet", "test.parquet"
_CANCEL_FILE, _LOG_FILE = "cancel", "log.txt"
_STATUS_LOCK = threading.RLock()  # serialises probes, which briefly hold the worker's file lock
# CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW: the worker does not share the app's console.
_WINDOWS_DETACH_FLAGS = 0x0000_0200 | 0x0800_0000


@dataclass
class BackgroundRun:
    name: str
    base: str
    replace: bool
    epochs: int | None
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    problem: str = ""
    history: History = field(default_factory=lambda: History(0))
    learning_rate: float | None = None
    loss: str | None = None
    loss_parameters: dict[str, float] = field(default_factory=dict)
    seed: int | None = None
    from_scratch: bool = False  # if true, `base` is a recipe
    sources: dict[str, DataSource] = field(default_factory=dict)  # by the file that has the pairs
    problem_translations: dict[str, str] = field(default_factory=dict)  # by language

    def __post_init__(self) -> None:
        if self.problem_translations:  # JSON has only the English of `problem`
            self.problem = TranslatedText(self.problem_translations)

    @property
    def progress(self) -> float:
        losses = self.history.losses
        return losses[-1].epoch / self.history.planned_epochs if losses else 0.0

    def mark_failed(self, problem: str | InputError) -> None:
        text = compose_text(lambda translate: translate.localise(problem))
        self.state, self.problem, self.problem_translations = "failed", text, text.translations

    def format_stage(self) -> Message:
        if _get_run_path(_CANCEL_FILE).exists():
            return Message("finetuning_stages.cancelling")
        if self.history.finished:
            return Message("finetuning_stages.evaluating")
        if not self.progress:
            return Message("finetuning_stages.preparing")
        epoch, epochs = len(self.history.epochs) + 1, self.history.planned_epochs
        minutes = self.history.losses[-1].seconds * (1 / self.progress - 1) / 60
        key = "finetuning_stages.training" if minutes > 1.5 else "finetuning_stages.finishing"
        return Message(key, epoch=epoch, epochs=epochs, minutes=minutes)

    def write_status(self) -> None:
        write_bytes(_get_run_path(_STATUS_FILE), msgspec.json.encode(self, enc_hook=str.__str__))


def _get_run_path(file_name: str = "") -> Path:
    return get_user_data_path("finetuning") / file_name


def _create_worker_lock() -> FileLock:
    return FileLock(get_user_data_path(".finetuning.lock"))


def _is_worker_alive() -> bool:
    with _STATUS_LOCK, translate_write_errors(get_data_directory()):
        try:
            with _create_worker_lock().acquire(blocking=False):
                return False
        except Timeout:
            return True


def _read_status() -> BackgroundRun | None:
    try:
        content = retry_file_operation(_get_run_path(_STATUS_FILE).read_bytes)
        return msgspec.json.decode(content, type=BackgroundRun)
    except OSError, msgspec.DecodeError:
        return None


def get_current_run() -> BackgroundRun | None:
    """Return the run in progress, or the last one until it is dismissed."""
    if is_read_only():
        return None
    with _STATUS_LOCK:
        run = _read_status()
        if not run or run.state != "running" or _is_worker_alive():
            return run
        run = _read_status()  # the worker may have finished since the first read
    if run and run.state == "running":
        run.mark_failed(Message("finetuning_stages.interrupted", log_path=_get_run_path(_LOG_FILE)))
    return run


def start_run(
    pairs: PairsInput,
    base: str,
    name: str,
    replace: bool = False,
    overrides: Hyperparameters | None = None,
    *,
    test: PairsInput | None = None,
    from_scratch: bool = False,
) -> None:
    """Start `plan_lesson` and `finetune` in a worker, and return once it holds its lock."""
    from ssm_core.tables.writer import write_table
    from ssm_core.training.lesson import read_named_pairs

    validate_name(name)
    with _STATUS_LOCK, lock_path(get_user_data_path("finetuning-start")):
        if _is_worker_alive():
            raise InputError(Message("training_errors.run_in_progress"))
        dismiss_run()
        settings = vars(overrides or Hyperparameters())
        run = BackgroundRun(name, base, replace, **settings, from_scratch=from_scratch)
        for file_name, data in (_PAIRS_FILE, pairs), (_TEST_FILE, test):
            if data is not None:
                table, run.sources[file_name] = read_named_pairs(data)
                table = table.filter(["sentence1", "sentence2", "label"])
                write_table([table], _get_run_path(file_name))
        run.write_status()
        # PYTHONPATH lets the worker import this package from a clone that is not installed.
        path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        with _get_run_path(_LOG_FILE).open("wb") as log:
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # POSIX only
                creationflags=_WINDOWS_DETACH_FLAGS if sys.platform == "win32" else 0,
            )
        assert worker.stdout
        with worker.stdout:
            worker.stdout.readline()
    threading.Thread(target=worker.wait, daemon=True).start()  # reaps the worker


def cancel_run() -> None:
    """Ask the worker to stop. It writes no model and replaces none."""
    if _is_worker_alive():
        write_bytes(_get_run_path(_CANCEL_FILE), b"")


def dismiss_run() -> None:
    """Delete the status of a finished run, but not its model."""
    with _STATUS_LOCK, suppress(OSError):
        if not _is_worker_alive():
            retry_file_operation(shutil.rmtree, _get_run_path())


def _watch_for_cancel() -> None:
    while not _get_run_path(_CANCEL_FILE).exists():
        time.sleep(0.2)
    _thread.interrupt_main()


def _finetune_model(run: BackgroundRun) -> None:
    import pandas as pd

    from ssm_core.training.finetune import finetune
    from ssm_core.training.lesson import NamedPairs, plan_lesson

    def save_history(history: History) -> None:
        run.history = history
        with suppress(WriteDeniedError):  # the next write supersedes this one
            run.write_status()

    def read_pairs(file_name: str) -> NamedPairs:
        source = run.sources.get(file_name, DataSource())
        return NamedPairs(pd.read_parquet(_get_run_path(file_name)), source)

    test = read_pairs(_TEST_FILE) if _TEST_FILE in run.sources else None
    dataset = plan_lesson(
        read_pairs(_PAIRS_FILE), run.base, test=test, from_scratch=run.from_scratch
    )
    # Started after the imports: some libraries catch KeyboardInterrupt while they load.
    threading.Thread(target=_watch_for_cancel, daemon=True).start()
    finetune(
        dataset,
        run.name,
        replace=run.replace,
        epochs=run.epochs,
        learning_rate=run.learning_rate,
        loss=run.loss,
        loss_parameters=run.loss_parameters,
        seed=run.seed,
        on_log=save_history,
        temporary_root=_get_run_path(),
    )


def _run_worker() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
    with _create_worker_lock():
        print(flush=True)  # tells `start_run` that the lock is held
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        run = _read_status()
        assert run
        try:
            _finetune_model(run)
            run.state = "done"
        except KeyboardInterrupt:
            run.state = "cancelled"
        except InputError as error:
            run.mark_failed(error)
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for file_name in _PAIRS_FILE, _TEST_FILE:
                retry_file_operation(_get_run_path(file_name).unlink, missing_ok=True)
        run.write_status()


if __name__ == "__main__":
    _run_worker()
