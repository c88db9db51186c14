"""Binding what is drawn on a slide to the colours and the size of its template."""

from copy import deepcopy
from typing import Any

from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from ssm_core.charts.theme import BLUE, GREY, SLATE
from ssm_core.report.slides import text

_TEXT = "text"  # the colour of the template's body text
# The theme colour and opacity of each drawing colour. A tint suits light and dark backgrounds.
_THEME_COLOURS = {
    text.TEXT_COLOUR: (_TEXT, 1),
    text.MUTED_COLOUR: (_TEXT, 0.72),
    text.GRID_COLOUR: (_TEXT, 0.18),
    text.PUBLISHED_COLOUR: (_TEXT, 0.08),
    text.PANEL_COLOUR: ("accent1", 0.08),
    text.WHITE: ("bg1", 1),
    BLUE: ("accent1", 1),
}
_NEUTRAL_COLOURS = {SLATE: (_TEXT, 0.75), GREY: (_TEXT, 0.3)}
_ACCENT_COUNT = 6
_LENGTHS = (
    ".//p:xfrm/*/@* | .//a:xfrm/*/@* | .//a:gridCol/@w | .//a:tr/@h | .//a:pPr/@marL | "
    ".//a:pPr/@indent | .//a:tcPr/@marL | .//a:tcPr/@marR | .//a:spcPts/@val | .//@sz[. > 0]"
)


def _make_colour(name: str, master: Any) -> Any:
    body_colours = master.element.xpath("p:txStyles/p:bodyStyle/a:lvl1pPr/a:defRPr/a:solidFill/*")
    if name == _TEXT and body_colours:
        return deepcopy(body_colours[0])
    return parse_xml(f'<a:schemeClr {nsdecls("a")} val="{"tx1" if name == _TEXT else name}"/>')


def bind_to_theme(element: Any, master: Any, scale: float, has_theme_series: bool) -> None:
    """Replace the drawing colours under `element` by those of `master`, and apply `scale`.

    With `has_theme_series`, the colours of a chart's series become accents, in their order.
    """
    colours = dict(_THEME_COLOURS)
    if has_theme_series:
        values = dict.fromkeys(f"#{value}" for value in element.xpath(".//c:ser//a:srgbClr/@val"))
        colours |= _NEUTRAL_COLOURS
        series = [value for value in values if value == BLUE or value not in colours]
        colours |= {v: (f"accent{i % _ACCENT_COUNT + 1}", 1) for i, v in enumerate(series)}
    for old in element.xpath(".//a:srgbClr"):
        if entry := colours.get(f"#{old.get('val')}"):
            new = _make_colour(entry[0], master)
            new.extend(old)
            if entry[1] < 1:
                text.set_opacity(new, entry[1])
            old.getparent().replace(old, new)
    for value in element.xpath(_LENGTHS):
        value.getparent().set(value.attrname, str(round(int(value) * scale)))
