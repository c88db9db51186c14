"""Streamlit's command line, which imports the app's libraries while the browser loads the page.

`ssm app` runs this file as a script.
"""

import ctypes
import importlib
import platform
import sys
import threading

from streamlit.web.cli import main

# Every page imports these by statement, so it waits for one that is still being imported.
_LIBRARIES = "numpy", "pandas", "pyarrow.parquet", "regex", "rapidfuzz", "msgspec", "opencc"
_SWITCH_INTERVAL_SECONDS = 0.0005  # with the default, imports delay each request for a file
# The options of glibc's `mallopt`: M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC_OPTIONS = {-1: 16 * 2**20, -3: 2**20, -8: 2}


def configure_allocator() -> None:
    """Limit fragmentation: by default, glibc retains what each thread and model load has freed."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


def import_libraries() -> None:
    default_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    for name in _LIBRARIES:
        importlib.import_module(name)
    sys.setswitchinterval(default_interval)


if __name__ == "__main__":
    configure_allocator()
    threading.Thread(target=import_libraries).start()
    main(prog_name="streamlit")
