"""Reading the text of a rendered report."""

import io
import zipfile

from ssm_core.report.formats import REPORT_FORMATS


def extract_text(report, suffix):
    """Render `report`, and return the HTML or the XML inside the Office file."""
    content = REPORT_FORMATS[suffix].render_report(report)
    if suffix == ".html":
        return content.decode()
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        return "".join(
            file.read(name).decode() for name in file.namelist() if name.endswith(".xml")
        )
