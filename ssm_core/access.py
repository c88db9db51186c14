"""Read-only mode, in which nothing is stored and only shipped files can be read.

The mode is process-wide, so no thread, fragment or cache can be in a different one.
"""

import ipaddress
import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message

_READ_ONLY_VARIABLE = "SSM_READ_ONLY"
SHOW_CORPORA_VARIABLE = "SSM_SHOW_CORPORA"
_PROXY_HEADER_PREFIXES = "forwarded", "via", "x-forwarded-", "x-real-ip"


def _is_enabled(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")


def is_read_only() -> bool:
    return _is_enabled(_READ_ONLY_VARIABLE)


def are_corpora_hidden() -> bool:
    """Return whether corpus rows are hidden, as they are by default in read-only mode."""
    return is_read_only() and not _is_enabled(SHOW_CORPORA_VARIABLE)


def check_writable() -> None:
    if is_read_only():
        raise InputError(Message("input_errors.read_only", variable=_READ_ONLY_VARIABLE))


def set_read_only(enabled: bool) -> None:
    """Set read-only mode to `enabled` for this process and its subprocesses."""
    os.environ[_READ_ONLY_VARIABLE] = str(int(enabled))


def enable_read_only_by_default() -> None:
    """Enable read-only mode, unless the environment already sets the mode."""
    if not os.environ.get(_READ_ONLY_VARIABLE):
        set_read_only(enabled=True)


def is_loopback_address(address: str | None) -> bool:
    """Return whether `address` is reachable only locally. None means every interface."""
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:  # a host name, or a Unix socket that a proxy serves
        return False


def is_local_request(headers: Mapping[str, str]) -> bool:
    """Return whether `headers` name only loopback hosts, and none of them was added by a proxy."""
    headers = {name.lower(): value for name, value in headers.items()}
    urls = f"//{headers.get('host', 'localhost')}", headers.get("origin", "//localhost")
    try:
        is_loopback = all(is_loopback_address(urlsplit(url).hostname) for url in urls)
    except ValueError:  # a malformed URL
        return False
    return is_loopback and not any(name.startswith(_PROXY_HEADER_PREFIXES) for name in headers)
