"""The explanation of the metrics, for a table whose headers cannot show help on a touch screen."""

from collections.abc import Iterable

from ssm_core.locales.names import METRIC_NAMES
from ssm_ui.components.language import translate


def format_metric_glossary(names: Iterable[str] = METRIC_NAMES) -> str:
    """Return a Markdown paragraph for each of the metrics `names`."""
    return "\n\n".join(
        f"**{translate(f'metric_names.{name}')}**  \n{translate(f'metric_help.{name}')}"
        for name in names
    )
