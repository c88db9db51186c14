"""The report as one HTML file, with Plotly inlined so that it makes no network request."""

import json
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from ssm_core.charts.theme import BLUE, FONT_FAMILY
from ssm_core.report.content import Chart, Report, Table, escape_control_characters, format_cell
from ssm_core.report.web.charts import draw_chart


def _serialise_chart(chart: Chart) -> Any:
    """Return the figure of `chart`, with a second layout for a phone."""
    wide, narrow = (json.loads(draw_chart(chart, each).to_json()) for each in (False, True))
    return wide | {"narrowLayout": narrow["layout"]}


def render_html(report: Report) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "text": escape_control_characters,
        "format_cell": format_cell,
        "chart": _serialise_chart,
    }
    environment.tests |= {
        "chart": lambda exhibit: isinstance(exhibit, Chart),
        "table": lambda exhibit: isinstance(exhibit, Table),
    }
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    return template.render(report=report, plotly=get_plotlyjs(), accent=BLUE, font=FONT_FAMILY)


def render_report(report: Report) -> bytes:
    return render_html(report).encode()
