"""The state of the page, which is stored in its URL query parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.analysis.filters import Filters
from ssm_core.arrays import Interval
from ssm_ui.components.corrections import ORIGINAL_LABELS_KEY
from ssm_ui.components.featured_models import ALL_MODELS_KEY
from ssm_ui.components.url_state import get_page_state

ViewEdits = Mapping[str, str | Sequence[str]]  # by parameter name; an empty value removes it

# The values of the `show` parameter, which are keys of the `show_options` messages.
_OUTCOME_OPTIONS = (
    *("errors", "false_match", "missed_match", "true_match", "true_non_match"),
    *("correct", "refused", "all"),
)
COMPARISON_OPTIONS = "fixed", "broken", "both_wrong"
NOTE_OPTIONS = "noted", "pinned"
EQUALS_PREFIX, CONTAINS_PREFIX = "is.", "has."  # followed by the name of an extra column
_NON_FILTER_PARAMETERS = "data", "model", "versus", "tab", "by", ORIGINAL_LABELS_KEY, ALL_MODELS_KEY


@dataclass(frozen=True)
class View:
    parameters: Mapping[str, list[str]]

    def get_values(self, name: str) -> list[str]:
        return self.parameters.get(name, [])

    def get_value(self, name: str, default: str = "") -> str:
        return next(iter(self.get_values(name)), default)

    def get_integer(self, name: str) -> int:
        """Parse the parameter `name`, or return 0 if it is missing or malformed."""
        value = self.get_value(name)
        return int(value[:12]) if value.isdecimal() else 0

    def get_range(self, name: str) -> Interval | None:
        """Parse the parameter `name` as `LOW_HIGH`, or return None."""
        try:
            low, high = sorted(map(float, self.get_value(name).split("_")))
        except ValueError:
            return None
        return (low, high) if math.isfinite(high - low) else None

    def _get_column_filters(self, prefix: str) -> dict[str, tuple[str, ...]]:
        return {
            name.removeprefix(prefix): tuple(values)
            for name, values in self.parameters.items()
            if name.startswith(prefix)
        }

    @property
    def models(self) -> list[str]:
        return self.get_values("model") + self.get_values("versus")

    @property
    def show_options(self) -> list[str]:
        """Return the available values of the `show` parameter."""
        comparison_options = COMPARISON_OPTIONS if self.get_value("versus") else ()
        note_options = () if is_read_only() else NOTE_OPTIONS
        return [*_OUTCOME_OPTIONS, *comparison_options, "hard", "suspect", *note_options]

    @property
    def show(self) -> str:
        value = self.get_value("show")
        return value if value in self.show_options else "errors"

    @property
    def filters(self) -> Filters:
        substrings = self._get_column_filters(CONTAINS_PREFIX)
        return Filters(
            outcome=self.show if self.show in _OUTCOME_OPTIONS else "all",
            score=self.get_range("score"),
            overlap=self.get_range("overlap"),
            length=self.get_range("length"),
            unknown={"yes": True, "no": False}.get(self.get_value("unknown")),
            differences=tuple(self.get_values("differs")),
            search=self.get_value("q"),
            token=self.get_value("token"),
            conditions=tuple(self.get_values("slice")),
            equals=self._get_column_filters(EQUALS_PREFIX),
            contains={column: values[0] for column, values in substrings.items()},
        )

    @property
    def reset_edits(self) -> ViewEdits:
        """Return the edits that remove every filter."""
        return {name: "" for name in self.parameters if name not in _NON_FILTER_PARAMETERS}

    def apply_edits(self, edits: ViewEdits) -> View:
        parameters = dict(self.parameters)
        for name, value in edits.items():
            if value:
                parameters[name] = [value] if isinstance(value, str) else list(value)
            else:
                parameters.pop(name, None)
        return View(parameters)


def format_range(low: float, high: float) -> str:
    return f"{low:g}_{high:g}"


def get_current_view() -> View:
    return View(dict(get_page_state("errors").parameters))


def save_view(view: View) -> None:
    """Store `view` as the page's parameters, which the next `write_url` puts in the URL."""
    state = get_page_state("errors")
    state.parameters = dict(view.parameters)
    state.text_names = {
        name for name in view.parameters if name == "q" or name.startswith(CONTAINS_PREFIX)
    }


def update_view(edits: ViewEdits) -> None:
    """Apply `edits` in a callback, and reset the parameters that they invalidate."""
    view = get_current_view()
    if "data" in edits:
        view = view.apply_edits(view.reset_edits)
    elif "by" in edits:
        view = view.apply_edits({"row": "", "page": "", "group": ""})
    elif set(edits) - {"row", "tab"}:
        view = view.apply_edits({"row": "", "page": ""})
    save_view(view.apply_edits(edits))


def bind_widget(
    name: str,
    value: object,
    encode: Callable[[Any], str | Sequence[str]] = lambda value: value or "",
) -> dict[str, Any]:
    """Return arguments that make a widget display `value` and write to the parameter `name`.

    Unlike with `url_state`, the view owns the value: buttons and other filters change it too.
    """
    key = f"errors_{name}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: update_view({name: encode(st.session_state[key])})}


def bind_toggle_button(view: View, name: str, values: Sequence[str]) -> dict[str, Any]:
    """Return arguments for a button that sets the parameter `name` to `values`, or clears it."""
    is_active = view.get_values(name) == list(values)
    return {
        "type": "primary" if is_active else "secondary",
        "width": "stretch",
        "wrap": True,
        "on_click": update_view,
        "args": [{name: () if is_active else values}],
    }
