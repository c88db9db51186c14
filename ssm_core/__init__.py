"""Do two questions mean the same thing? Exports are lazy, so importing the package is instant."""

from importlib import import_module
from typing import TYPE_CHECKING

from ssm_core.errors import InputError

if TYPE_CHECKING:
    from ssm_core.data.pairs import read_pairs
    from ssm_core.matcher.matcher import Matcher

__all__ = ["InputError", "Matcher", "read_pairs"]

_LAZY = {"Matcher": "ssm_core.matcher.matcher", "read_pairs": "ssm_core.data.pairs"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
