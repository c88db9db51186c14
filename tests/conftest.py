import io
import sys

import pytest
from hypothesis import settings

from ssm_core.cli.main import main
from ssm_core.matcher import registry
from ssm_core.paths import get_resource_path
from tests import fakes

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Point `SSM_HOME` to a temporary directory, and return its path."""
    monkeypatch.setenv("SSM_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def ssm(monkeypatch, capsys):
    """Return a function that runs `ssm` in process and returns its status, stdout and stderr."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["ssm", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return (exit_info.value.code or 0, *capsys.readouterr())

    return run_command


@pytest.fixture
def fake_model(monkeypatch):
    """Register `fakes.FakeScorer` in this process, and return its model name."""
    monkeypatch.setattr(registry, "SCORER_KINDS", [*registry.SCORER_KINDS, fakes])
    return fakes.INFO.name


@pytest.fixture
def open_page():
    """Return a function that runs `pages/NAME.py` with session state and query parameters."""
    from streamlit.testing.v1 import AppTest

    def run_page(name, /, session_state=None, **query_parameters):
        app = AppTest.from_file(get_resource_path("pages") / f"{name}.py", default_timeout=120)
        for key, value in {"shell_started": True, **(session_state or {})}.items():
            app.session_state[key] = value
        app.query_params.update(query_parameters)
        assert not app.run().exception, app.exception[0].stack_trace
        return app

    return run_page


@pytest.fixture
def click_button():
    """Return a function that clicks the button `label` of an `AppTest` and reruns the page."""

    def click_by_label(app, label):
        next(button for button in app.button if button.label == label).click().run()
        assert not app.exception, app.exception[0].stack_trace

    return click_by_label


@pytest.fixture
def read_summary_table():
    """Return a function that parses the last `show_summary_table` of an `AppTest`."""
    import pandas as pd

    def parse_last_table(app):
        bodies = [each.proto.body for each in app.get("html") if "summary-table" in each.proto.body]
        return pd.read_html(io.StringIO(bodies[-1]))[0]

    return parse_last_table


@pytest.fixture
def paste_cells(open_page, click_button):
    """Return a function that opens the tab `task` of Your data and submits `cells` there."""

    def submit_cells(task, cells):
        app = open_page("your_data", task=task)
        next(area for area in app.text_area if area.label == "Cells").set_value(cells)
        click_button(app, "Use these cells")
        return app

    return submit_cells
