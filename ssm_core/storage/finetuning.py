"""`finetuning.json` of a model trained on a user's pairs: its data, and its test metrics."""

import math
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

import msgspec
import pandas as pd

from ssm_core.arrays import Interval
from ssm_core.files import write_bytes
from ssm_core.locales.names import METRIC_NAMES
from ssm_core.locales.translator import Message, Translator, restore_message
from ssm_core.storage.config import translate_checkpoint_errors

FINETUNING_FILE = "finetuning.json"
_MIN_TEST_SIZE = 200  # pairs; a smaller test split is a small sample
_MAX_LISTED_ROWS = 8
_REASON_TABLES = "finetuning_splits", "rejections", "rejection_subjects", "languages"
MIN_EFFECT = 0.01  # a smaller change in accuracy is of no practical interest
_POWER_FACTOR = (1.96 + 0.84) / 1.96  # the effect, in 95% margins, that has a power of 80%

Estimate = tuple[float | None, float | None, float | None]  # value, low, high; None if undefined


class FinetuningOutcome(StrEnum):
    IMPROVED = auto()
    DEGRADED = auto()
    EQUIVALENT = auto()
    INCONCLUSIVE = auto()


@dataclass(frozen=True)
class DataSource:
    name: str = ""  # of a file, saved data set or corpus split; empty for a DataFrame
    correction_count: int = 0  # the labels that the user's corrections changed


def restore_exclusion_reason(reason: str) -> str:
    """Return the `Message` for a key of `SplitSizes.left_out`, which is stored in English."""
    return restore_message(reason, *_REASON_TABLES)


@dataclass(frozen=True)
class SplitSizes:
    train: int
    dev: int
    test: int
    shared: int  # test pairs with a sentence that is also in a training pair
    left_out: dict[str, list[int]]  # row numbers from 1, by reason
    source: DataSource = DataSource()
    test_source: DataSource | None = None  # None if the test split is held out from `source`
    seen_test_count: int = 0  # pairs of `test_source` that the base model was trained on

    def format_summary(self) -> list[str]:
        """Return messages on the split sizes, the test set, corrections and excluded rows."""
        key = "no_overlap" if not self.shared else "test_overlap" if self.test_source else "overlap"
        overlap = Message(f"finetuning_splits.{key}", count=self.shared)
        lines: list[str] = [Message("finetuning_splits.sizes", **vars(self), overlap=overlap)]
        test_source = self.test_source or DataSource()
        if test_source.name:
            lines.append(Message("finetuning_splits.fixed_test", name=test_source.name))
        counts = {
            "corrections": self.source.correction_count,
            "test_corrections": test_source.correction_count,
            "seen_test": self.seen_test_count,
        }
        for key, count in counts.items():
            if count:
                lines.append(Message(f"finetuning_splits.{key}", count=count))
        for reason, row_numbers in self.left_out.items():
            count, rows = len(row_numbers), ", ".join(map(str, row_numbers[:_MAX_LISTED_ROWS]))
            if (unlisted_count := count - _MAX_LISTED_ROWS) > 0:
                rows = Message("finetuning_splits.more_rows", rows=rows, count=unlisted_count)
            key = "finetuning_splits.excluded_row" if count == 1 else "finetuning_splits.excluded"
            lines.append(
                Message(key, count=count, rows=rows, reason=restore_exclusion_reason(reason))
            )
        return lines


@dataclass(frozen=True)
class AccuracyGain:
    """Balanced accuracy of the reference model (`before`) and of the new one (`after`)."""

    before: float
    after: float
    interval: Interval  # 95%, of the difference
    discordant_counts: tuple[int, int] | None = None  # the pairs that it fixed, and broke


def estimate_required_pairs(difference: float, margin: float, pair_count: int) -> int:
    """Return the test size with 80% power for `difference`, to two significant digits.

    `margin` is the 95% margin of a paired difference on `pair_count` pairs. Only discordant pairs
    contribute to it, and it shrinks with the square root of the size.
    """
    ratio = _POWER_FACTOR * margin / max(abs(difference), MIN_EFFECT)
    count = math.ceil(pair_count * max(ratio**2, 2))
    step = 10 ** max(len(str(count)) - 2, 0)
    return math.ceil(count / step) * step


def format_estimate(estimate: Estimate) -> Message:
    percentages = [100 * value for value in estimate if value is not None]
    if not percentages:
        return Message("finetuning.undefined")
    value, low, high = percentages
    return Message("finetuning.estimate", value=value, low=low, high=high)


@dataclass(frozen=True)
class FinetuningResult:
    name: str
    base: str  # the reference model, which is also the starting point unless there is a `recipe`
    base_corpus: str  # the public corpus that the first weights were trained on, if any
    digest: str  # of the labelled input pairs
    parts: SplitSizes
    gain: AccuracyGain
    before: dict[str, Estimate]
    after: dict[str, Estimate]
    challenge: tuple[float, float]  # challenge set accuracy before and after
    recipe: str = ""  # for a model that was trained from scratch

    @property
    def is_improvement(self) -> bool:
        return self.gain.interval[0] > 0

    @property
    def outcome(self) -> FinetuningOutcome:
        low, high = self.gain.interval
        if self.is_improvement:
            return FinetuningOutcome.IMPROVED
        if high < 0:
            return FinetuningOutcome.DEGRADED
        if max(-low, high) <= MIN_EFFECT:
            return FinetuningOutcome.EQUIVALENT
        return FinetuningOutcome.INCONCLUSIVE

    @property
    def required_pair_count(self) -> int | None:
        """Return the test size that would settle an inconclusive comparison."""
        if self.outcome != FinetuningOutcome.INCONCLUSIVE:
            return None
        (low, high), difference = self.gain.interval, self.gain.after - self.gain.before
        return estimate_required_pairs(difference, (high - low) / 2, self.parts.test)

    def verdict(self, language: str = "en") -> str:
        """Describe the `outcome`, with the change in balanced accuracy and what to do next."""
        translate, outcome = Translator(language), self.outcome
        table = "scratch_verdicts" if self.recipe else "finetuning_verdicts"
        low, high = (100 * bound for bound in self.gain.interval)
        values = vars(self.gain) | {"count": self.parts.test, "base": self.base}
        sentences = [
            translate(f"{table}.{outcome}", **values),
            translate(f"{table}.figures", **values, low=low, high=high),
        ]
        if self.gain.discordant_counts:
            fixed, broken = self.gain.discordant_counts
            sentences.append(translate("finetuning.discordant", fixed=fixed, broken=broken))
        if required_count := self.required_pair_count:
            points = 100 * max(abs(self.gain.after - self.gain.before), MIN_EFFECT)
            sentences.append(translate("finetuning.required", count=required_count, points=points))
        elif outcome == FinetuningOutcome.DEGRADED:
            sentences.append(translate(f"{table}.advice", **values))
        elif self.parts.test < _MIN_TEST_SIZE:
            sentences.append(translate("finetuning.small_sample"))
        return translate.join_sentences(sentences)

    def format_forgetting(self, language: str = "en") -> str:
        before, after = self.challenge
        key = "finetuning.scratch_challenge" if self.recipe else "finetuning.forgetting"
        return Translator(language)(key, before=before, after=after, base=self.base)

    def build_metric_table(self, language: str = "en") -> pd.DataFrame:
        """Format each metric on the test split with its 95% interval."""
        translate = Translator(language)
        rows = [
            (
                translate(f"metric_names.{name}"),
                translate.localise(format_estimate(self.before[name])),
                translate.localise(format_estimate(self.after[name])),
            )
            for name in METRIC_NAMES
        ]
        keys = ("metric", "reference", "new") if self.recipe else ("metric", "before", "after")
        header = [translate(f"finetuning.{key}", base=self.base) for key in keys]
        return pd.DataFrame(rows, columns=header)

    def write_to(self, directory: Path) -> None:
        write_bytes(directory / FINETUNING_FILE, msgspec.json.encode(self))


def read_finetuning_result(directory: Path) -> FinetuningResult | None:
    """Read the result in the checkpoint `directory`, or return None if it has none."""
    if not (path := directory / FINETUNING_FILE).exists():
        return None
    with translate_checkpoint_errors(directory):
        return msgspec.json.decode(path.read_bytes(), type=FinetuningResult)
