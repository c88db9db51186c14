"""Check the names, parameters and defaults in `docs/api.md` against the code."""

import inspect
import pkgutil
import re
from pathlib import Path

import pytest

API_REFERENCE = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
NAME_TABLE = re.compile(r"^## `([\w.]+)`\n.*?^\| Name \|(.*?)\n\n", re.M | re.S)
NAME_CELL = re.compile(r"^\| `([\w.]+)(?:\((.*?)\))?` \|", re.M)
ENTRIES = [
    (f"{module_name}:{name}", parameters)
    for module_name, table in NAME_TABLE.findall(API_REFERENCE)
    for name, parameters in NAME_CELL.findall(table)
]


def test_every_module_section_has_entries():
    module_names = re.findall(r"^## `([\w.]+)`", API_REFERENCE, re.M)
    assert "ssm_core" in module_names
    assert {import_path.partition(":")[0] for import_path, _ in ENTRIES} == set(module_names)


@pytest.mark.slow  # imports torch
@pytest.mark.parametrize(("import_path", "parameters"), ENTRIES, ids=[*dict(ENTRIES)])
def test_entry_matches_the_code(import_path, parameters):
    """Check an entry, which may omit optional parameters and write a default as `...`."""
    documented_object = pkgutil.resolve_name(import_path)
    if not parameters:
        return
    actual = inspect.signature(documented_object).parameters
    documented = inspect.signature(eval(f"lambda {parameters}: None")).parameters
    expected_names = [
        name
        for name, parameter in actual.items()
        if name in documented or (parameter.default is parameter.empty and name != "self")
    ]
    assert list(documented) == expected_names
    for name, parameter in documented.items():
        assert parameter.default in (actual[name].default, ...), name
