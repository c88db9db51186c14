import ast

import pytest
from streamlit.elements.lib import policies

from ssm_core.paths import get_resource_path
from ssm_ui.components.url_state import PageState

INPUT_WIDGETS = {
    *("checkbox", "multiselect", "number_input", "pills", "radio", "segmented_control"),
    *("select_slider", "selectbox", "slider", "text_area", "text_input", "toggle"),
}


def iter_stateless_widgets():
    root = get_resource_path("pages").parent
    for path in [*root.glob("pages/*.py"), *root.glob("ssm_ui/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in INPUT_WIDGETS:
                keywords = {keyword.arg for keyword in node.keywords}  # None for `**binding`
                if not keywords & {None, "persist_state"}:
                    yield f"{path.relative_to(root)}:{node.lineno}"


def test_every_input_widget_is_bound_or_persisted():
    assert list(iter_stateless_widgets()) == []


@pytest.mark.slow
@pytest.mark.parametrize("value", ["", "nan", "1e999", "-3", "absent"])
def test_a_malformed_parameter_gives_the_default(open_page, value):
    app = open_page("training", tab="Loss explorer", k=value, label=value)
    assert app.query_params.keys() == {"tab"}
    assert app.radio(key="training_label").value == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("training", {"tab": "Loss explorer", "k": "0.3", "label": "0"}),
        ("training", {"runs": "mgfsn"}),
        ("score", {"a": "几点关门", "b": "几点开门"}),
    ],
)
def test_no_widget_has_both_a_default_and_an_assigned_value(
    open_page, monkeypatch, name, parameters
):
    monkeypatch.setattr(policies, "_shown_default_value_warning", False)
    open_page(name, **parameters).run()
    assert not policies._shown_default_value_warning


def test_a_link_may_name_a_model_by_its_title(open_page):
    app = open_page("training", runs="MGFSN")
    assert app.multiselect(key="training_runs").value == ["mgfsn"]


def test_a_long_text_stays_out_of_the_url_and_survives_back():
    state = PageState({"a": ["长" * 2000], "view": ["History"]}, text_names={"a"})
    assert state.get_public_parameters() == {"view": ["History"]}
    state.load_parameters({}, is_history_navigation=True)
    assert (state.parameters, state.pending_names) == ({"a": ["长" * 2000]}, {"view"})
