"""Recognising text formats that are not tables, whose markup would be read as sentences."""

import re

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message

_YAML_KEY = r"[a-z_][\w-]*:"
# By name: the file suffixes, and a pattern for the start of the text.
_FORMATS = {
    "YAML": (
        (".yml", ".yaml"),
        rf"((---|#.*|{_YAML_KEY} .*|)\n)*"
        rf"({_YAML_KEY} *\n+( *- | +){_YAML_KEY}|- {_YAML_KEY} .*\n +{_YAML_KEY})",
    ),
    "HTML": ((".html", ".htm"), r"(?i)<(!doctype html|html|table|meta)[\s>]"),
    "XML": ((".xml",), r"<\?xml\s"),
    "PDF": ((".pdf",), r"%PDF-\d"),
    "RTF": ((".rtf",), r"\{\\rtf"),
}


def reject_unsupported_format(start: str, suffix: str) -> None:
    """Raise an `InputError` that names the format if `suffix` or the text `start` indicates one."""
    text = start.lstrip("\ufeff \r\n").replace("\r\n", "\n")
    for name, (suffixes, pattern) in _FORMATS.items():
        if suffix in suffixes or re.match(pattern, text):
            raise InputError(Message("table_errors.unsupported_format", name=name))
