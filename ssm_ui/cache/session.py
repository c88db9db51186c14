"""Results that are cached for one session (a browser tab) and hidden from all others."""

from collections.abc import Callable, Hashable
from typing import cast

import streamlit as st

from ssm_core import InputError


def get_session_result[T](key: str, version: Hashable, compute: Callable[[], T]) -> T:
    """Cache the result or `InputError` of `compute` under `key` until `version` changes."""
    cache = st.session_state.setdefault("session_cache", {})
    if key not in cache or cache[key][0] != version:
        try:
            cache[key] = version, compute(), None
        except InputError as error:
            cache[key] = version, None, str(error)
    _, result, error_message = cache[key]
    if error_message is not None:
        raise InputError(error_message)
    return cast(T, result)
