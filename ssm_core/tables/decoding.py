"""Decoding a text file into lines, in memory that does not grow with the file."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

import charset_normalizer

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.tables.limits import MAX_ROW_CHARACTERS, make_length_error

SAMPLE_BYTES = 2**19
_ENCODINGS = ["gb18030", "cp950", "cp1252"]  # cp950 is the Windows superset of Big5
_CHARACTER_BOUNDARY = re.compile(rb"[\0-\x2f]")  # never part of a multibyte character
_CONTROL_CODES = re.compile(rb"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1f]")  # ANSI colours and padding
_OPENING_FENCE = re.compile(r"```\w*\s*")


def _read_sample(file: IO[bytes]) -> bytes:
    """Return the first non-ASCII block of `file`, extended to a character boundary."""
    file.seek(0)
    while block := file.read(SAMPLE_BYTES):
        if not block.isascii():
            tail, *_ = _CHARACTER_BOUNDARY.split(file.read(4 * MAX_ROW_CHARACTERS), maxsplit=1)
            if len(tail) == 4 * MAX_ROW_CHARACTERS:
                raise make_length_error("A line")
            return block + tail
    return b""


def detect_encoding(file: IO[bytes]) -> str:
    """Return the encoding of `file`. Raise an `InputError` if none fits, or two fit equally."""
    file.seek(0)
    head = file.read(4096)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    if head.count(0) > len(head) / 20:
        raise InputError(Message("table_errors.not_text"))
    sample = _read_sample(file)
    with suppress(UnicodeDecodeError):  # charset_normalizer ranks GBK above UTF-8 for "Leë Sälô"
        sample.decode()
        return "utf_8"
    matches = charset_normalizer.from_bytes(
        _CONTROL_CODES.sub(b" ", sample), cp_isolation=_ENCODINGS
    )
    if not matches:
        raise InputError(Message("table_errors.undetectable_encoding"))
    best, *others = matches
    if others and not best < others[0] and str(best) != str(others[0]):
        raise InputError(
            Message(
                "table_errors.ambiguous_encoding", first=best.encoding, second=others[0].encoding
            )
        )
    return best.encoding


@contextmanager
def open_text(file: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    """Yield `file` as text in `encoding`, from its start. The caller closes `file`."""
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError as error:
        raise InputError(Message("table_errors.unknown_encoding", encoding=encoding)) from error
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def read_lines(file: IO[bytes], encoding: str, any_length: bool = False) -> Iterator[str]:
    """Yield the lines of `file` with their endings. `any_length` disables the length limit.

    An enclosing Markdown fence is replaced by a blank line, which preserves the line numbers.
    """
    limit = -1 if any_length else MAX_ROW_CHARACTERS + 1
    is_fenced = False
    pending_lines: list[str] = []  # a possible closing fence and the blank lines after it
    with open_text(file, encoding) as text:
        for number, line in enumerate(iter(partial(text.readline, limit), ""), 1):
            if len(line) == limit:
                raise make_length_error(Message("table_errors.line", number=number))
            line = line.replace("\ufeff", "")  # concatenated files repeat the byte-order mark
            if number == 1 and _OPENING_FENCE.fullmatch(line):
                is_fenced, line = True, "\n"
            if pending_lines and line.strip():  # the fence was inside a cell
                yield from pending_lines
                pending_lines = []
            if pending_lines or (is_fenced and line.strip() == "```"):
                pending_lines.append(line)
            else:
                yield line
