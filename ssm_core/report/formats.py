"""The report file formats. Each writer is imported on first use."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message

if TYPE_CHECKING:
    from ssm_core.report.content import Report


class ReportFormat(NamedTuple):
    title: str
    media_type: str
    writer: str  # a module with `render_report(report) -> bytes`

    def render_report(self, report: Report, **options: Any) -> bytes:
        writer = import_module(f"{__package__}.{self.writer}")
        return bytes(writer.render_report(report, **options))


_OFFICE = "application/vnd.openxmlformats-officedocument"
REPORT_FORMATS = {
    ".pptx": ReportFormat("PowerPoint", f"{_OFFICE}.presentationml.presentation", "slides.deck"),
    ".html": ReportFormat("HTML", "text/html", "web.page"),
    ".xlsx": ReportFormat("Excel", f"{_OFFICE}.spreadsheetml.sheet", "workbook"),
}


def prepare_renderer(suffix: str, template: str | Path | None = None) -> Callable[[Report], bytes]:
    """Return the renderer for the file extension `suffix`, after checking `template`."""
    if suffix.lower() not in REPORT_FORMATS:
        suffixes = ", ".join(REPORT_FORMATS)
        raise InputError(Message("report_errors.format", suffix=suffix, suffixes=suffixes))
    render_report = REPORT_FORMATS[suffix.lower()].render_report
    if template is None:
        return render_report
    if suffix.lower() != ".pptx":
        raise InputError(Message("template_errors.format", suffix=suffix))
    from ssm_core.report.slides.template import read_template_file  # imports python-pptx

    return partial(render_report, template=read_template_file(Path(template)))
