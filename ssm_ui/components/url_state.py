"""Each page's parameters: stored in the session, and mirrored in the URL.

A widget takes the arguments that a `bind_` function returns. Its parameter is its key without
the prefix `PAGE_`, and is omitted while the widget has its default value.

Streamlit's `bind="query-params"` writes labels instead of names, and resets widgets on Back.
"""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from ssm_core.access import is_read_only

type Parameters = dict[str, list[str]]

_PAGE_KEY, _STATES_KEY, _LANGUAGE_KEY = "url_state_page", "url_states", "url_state_language"
_LANGUAGE_PARAMETER = "lang"  # belongs to the session, and so to the URL of every page
_MAX_URL_TEXT_LENGTH = 1_000  # a longer text stays in the session: servers reject long URLs


@dataclass
class PageState:
    parameters: Parameters = field(default_factory=dict)
    loaded: Parameters = field(default_factory=dict)  # as last read from the URL
    pending_names: set[str] = field(default_factory=set)  # not yet applied to their widgets
    text_names: set[str] = field(default_factory=set)  # the parameters that hold typed text

    def get_text_parameters(self) -> Parameters:
        return {name: values for name, values in self.parameters.items() if name in self.text_names}

    def load_parameters(self, url: Parameters, is_history_navigation: bool) -> None:
        """Replace the parameters with `url`. Typed text that `url` cannot restore is kept."""
        if is_history_navigation:
            public = self.get_public_parameters()
            hidden = {name: self.parameters[name] for name in self.parameters.keys() - public}
            new = hidden | url
            names = {*self.parameters, *new}
            pending = {name for name in names if self.parameters.get(name) != new.get(name)}
        else:
            new, pending = dict(url), {*url, *(self.parameters.keys() - self.text_names)}
        self.parameters, self.loaded = new, url
        self.pending_names |= pending

    def get_public_parameters(self) -> Parameters:
        """Return the parameters for the URL. Read-only mode omits text that the visitor typed."""
        texts = self.get_text_parameters()
        is_hidden = any(
            len(values[0]) > _MAX_URL_TEXT_LENGTH
            or (is_read_only() and values != self.loaded.get(name))
            for name, values in texts.items()
        )
        return {
            name: values
            for name, values in self.parameters.items()
            if not (is_hidden and name in texts)
        }


def get_page_state(page: str | None = None) -> PageState:
    """Return the state of `page`, or of the open page."""
    states: dict[str, PageState] = st.session_state.setdefault(_STATES_KEY, {})
    return states.setdefault(page or st.session_state[_PAGE_KEY], PageState())


def _read_url() -> Parameters:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def get_chosen_language() -> str | None:
    """Return the language of the switch, or else of the URL that opened the session."""
    if _LANGUAGE_KEY not in st.session_state:
        st.session_state[_LANGUAGE_KEY] = st.query_params.get(_LANGUAGE_PARAMETER)
    language: str | None = st.session_state[_LANGUAGE_KEY]
    return language


def set_chosen_language(language: str) -> None:
    st.session_state[_LANGUAGE_KEY] = language


def _get_url_parameters() -> Parameters:
    language = get_chosen_language()
    language_parameter = {_LANGUAGE_PARAMETER: [language]} if language else {}
    return get_page_state().get_public_parameters() | language_parameter


def write_url() -> None:
    """Write the open page's parameters to the URL. In a callback, another page may be opening."""
    if (parameters := _get_url_parameters()) != _read_url():
        st.query_params.from_dict(parameters)


def open_page_state(page: str) -> None:
    """Make `page` the open page, and load its parameters after a link with a query, or Back.

    Any other rerun ignores the URL, which is stale after rapid clicks.
    """
    context, state, url = get_script_run_ctx(), get_page_state(page), _read_url()
    url.pop(_LANGUAGE_PARAMETER, None)
    is_history_navigation = bool(context and context.is_history_navigation)
    is_opening = st.session_state.get(_PAGE_KEY) != page
    if is_history_navigation or (is_opening and url):
        state.load_parameters(url, is_history_navigation)
    st.session_state[_PAGE_KEY] = page
    if is_opening:  # the previous page may have written to the URL since the browser sent it
        st.query_params.from_dict(_get_url_parameters())
    write_url()


def _get_parameter_name(key: str) -> str:
    return key.removeprefix(f"{st.session_state[_PAGE_KEY]}_")


def get_bound_values(key: str) -> list[str]:
    """Return the parameter of the widget `key`, which may name options that no longer exist."""
    return get_page_state().parameters.get(_get_parameter_name(key), [])


def reset_on_change(binding: dict[str, Any], dependent_key: str) -> dict[str, Any]:
    """Extend `binding` so that a change restores the default of the widget `dependent_key`."""
    state, name = get_page_state(), _get_parameter_name(dependent_key)

    def store_and_reset() -> None:
        binding["on_change"]()
        state.parameters.pop(name, None)
        state.pending_names.add(name)

    return binding | {"on_change": store_and_reset}


def get_resettable_key(name: str, is_expected: Callable[[Any], bool]) -> str:
    """Return the key of the widget `name`: a new one, which resets it, if its value is unexpected.

    Use it for a widget that cannot be assigned a value, and pass that value as its default.
    """
    key: str = st.session_state.get(f"{name}_key", name)
    if key not in st.session_state or not is_expected(st.session_state[key]):
        key = st.session_state[f"{name}_key"] = f"{name}_{uuid.uuid4().hex}"
    return key


def _encode_value(value: object) -> list[str]:
    if isinstance(value, list):
        return [*map(str, value)] or [""]
    return ["" if value is None else str(value)]


def _bind_widget[T](
    key: str,
    default: T,
    decode: Callable[[list[str]], T],
    default_arguments: dict[str, Any],
    encode: Callable[[Any], list[str]] = _encode_value,
    follows_default: bool = False,
) -> dict[str, Any]:
    """Synchronise the widget `key` and its parameter. `decode` maps bad input to `default`.

    `default_arguments` pass `default` to the widget. A widget takes its value either from them or
    from an assignment to the session state, so they are omitted in a run that assigns one.
    With `follows_default`, a widget whose parameter is unset changes when `default` does.
    """
    state, name = get_page_state(), _get_parameter_name(key)

    def store_value(value: object) -> None:
        if value == default:
            state.parameters.pop(name, None)
        else:
            state.parameters[name] = encode(value)

    current = st.session_state.get(key, default)
    is_following = follows_default and name not in state.parameters
    if is_following or name in state.pending_names or key not in st.session_state:
        value = decode(state.parameters[name]) if name in state.parameters else default
    else:
        value = decode(encode(current))
    if value != current:
        st.session_state[key] = value
        if default is not None:  # None only makes the widget clearable
            default_arguments = {}
    state.pending_names.discard(name)
    store_value(value)
    write_url()
    # The callback covers a rerun that is interrupted before it reaches the widget.
    return {
        "key": key,
        "on_change": lambda: store_value(st.session_state[key]),
        "persist_state": "session",
        **default_arguments,
    }


def bind_text(key: str, default: str = "") -> dict[str, Any]:
    """Return the arguments of a text input."""
    get_page_state().text_names.add(_get_parameter_name(key))
    return _bind_widget(key, default, lambda values: values[0], {"value": default})


def bind_flag(key: str, default: bool = False) -> dict[str, Any]:
    """Return the arguments of a toggle or checkbox."""
    flags = {"true": True, "false": False}
    return _bind_widget(
        key, default, lambda values: flags.get(values[0].lower(), default), {"value": default}
    )


def bind_number[N: (int, float)](
    key: str, minimum: N, maximum: N, default: N | None
) -> dict[str, Any]:
    """Return the arguments of a slider or number input."""

    def decode_number(values: list[str]) -> N | None:
        try:
            number = type(minimum)(values[0])
        except ValueError:
            return default
        return number if minimum <= number <= maximum else default

    bounds = {"min_value": minimum, "max_value": maximum}
    return _bind_widget(key, default, decode_number, {"value": default}) | bounds


def _find_options[T](values: list[str], options: list[T], get_title: Callable[[T], str]) -> list[T]:
    """Return the `options` that `values` name. A title is accepted in place of a name."""
    by_name = {str(option): option for option in options}
    if not by_name.keys() >= {*values}:
        by_name = {get_title(option): option for option in options} | by_name
    return list(dict.fromkeys(by_name[value] for value in values if value in by_name))


def bind_choice[T](
    key: str,
    options: Iterable[T],
    format_func: Callable[[T], str] = str,
    index: int = 0,
    *,
    follows_default: bool = False,
) -> dict[str, Any]:
    """Return the arguments of a select box or radio group. `index` selects the default."""
    choices = list(options)
    default = choices[index] if choices else None
    binding = _bind_widget(
        key,
        default,
        lambda values: next(iter(_find_options(values, choices, format_func)), default),
        {"index": index},
        follows_default=follows_default,
    )
    return binding | {"options": choices, "format_func": format_func}


def bind_choices[T](
    key: str,
    options: Iterable[T],
    format_func: Callable[[T], str] = str,
    default: Sequence[T] = (),
    max_selections: int | None = None,
    *,
    follows_default: bool = False,
) -> dict[str, Any]:
    """Return the arguments of a multiselect."""
    choices = list(options)

    def decode_choices(values: list[str]) -> list[T]:
        found = _find_options(values, choices, format_func)[:max_selections]
        return found if found or values == [""] else list(default)

    arguments = {"default": list(default)}
    binding = _bind_widget(
        key, list(default), decode_choices, arguments, follows_default=follows_default
    )
    return binding | {
        "options": choices,
        "format_func": format_func,
        "max_selections": max_selections,
    }


def bind_tabs(key: str, labels: Mapping[str, str]) -> dict[str, Any]:
    """Return the arguments of `st.tabs`. `labels` maps each tab's name in the URL to its label."""
    names = {label: name for name, label in labels.items()}
    default = next(iter(names))
    if has_new_labels := st.session_state.get(f"{key}_labels") != list(names):
        get_page_state().pending_names.add(_get_parameter_name(key))
    binding = _bind_widget(
        key, default, lambda values: labels.get(values[0], default), {}, lambda tab: [names[tab]]
    )
    if has_new_labels:  # other labels make it another widget
        st.session_state[key] = st.session_state.get(key, default)
        st.session_state[f"{key}_labels"] = list(names)
    return {"tabs": list(names), "key": key, "on_change": binding["on_change"]}
