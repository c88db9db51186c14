"""The paths of shipped files and user data."""

import ntpath
import os
import re
from functools import cache
from pathlib import Path

from ssm_core.access import check_writable
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message


@cache
def get_resource_path(name: str) -> Path:
    """Return the path of the top-level project file or directory `name`, in a wheel or checkout."""
    root = Path(__file__).resolve().parent.parent
    candidates = (root / "ssm_core" / name, root / "ssm_ui" / name)
    return next((path for path in candidates if path.exists()), root / name)


def get_data_directory() -> Path:
    """Return the user's data directory, without creating it."""
    if directory := os.environ.get("SSM_HOME"):
        return Path(directory).expanduser()
    from platformdirs import user_data_path  # fitting must not require it

    return user_data_path("ssm", appauthor=False)


def get_user_data_path(name: str) -> Path:
    """Return `name` in the data directory. Raise an `InputError` in read-only mode."""
    check_writable()
    return get_data_directory() / name


def is_device_name(name: str) -> bool:
    """Return whether Windows reserves `name`, as it does `con`, `NUL` and `com1.v2`."""
    return ntpath.isreserved(name)


def validate_name(name: str) -> str:
    """Return `name` if it is a safe file name on every system, or else raise an `InputError`."""
    if not re.fullmatch(r"\w[\w.-]{0,79}", name) or name.endswith(".") or ".." in name:
        raise InputError(Message("input_errors.invalid_name", name=name))
    if is_device_name(name):
        raise InputError(Message("input_errors.device_name", name=name))
    return name
