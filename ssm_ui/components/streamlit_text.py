"""Translations of the text that is built into Streamlit's widgets."""

import json
from pathlib import Path

import streamlit as st

from ssm_core.tables.limits import MAX_BYTES
from ssm_ui.components.language import translate

_NAMES = "upload", "formats", "drop", "rejected", "apply", "apply_multiline", "no_results"
_RULES = Path(__file__).with_suffix(".css").read_text("utf-8")


def translate_streamlit_text() -> None:
    texts = (translate(f"streamlit_text.{name}", megabytes=MAX_BYTES // 2**20) for name in _NAMES)
    properties = "".join(
        f"--text-{name}: {json.dumps(text, ensure_ascii=False)};"
        for name, text in zip(_NAMES, texts, strict=True)
    )
    st.html(f"<style>:root {{ {properties} }}\n{_RULES}</style>")
