"""Scanning the XML in an .xlsx archive by pattern, which is several times faster than parsing."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from ssm_core.tables import limits

_BLOCK_BYTES = 2**20
_SHARED_STRINGS_PATH = "xl/sharedStrings.xml"
_SHARED_STRING_END = re.compile(rb"(?:</|<(?=si/))(?:\w+:)?si/?>")
_SHARED_STRING_REFERENCE = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d+)')
_MIN_REFERENCE_BYTES = len('<c t="s"><v>0</v></c>')


def iter_xml_blocks(archive: ZipFile, path: str) -> Iterator[bytes]:
    """Yield the member `path` in blocks, each of which ends before a closing tag."""
    with archive.open(path) as member:
        tail = b""
        while block := member.read(_BLOCK_BYTES):
            text, separator, tail = (tail + block).rpartition(b"</")
            yield text
            tail = separator + tail
        yield tail


def check_archive_size(archive: ZipFile) -> None:
    """Raise an `InputError` if `archive` unpacks past the limit, or its shared strings do."""
    members = archive.infolist()
    limits.check_unpacked_size(sum(member.file_size for member in members))
    if _SHARED_STRINGS_PATH not in archive.namelist():
        return
    sizes = [0]
    for block in iter_xml_blocks(archive, _SHARED_STRINGS_PATH):
        continued_size, *new_sizes = map(len, _SHARED_STRING_END.split(block))
        sizes[-1] += continued_size
        sizes += new_sizes
    max_size = max(sizes)
    for member in members:
        upper_bound = max_size * member.file_size / _MIN_REFERENCE_BYTES
        if member.filename.startswith("xl/worksheets/") and upper_bound > limits.MAX_UNPACKED_BYTES:
            size = 0
            for block in iter_xml_blocks(archive, member.filename):
                indices = map(int, _SHARED_STRING_REFERENCE.findall(block))
                size += sum(sizes[index] for index in indices if index < len(sizes))
                limits.check_unpacked_size(size)
