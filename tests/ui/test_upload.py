import pytest
from streamlit.testing.v1 import AppTest

pytestmark = pytest.mark.slow

QUESTION = "What’s the fee for a late payment?"
CSV_TEXT = f"sentence1,sentence2,label\n{QUESTION},How do I pay my bill?,1\n"


def show_first_cell():
    import streamlit as st

    from ssm_ui.components.upload import get_uploaded_table

    if (table := get_uploaded_table("pairs", "Pairs")) is not None:
        st.text(table.iloc[0, 0])


@pytest.mark.parametrize("encoding", ["gb18030", "cp950"])
def test_selected_encoding_reads_an_ambiguous_file_and_resets_for_the_next(encoding):
    app = AppTest.from_function(show_first_cell, default_timeout=60).run()
    app.file_uploader[0].upload("pairs.csv", CSV_TEXT.encode(encoding)).run()
    assert "set encoding" in app.warning[0].value
    app.selectbox("pairs_encoding").select(encoding).run()
    assert not app.warning
    assert app.text[0].value == QUESTION

    app.button("pairs_clear").click().run()
    app.file_uploader[0].upload("next.csv", CSV_TEXT.encode()).run()
    assert app.selectbox("pairs_encoding").value == ""
    assert app.text[0].value == QUESTION
