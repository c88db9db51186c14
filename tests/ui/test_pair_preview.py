import pytest
from streamlit.testing.v1 import AppTest

pytestmark = pytest.mark.slow


def show_labels():
    import streamlit as st

    from ssm_ui.components.pair_file import select_pair_file

    if file := select_pair_file("Pairs"):
        st.session_state["result"] = file.pairs
    else:
        st.session_state["result"] = None


def upload_text(text):
    app = AppTest.from_function(show_labels, default_timeout=60).run()
    return app.file_uploader[0].upload("pairs.csv", text.encode()).run()


def get_summary(app):
    return app.caption[-1].value.replace("\\", "").replace("\u2060", "")


def test_the_switch_overrides_header_detection():
    app = upload_text("左边,右边\n\n运费谁出,邮费谁付\n")
    assert (app.toggle[0].value, len(app.session_state["result"])) == (False, 2)
    assert "No header is taken" in get_summary(app)
    app.toggle[0].set_value(True).run()
    assert (app.toggle[0].value, len(app.session_state["result"])) == (True, 1)
    assert "The header is taken from row 1: '左边', '右边'." in get_summary(app)
    assert get_summary(app).count("Blank rows, skipped: 1 (row 2).") == 1


def test_classes_are_selected():
    app = upload_text("q1,q2,label\n运费谁出,邮费谁付,高\n几点关门,怎么续费,低\n")
    assert app.session_state["result"] is None
    assert app.multiselect[0].options == ["高 (n = 1)", "低 (n = 1)"]
    app.multiselect[0].select("高").run()
    assert app.session_state["result"]["label"].tolist() == [1, 0]


def test_many_grades_take_a_minimum():
    app = upload_text("q1,q2,score\n" + "".join(f"运费谁出,邮费谁付,{n / 4}\n" for n in range(20)))
    app.number_input[0].set_value(4.0).run()
    assert app.session_state["result"]["label"].tolist() == [0] * 16 + [1] * 4


def test_an_ambiguity_is_shown_without_parameter_names():
    app = upload_text("q1,q2,flag: a,flag: b\n运费谁出,邮费谁付,1,1\n几点关门,怎么续费,0,0\n")
    message = app.warning[0].value.replace("\\", "").replace("\u2060", "")
    assert "(3 'flag: a', 4 'flag: b'): as Label, choose" in message
