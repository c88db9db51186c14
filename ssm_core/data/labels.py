"""Converting yes/no labels, grades and classes to 1 and 0."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import partial

import pandas as pd

from ssm_core.data.summary import NoticeKind, ReadSummary, format_values
from ssm_core.errors import SelectionError
from ssm_core.locales.translator import Message, compose_text

PositiveSelector = str | float | Sequence[str | float] | None
"""The labels that count as a match: a minimum grade, or labels as a list or with commas."""

_POSITIVE = (
    "true|yes|ok|good|right|correct|pos(itive)?|match(ed|es|ing)?|same(meaning)?|identical"
    "|dup(licated?|licates)?|sim(ilar)?|para(phrased?|phrases)?|equal|equivalent|synonym(ous)?"
    "|related|relevant|entail(ment|ed|s)?|hit|accept(ed)?|pass(ed)?|[+√✓✔✅☑○⭕👍]"
    "|是的?|[对對]|真|正([例样樣确確类類]|[样樣]本)?|(语义|語義|意思)?(相[似同符近关關等]|一致|一[样樣])"
    "|同|匹配|同[义義]|重[复複覆]|等[价價同]|[类類]似|近似|命中|符合|通[过過]|有[关關]|[蕴蘊][含涵]"
)
_NEGATIVE = (
    "false|no|not|bad|wrong|neg(ative)?|diff(erent)?(meaning)?|distinct|unique|miss|reject(ed)?"
    "|fail(ed)?|[×✗✘✕✖❌❎👎]|否|不|非|[错錯][误誤]?|假|[负負]([例类類]|[样樣]本)?|[无無][关關]"
    "|(语义|語義|意思)不(同|一致|一[样樣]|相[似同关關])"
)
_LABEL = re.compile(
    f"(?P<negation>(is)?not?a?|non|un|dis|mis|in|ir|不是?|非|未|[没沒]有?|[无無])??(is|是)?"
    f"((?P<positive>{_POSITIVE})|{_NEGATIVE})"
)
_LABELS_BY_LETTER = {"t": 1, "y": 1, "f": 0, "n": 0, "x": 0}
_UNDECIDED = re.compile(
    r"[?/]*|na|n/a|#n/a|nan|null|none|unknown|unsure|notsure|uncertain|unclear|maybe|skip(ped)?"
    "|tbd|todo|unlabell?ed|不[确確]定|不知道|不清楚|未知|待定|待[确確][认認]|存疑|[待未][标標][注註]?"
    "|[无無]法判[断斷]|[无無]|空|跳[过過]"
)
_CLASS = re.compile("neutral|contradict(ion|ory|s)?|中[立性]|矛盾")
_NUMBERED_LABEL = re.compile(r"([01])\D+|\D+([01])")  # 1-相似, LABEL_0, __label__1
_MAX_LABEL_LENGTH = 30
_MAX_STRAY_WORD_FRACTION = 0.2
_MAX_STRAY_GRADE_FRACTION = 0.05


def _normalise_label(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).casefold()
    return re.sub(r"[\s_\-—'\"().。\ufe0f]", "", text)


def parse_grade(cell: str) -> float | None:
    """Return the finite number in `cell`, which may have a decimal comma, or None."""
    text = unicodedata.normalize("NFKC", cell).strip(" '").replace(",", ".").replace("−", "-")
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def parse_label(cell: str) -> int | None:
    """Return 1 or 0, or None if `cell` is not a spelling of yes or no."""
    if len(cell) > _MAX_LABEL_LENGTH:
        return None
    if (grade := parse_grade(cell)) is not None:
        return int(grade) if grade in (0, 1) else None
    word = _normalise_label(cell)
    if numbered := _NUMBERED_LABEL.fullmatch(word):
        digit = int(numbered[1] or numbered[2])
        word = word.strip("01:")
        return digit if word == "label" or parse_label(word) == digit else None
    if not (match := _LABEL.fullmatch(word)):
        return _LABELS_BY_LETTER.get(word)
    return int(bool(match["positive"]) != bool(match["negation"]))


def is_undecided(cell: str) -> bool:
    """Return whether `cell` is blank or says that no label was decided, like `n/a` or 不确定."""
    return bool(_UNDECIDED.fullmatch(_normalise_label(cell)))


def is_label_word(cell: str) -> bool:
    """Return whether `cell` is a yes/no label or a class of natural language inference."""
    return parse_label(cell) is not None or bool(_CLASS.fullmatch(cell.strip().casefold()))


def count_labels(cells: pd.Series) -> dict[str, int]:
    """Count the distinct `cells` that are not undecided: grades in order, then words by count."""
    counts = {str(cell): int(count) for cell, count in cells.astype("str").value_counts().items()}
    grades = {cell: parse_grade(cell) for cell in counts if not is_undecided(cell)}
    order = sorted(grades, key=lambda cell: (grades[cell] is None, grades[cell] or 0))
    return {cell: counts[cell] for cell in order}


def map_binary_labels(counts: dict[str, int]) -> dict[str, int] | None:
    """Map the yes/no labels in `counts` to 1 and 0. Return None for grades or classes."""
    grades = {cell: parse_grade(cell) for cell in counts}
    if set(grades.values()) == {-1}:  # the hidden labels of a published test split
        return {}
    labels = {cell: label for cell in counts if (label := parse_label(cell)) is not None}
    if 0 not in labels.values():  # +1 and -1
        labels |= {cell: 0 for cell in counts if grades[cell] == -1}
    strays = [cell for cell in counts if cell not in labels]
    stray_count = sum(counts[cell] for cell in strays)
    # A number from 2 to 5 or a class name suggests a scale, so it must be rarer than a typo.
    has_scale = any(is_label_word(cell) or 0 < (grades[cell] or 0) <= 5 for cell in strays)
    max_fraction = _MAX_STRAY_GRADE_FRACTION if has_scale else _MAX_STRAY_WORD_FRACTION
    is_single_typo = stray_count == 1 and not has_scale and len(set(labels.values())) == 2
    return labels if is_single_typo or stray_count <= max_fraction * sum(counts.values()) else None


def _get_label_key(value: str | float) -> str | float:
    grade = parse_grade(str(value))
    return _normalise_label(str(value)) if grade is None else grade


def _parse_min_grade(positive: PositiveSelector, grades: set[float]) -> float | None:
    """Return the minimum grade that `positive` sets, or None if it lists labels."""
    text = str(positive).strip()
    grade = None if "," in text else parse_grade(re.sub("^(>=|≥)", "", text))
    # As a minimum, the lowest class number would make every row a match.
    is_class = text in ("0", "1") and grade == min(grades, default=None)
    return None if is_class else grade


def map_selected_labels(
    counts: dict[str, int], positive: PositiveSelector
) -> dict[str, int] | None:
    """Map the labels in `counts` to 1 and 0 by `positive`. Return None if it does not fit them."""
    keys = {cell: _get_label_key(cell) for cell in counts}
    if {0, 1, 2} <= set(keys.values()) <= {-1, 0, 1, 2}:  # -1 marks a missing class
        keys = {cell: key for cell, key in keys.items() if key != -1}
    grades = {cell: key for cell, key in keys.items() if isinstance(key, float)}
    if (min_grade := _parse_min_grade(positive, set(grades.values()))) is not None:
        labels = {cell: int(grade >= min_grade) for cell, grade in grades.items()}
        return labels if any(labels.values()) else None
    if isinstance(positive, str) or not isinstance(positive, Sequence):
        text = str(positive).removeprefix("=")
        is_one_label = _normalise_label(text) in keys.values()
        positive = [text] if is_one_label else re.split("[,，、]", text)
    selected = set(map(_get_label_key, positive))
    missing = selected - set(keys.values())
    if missing == selected or any(isinstance(key, str) for key in missing):
        return None
    if all(isinstance(key, float) for key in selected):  # a word among grades is a stray label
        keys = dict(grades)
    return {cell: int(key in selected) for cell, key in keys.items()}


def parse_labels(cells: pd.Series, positive: PositiveSelector, summary: ReadSummary) -> pd.Series:
    """Convert `cells` to nullable Int8, with NA for a blank or stray label."""
    cells = cells.astype("str")
    if set(cells.unique()) - {""} == {"+", "-"}:  # elsewhere, a dash marks a missing label
        cells = cells.replace("-", "no")
    counts = count_labels(cells)
    is_selected = positive is not None and bool(counts)
    labels = map_selected_labels(counts, positive) if is_selected else map_binary_labels(counts)
    if labels is None:
        values = compose_text(partial(format_values, list(counts)))
        cause = Message("data_errors.unknown_labels", name=cells.name, values=values)
        raise SelectionError(
            Message("data_errors.positive_not_found", cause=cause, positive=positive)
            if is_selected
            else cause,
            Message("data_errors.set_positive"),
        )
    parsed = cells.map(labels).astype("Int8")
    if is_selected:
        matching = [cell for cell, label in labels.items() if label]
        summary.add_notice(NoticeKind.POSITIVE_LABELS, values=matching)
    unlabelled = cells[parsed.isna()]
    strays = unlabelled[unlabelled.str.strip() != ""]
    summary.add_data_rows(NoticeKind.STRAY_LABELS, strays.index, strays.unique())
    if labels:
        summary.add_data_rows(NoticeKind.BLANK_LABELS, unlabelled.index.difference(strays.index))
    return parsed
