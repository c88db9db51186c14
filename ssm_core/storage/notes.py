"""Tags, notes and pins, keyed by pair and independent of the data set.

Each change is one transaction on one field, so concurrent writers lose no updates. Keys are
recomputed from the stored sentences, so notes survive a change to normalisation.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.files import translate_write_errors
from ssm_core.locales.translator import Message
from ssm_core.paths import get_user_data_path
from ssm_core.text.normalise import normalise_texts

SCHEMA_VERSION = 1
MAX_NOTE_LENGTH, MAX_TAG_LENGTH = 10_000, 60
_SCHEMA = """CREATE TABLE notes (
    key TEXT PRIMARY KEY,
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    tags TEXT NOT NULL,
    text TEXT NOT NULL,
    label INTEGER,
    pinned INTEGER NOT NULL
)"""


@dataclass(frozen=True)
class Note:
    first: str
    second: str
    tags: tuple[str, ...] = ()
    text: str = ""
    label: bool | None = None  # a correction from 0.3.0, for any data set; see `storage.labels`
    pinned: bool = False

    @property
    def is_empty(self) -> bool:
        return self == Note(self.first, self.second)


def hash_normalised_pair(first: str, second: str) -> str:
    """Return `compute_pair_key` for `first` and `second` that are already normalised."""
    text = f"{first}\n{second}" if first < second else f"{second}\n{first}"
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def compute_pair_key(first: str, second: str) -> str:
    """Hash the normalised `first` and `second`, independently of their order."""
    return hash_normalised_pair(*normalise_texts([first, second]))


def get_notes_path() -> Path:
    return get_user_data_path("notes.sqlite")


@contextmanager
def _open_database() -> Iterator[sqlite3.Connection]:
    path = get_notes_path()
    try:
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(
            Message("storage_errors.notes_unavailable", path=path, error=error)
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(Message("storage_errors.notes_damaged", path=path)) from error


def _has_schema(database: sqlite3.Connection) -> bool:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > SCHEMA_VERSION:
        raise InputError(
            Message(
                "storage_errors.notes_format",
                path=get_notes_path(),
                version=version,
                max_version=SCHEMA_VERSION,
            )
        )
    return bool(version)


def _parse_row(row: tuple[Any, ...]) -> Note:
    _, first, second, tags, text, label, pinned = row
    corrected = None if label is None else bool(label)
    return Note(first, second, tuple(json.loads(tags)), text, corrected, bool(pinned))


def _merge_notes(older: Note, newer: Note) -> Note:
    """Combine two notes whose pairs are equal. The label of `newer` takes precedence."""
    return replace(
        older,
        tags=tuple(sorted({*older.tags, *newer.tags})),
        text="\n\n".join(dict.fromkeys(filter(None, (older.text, newer.text)))),
        label=older.label if newer.label is None else newer.label,
        pinned=older.pinned or newer.pinned,
    )


def _select_notes(database: sqlite3.Connection) -> tuple[dict[str, Note], bool]:
    """Return the notes by their current keys, and whether any stored key differs."""
    rows = database.execute("SELECT * FROM notes ORDER BY rowid").fetchall()
    first, second = (normalise_texts([row[column] for row in rows]) for column in (1, 2))
    notes: dict[str, Note] = {}
    for row, *pair in zip(rows, first, second, strict=True):
        key, note = hash_normalised_pair(*pair), _parse_row(row)
        notes[key] = _merge_notes(notes[key], note) if key in notes else note
    return notes, list(notes) != [row[0] for row in rows]


def _upsert_note(database: sqlite3.Connection, key: str, note: Note) -> None:
    values = [json.dumps(note.tags, ensure_ascii=False), note.text, note.label, note.pinned]
    database.execute(
        "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (key) DO UPDATE SET tags = ?, text = ?, label = ?, pinned = ?",
        [key, note.first, note.second, *values, *values],
    )


def read_notes() -> dict[str, Note]:
    """Return the notes by `compute_pair_key`, in order of creation."""
    if is_read_only() or not get_notes_path().exists():
        return {}
    with _open_database() as database:
        return _select_notes(database)[0] if _has_schema(database) else {}


def pinned_notes() -> list[Note]:
    return [note for note in read_notes().values() if note.pinned]


def _update_note(first: str, second: str, edit_note: Callable[[Note], Note]) -> None:
    key = compute_pair_key(first, second)
    with translate_write_errors(get_notes_path()):
        get_notes_path().parent.mkdir(parents=True, exist_ok=True)
    with _open_database() as database:
        database.execute("BEGIN IMMEDIATE")
        if not _has_schema(database):
            database.execute(_SCHEMA)
            database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
        notes, has_stale_keys = _select_notes(database)
        if has_stale_keys:
            database.execute("DELETE FROM notes")
            for item in notes.items():
                _upsert_note(database, *item)
        note = edit_note(notes.get(key, Note(first, second)))
        if note.is_empty:
            database.execute("DELETE FROM notes WHERE key = ?", [key])
        else:
            _upsert_note(database, key, note)
        database.execute("COMMIT")


def write_note(first: str, second: str, text: str, previous_text: str | None = None) -> None:
    """Store `text`. A stored note that differs from `previous_text` is kept above it."""
    if len(text) > MAX_NOTE_LENGTH:
        raise InputError(Message("storage_errors.note_too_long", limit=MAX_NOTE_LENGTH))

    def edit_note(note: Note) -> Note:
        has_conflict = (
            previous_text is not None and note.text != previous_text and note.text not in text
        )
        return replace(note, text=f"{note.text}\n\n{text}".rstrip() if has_conflict else text)

    _update_note(first, second, edit_note)


def update_tags(
    first: str, second: str, add: Iterable[str] = (), remove: Iterable[str] = ()
) -> None:
    added, removed = {tag.strip() for tag in add} - {""}, set(remove)
    if any(len(tag) > MAX_TAG_LENGTH for tag in added):
        raise InputError(Message("storage_errors.tag_too_long", limit=MAX_TAG_LENGTH))

    def edit_note(note: Note) -> Note:
        return replace(note, tags=tuple(sorted({*note.tags} - removed | added)))

    _update_note(first, second, edit_note)


def set_pinned(first: str, second: str, pinned: bool = True) -> None:
    _update_note(first, second, lambda note: replace(note, pinned=bool(pinned)))
