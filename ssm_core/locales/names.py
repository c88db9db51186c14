"""The names of losses, units and metrics, and the display titles of models."""

import re

from ssm_core.locales.translator import Translator

COLUMN_PREFIX = "column:"  # of the model name of a score column
LOSS_NAMES = "m", "im", "c", "ic", "o"
UNIT_NAMES = "char", "word", "en"
# The English titles are for the command line. Pages and reports use the `metric_names` messages.
METRIC_NAMES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "auc": "AUC",
}
_FAMILIES = {
    "mgfsn": "MGFSN",
    "cbow": "Siamese CBOW",
    "cnn": "Siamese CNN",
    "bilstm": "Siamese BiLSTM",
    "wmd": "Word mover's",
}
_ROBUST_TITLE_PARTS = {
    "dff-robust-char": ("DFF-robust", "char"),
    "dff-robust-en": ("DFF-robust", "en"),
    "mgfsn-robust": ("MGFSN-robust",),
}
# The family, then its qualifiers. Each part is a key of the `names` messages of other languages.
_TITLE_PARTS: dict[str, tuple[str, ...]] = {
    **_ROBUST_TITLE_PARTS,
    "auto": ("Best for each language",),
    "align-zh": ("Align-zh",),
    "align-en": ("Align-en",),
    "mgfsn": ("MGFSN",),
    "word-overlap": ("Word overlap",),
    "ngram-overlap": ("N-gram overlap",),
    "edit-distance": ("Edit distance",),
    "tfidf-cosine": ("TF-IDF cosine",),
    **{
        f"{family}-{unit}": (title, unit)
        for family, title in _FAMILIES.items()
        for unit in ("char", "word")
    },
    **{f"dff-{loss}-{unit}": (f"DFF-{loss}", unit) for loss in LOSS_NAMES for unit in UNIT_NAMES},
}


def split_seed_suffix(name: str) -> tuple[str, int]:
    """Split `name`, such as `dff-o-char.seed2`, into its recipe and its seed (default 1)."""
    match = re.fullmatch(r"(.+)\.seed(\d+)", name)
    return (match[1], int(match[2])) if match else (name, 1)


def is_column_model(name: str) -> bool:
    """Return whether the model `name` is a score column of a data set."""
    return name.startswith(COLUMN_PREFIX)


def get_builtin_title(name: str, locale: str = "en") -> str | None:
    """Return the title of a score column or of a model that the package defines, or else None."""
    if is_column_model(name):
        return Translator(locale)("model_titles.column", name=name.removeprefix(COLUMN_PREFIX))
    recipe, seed = split_seed_suffix(name)
    parts = _TITLE_PARTS.get(recipe, ())
    if locale != "en":  # English titles need no message file, which a cold start would parse
        parts = tuple(Translator(locale).get_term("names", part, part) for part in parts)
    if parts and seed != 1:
        return Translator(locale)("model_titles.seed", title=" ".join(parts), seed=seed)
    return " ".join(parts) or None


def is_robust(name: str) -> bool:
    """Return whether `name` is a paper's architecture with our training, at any seed."""
    return split_seed_suffix(name)[0] in _ROBUST_TITLE_PARTS


def get_family(name: str) -> str:
    """Return the family of `name`, such as `dff`. `dff-robust` is a separate family."""
    family = split_seed_suffix(name)[0].split("-")[0]
    return f"{family}-robust" if is_robust(name) else family


def get_kind_title(kind: str) -> str:
    return kind.replace("_", " ").capitalize()
