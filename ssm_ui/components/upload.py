"""A table from an uploaded file or pasted cells, stored in the session."""

import io
import uuid
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import streamlit as st

from ssm_core import InputError
from ssm_core.data.reader import read_table
from ssm_core.data.summary import NoticeKind, ReadSummary
from ssm_core.locales.translator import Message
from ssm_core.matcher.validation import restore_note
from ssm_core.tables.formats import MultipleSheetsError
from ssm_core.tables.limits import MAX_BYTES
from ssm_ui.cache.session import get_session_result
from ssm_ui.components.language import (
    get_language,
    localise,
    translate,
)
from ssm_ui.components.widgets import escape_markdown, show_warning

# The codec names are those of the error message for an ambiguous file.
_ENCODING_TITLES = {
    "": Message("upload.detect"),
    "utf_8": "UTF-8",
    "gb18030": "GBK (gb18030)",
    "cp950": "Big5 (cp950)",
    "cp1252": Message("upload.western"),
    "utf_16_le": "UTF-16 LE",
    "utf_16_be": "UTF-16 BE",
}


@dataclass
class _Upload:
    name: str
    data: bytes
    is_text_file: bool = False
    encoding: str = ""
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    header: bool | None = None
    table: pd.DataFrame | None = None
    summary: ReadSummary = field(default_factory=ReadSummary)
    error: str = ""
    version: str = ""

    def read_sheet(self, sheet: str | None = None) -> None:
        self.sheet, self.table, self.error, self.version = sheet, None, "", uuid.uuid4().hex
        file = io.BytesIO(self.data)
        file.name = self.name
        self.summary = ReadSummary()
        try:
            self.table = read_table(
                file,
                header=self.header,
                sheet=sheet,
                encoding=self.encoding or None,
                summary=self.summary,
            )
        except MultipleSheetsError as error:
            self.sheets = error.names
            self.read_sheet(error.names[0])
        except InputError as error:
            self.error = str(error)  # a `Message`


def _prompt_for_upload(key: str, prompt: str) -> _Upload | None:
    file = st.file_uploader(
        localise(prompt),
        key=f"{key}_file",
        max_upload_size=MAX_BYTES // 2**20,
        help=translate("upload.privacy"),
    )
    with st.expander(translate("upload.paste")):
        cells = st.text_area(
            translate("upload.cells"),
            key=f"{key}_cells",
            label_visibility="collapsed",
            persist_state="session",
        )
        is_submitted = st.button(translate("upload.use_cells"), key=f"{key}_paste")
    if file:
        is_binary = file.name.lower().endswith((".xlsx", ".xls", ".parquet"))
        return _Upload(file.name, file.getvalue(), is_text_file=not is_binary)
    return _Upload("pasted.txt", cells.encode(errors="replace")) if is_submitted else None


def _select_header(key: str, upload: _Upload) -> None:
    """Show a switch that overrides header detection, unless the format names its columns."""
    has_header = NoticeKind.HEADER in upload.summary.notices
    if not (has_header or NoticeKind.NO_HEADER in upload.summary.notices):
        return

    def invert_header() -> None:
        upload.header = not has_header
        upload.read_sheet(upload.sheet)

    widget_key = f"{key}_header_{upload.version}"
    st.toggle(
        translate("upload.header"),
        has_header,
        key=widget_key,
        on_change=invert_header,
        persist_state=None,
    )


def get_uploaded_table(key: str, prompt: str) -> pd.DataFrame | None:
    """Return the table of strings uploaded under `key`, or show `prompt` or the read error.

    The same frame is returned until the file or a setting changes: do not modify it.
    """
    state_key = f"{key}_upload"
    if state_key not in st.session_state:
        if new_upload := _prompt_for_upload(key, prompt):
            with st.spinner(translate("upload.reading")):
                new_upload.read_sheet()
            st.session_state[state_key] = new_upload
            del st.session_state[f"{key}_cells"]
            st.rerun()
        return None
    upload: _Upload = st.session_state[state_key]
    summary = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if upload.sheets:
            sheet = st.selectbox(
                translate("upload.sheet"),
                upload.sheets,
                key=f"{key}_sheet_{hash(tuple(upload.sheets))}",
                persist_state="session",
                width=240,
            )
            if sheet != upload.sheet:
                upload.header = None
                upload.read_sheet(sheet)
        elif upload.is_text_file:
            encoding = st.selectbox(
                translate("upload.encoding"),
                _ENCODING_TITLES,
                index=list(_ENCODING_TITLES).index(upload.encoding),
                format_func=lambda name: localise(_ENCODING_TITLES[name]),
                key=f"{key}_encoding",
                persist_state=None,  # `upload` stores the value
                width=240,
            )
            if encoding != upload.encoding:
                upload.encoding = encoding
                upload.read_sheet()
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            _select_header(key, upload)
            clear_upload = partial(st.session_state.pop, state_key, None)
            st.button(translate("upload.replace"), key=f"{key}_clear", on_click=clear_upload)
    title = escape_markdown(upload.name)
    if upload.table is not None:
        title = translate("upload.size", name=title, count=len(upload.table))
    summary.markdown(f":material/description: {title}")
    if upload.error:
        show_warning(upload.error)
    return upload.table


def parse_upload[T](
    key: str, version: Hashable, parse: Callable[[ReadSummary], T]
) -> tuple[T, ReadSummary]:
    """Cache `parse`, which adds to a copy of the summary of the upload `key`, by `version`."""

    def parse_with_summary() -> tuple[T, ReadSummary]:
        summary = deepcopy(st.session_state[f"{key}_upload"].summary)
        return parse(summary), summary

    return get_session_result(
        f"{key}_parsed", (get_upload_version(key), version), parse_with_summary
    )


def show_read_summary(summary: ReadSummary) -> None:
    """Show what was skipped or assumed, in the words of the commands."""
    if notices := summary.format_notices(get_language()):
        st.caption("  \n".join(f":material/info: {escape_markdown(text)}" for text in notices))


def localise_notes(notes: pd.Series) -> pd.Series:
    """Translate a column of refusal notes, which a table holds as English text."""
    return notes.map({note: localise(restore_note(note)) for note in notes.unique()})


def get_upload_name(key: str) -> str:
    """Return the name of the file uploaded under `key`."""
    return str(st.session_state[f"{key}_upload"].name)


def get_upload_version(key: str) -> str:
    """Return a cache key that changes whenever the table uploaded under `key` does."""
    return str(st.session_state[f"{key}_upload"].version)
