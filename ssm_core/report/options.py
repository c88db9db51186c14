"""The options of a report."""

from dataclasses import dataclass

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message

# In the report's order: the selected data set first, and then the public benchmarks.
SECTIONS = (
    "decision",
    "summary",
    "comparison",
    "finetuning",
    "automation",
    "outcomes",
    "cost",
    "slices",
    "examples",
    "challenge",
    "published",
    "paper",
    "training",
    "method",
)
DECISION_SECTIONS = "decision", "finetuning", "automation", "cost"  # empty on public data
BENCHMARK_SECTIONS = "challenge", "published", "paper", "training"
LANGUAGES = {"en": "English", "zh": "中文"}
DEFAULT_TARGET = 0.95  # the precision and the recall of automatic decisions
MAX_MODELS = 6
MAX_TITLE_LENGTH = 120
MAX_TEMPLATE_MEGABYTES = 100  # as a file, and three times that when decompressed
MAX_VOLUME = 10**12


def list_default_sections(is_user_data: bool) -> list[str]:
    omitted = BENCHMARK_SECTIONS if is_user_data else DECISION_SECTIONS
    return [name for name in SECTIONS if name not in omitted]


@dataclass(frozen=True)
class ReportOptions:
    """Report options. The first of `models` is the primary one, and `threshold` is only for it."""

    models: tuple[str, ...] = ()
    threshold: float | None = None
    match_rate: float | None = None  # by default, that of the data
    title: str = ""
    sections: tuple[str, ...] | None = None  # by default, those of `list_default_sections`
    language: str = "en"
    # The remaining options are for a user's pairs.
    cross_validate: bool | None = None  # by default, every threshold that the user has not set
    current: str = ""  # a model or a score column; by default, the first score column
    precision: float = DEFAULT_TARGET
    recall: float = DEFAULT_TARGET
    volume: int | None = None  # pairs per month

    def __post_init__(self) -> None:
        for name in "threshold", "match_rate", "precision", "recall":
            if (value := getattr(self, name)) is not None and not 0 < value < 1:
                raise InputError(Message("report_errors.fraction", name=name, value=value))
        if self.volume is not None and not 1 <= self.volume <= MAX_VOLUME:
            raise InputError(Message("report_errors.volume", limit=MAX_VOLUME, value=self.volume))
        if self.cross_validate and self.threshold:
            raise InputError(Message("report_errors.fixed_threshold"))
        if isinstance(self.models, str) or isinstance(self.sections, str):
            raise InputError(Message("report_errors.names"))
        if (model_count := len(set(self.models))) > MAX_MODELS:
            raise InputError(Message("report_errors.models", limit=MAX_MODELS, count=model_count))
        if (length := len(self.title)) > MAX_TITLE_LENGTH:
            raise InputError(Message("report_errors.title", limit=MAX_TITLE_LENGTH, count=length))
        if self.language not in LANGUAGES:
            raise InputError(Message("report_errors.language", value=self.language))
        if self.sections is not None and not self.sections:
            raise InputError(Message("report_errors.no_sections"))
        if unknown := [name for name in self.sections or () if name not in SECTIONS]:
            known = ", ".join(SECTIONS)
            raise InputError(Message("report_errors.section", name=unknown[0], names=known))
