"""Installation of a public corpus, by download or from uploaded files."""

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.data import corpora, download
from ssm_core.errors import InputError
from ssm_core.storage.catalogue import get_recorded_digests
from ssm_ui.components.language import localise, translate
from ssm_ui.components.widgets import show_warning
from ssm_ui.errors.view import update_view

_FAILURE_KEY, _MENU_KEY, _REQUEST_KEY = "errors_failed_download", "errors_corpora", "errors_corpus"


def _request_corpus(name: str) -> None:
    st.session_state.update({_REQUEST_KEY: name, _MENU_KEY: False})


def show_corpus_menu() -> None:
    """Offer each corpus that has a missing split, with its licence terms."""
    missing = {
        name: corpus
        for name, corpus in corpora.CORPORA.items()
        if set(corpus.urls) - set(corpora.list_installed_splits(name))
    }
    if is_read_only() or not missing:
        return
    label = translate("corpus_download.menu")
    with st.popover(label, icon=":material/download:", key=_MENU_KEY, on_change="rerun"):
        for name, corpus in missing.items():
            label = translate("corpus_download.download", corpus=corpus.title)
            st.button(label, on_click=_request_corpus, args=[name])
            st.caption(localise(corpus.licence_terms), width=320)


def _open_corpus(name: str) -> None:
    st.session_state.pop(_FAILURE_KEY, None)
    if (split := corpora.list_installed_splits(name)[-1]) != "train":  # which is never shown
        update_view({"data": f"{name}:{split}"})
    st.rerun()


def _download_corpus(name: str) -> None:
    st.session_state.pop(_FAILURE_KEY, None)
    title = corpora.CORPORA[name].title
    progress_bar = st.progress(0.0, translate("corpus_download.downloading", corpus=title))

    def show_progress(fraction: float) -> None:
        stage = "downloading" if fraction < 1 else "checking"
        progress_bar.progress(fraction, translate(f"corpus_download.{stage}", corpus=title))

    try:
        download.download_corpus(name, get_recorded_digests(name), show_progress)
    except InputError as error:
        st.session_state[_FAILURE_KEY] = name, str(error)
        progress_bar.empty()
    else:
        _open_corpus(name)


def _show_upload_form(name: str, error_message: str) -> None:
    show_warning(error_message)
    title = corpora.CORPORA[name].title
    urls = download.get_download_urls(name)
    links = ", ".join(f"[{split}]({url})" for split, url in urls.items())
    files = st.file_uploader(
        translate("corpus_download.upload", corpus=title, links=links),
        accept_multiple_files=True,
        key=f"errors_upload_{name}",
    )
    with st.container(horizontal=True):
        label = translate("corpus_download.install", corpus=title)
        install = st.button(label, type="primary", disabled=not files)
        label = translate("corpus_download.cancel")
        st.button(label, on_click=lambda: st.session_state.pop(_FAILURE_KEY, None))
    if install:
        try:
            with st.spinner(translate("corpus_download.checking", corpus=title)):
                corpora.install_corpus_files(name, {file.name: file.getvalue() for file in files})
        except InputError as error:
            show_warning(error)
        else:
            _open_corpus(name)


def install_requested_corpus() -> None:
    """Download the corpus selected in the menu, and offer an upload after a failed download."""
    if name := st.session_state.pop(_REQUEST_KEY, None):
        _download_corpus(name)
    if failure := st.session_state.get(_FAILURE_KEY):
        with st.container(border=True):
            _show_upload_form(*failure)
