"""PowerPoint templates: reading a user's, making the built-in one, and finding their layouts."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR
from pptx.exc import PythonPptxError
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches

from ssm_core.charts.theme import BLUE
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.report.options import MAX_TEMPLATE_MEGABYTES
from ssm_core.report.slides.text import TEXT_COLOUR, WHITE, Box, set_fill

SLIDE_HEIGHT = 7.5  # inches; a `Box` is in the units of a slide of this height
FOOTER_TYPES = PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE
_BODY_TYPES = PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT
_MIN_BODY_WIDTH, _MIN_BODY_HEIGHT = 7.0, 4.0
_CONTENT_TYPES_PART = "[Content_Types].xml"
_SAMPLE_RELATIONSHIPS = (  # parts that describe or refer to the sample slides
    RELATIONSHIP_TYPE.SLIDE,
    RELATIONSHIP_TYPE.VIEW_PROPS,
    RELATIONSHIP_TYPE.THUMBNAIL,
    RELATIONSHIP_TYPE.EXTENDED_PROPERTIES,
)


class Layouts(NamedTuple):
    cover: Any
    content: Any
    body: Box  # the free area of `content`
    scale: float  # the slide's height over `SLIDE_HEIGHT`


def get_bounds(shape: Any, scale: float) -> Box:
    lengths = shape.left, shape.top, shape.width, shape.height
    return Box(*((length or 0) / Inches(1) / scale for length in lengths))


def find_placeholders(slide: Any, *types: PP_PLACEHOLDER) -> list[Any]:
    """Return the placeholders of `types` in a slide, a layout or a master."""
    return [shape for shape in slide.placeholders if shape.placeholder_format.type in types]


def _find_body(layout: Any, width: float, scale: float) -> Box | None:
    """Return the free area below the title of `layout`, or None if it is too small."""
    if not (titles := find_placeholders(layout, PP_PLACEHOLDER.TITLE)):
        return None
    title = get_bounds(titles[0], scale)
    footers = [get_bounds(shape, scale).top for shape in find_placeholders(layout, *FOOTER_TYPES)]
    bottom = min([SLIDE_HEIGHT - 0.3, *(top for top in footers if top > 0.75 * SLIDE_HEIGHT)])
    shapes = find_placeholders(layout, *_BODY_TYPES)
    shapes += find_placeholders(layout.slide_master, *_BODY_TYPES)
    boxes = [get_bounds(shape, scale) for shape in shapes]
    for box in [*boxes, Box(title.left, 0, width - 2 * title.left, SLIDE_HEIGHT - 0.6)]:
        top = max(box.top, title.top + title.height + 0.05)
        height = min(box.top + box.height, bottom) - top
        if box.width >= _MIN_BODY_WIDTH and height >= _MIN_BODY_HEIGHT:
            return Box(box.left + 0.1, top, box.width - 0.2, height)  # a placeholder's text insets
    return None


def find_layouts(deck: Any) -> Layouts | None:
    """Select layouts by their placeholders, as their names depend on the author's language."""
    scale = deck.slide_height / Inches(SLIDE_HEIGHT)
    width = deck.slide_width / Inches(1) / scale
    layouts = [layout for master in deck.slide_masters for layout in master.slide_layouts]

    def rank_layout(layout: Any) -> tuple[bool, bool, int]:
        kind = layout.element.get("type")
        count = len(layout.placeholders) - len(find_placeholders(layout, *FOOTER_TYPES))
        return kind != "titleOnly", kind != "obj", count

    for content in sorted(layouts, key=rank_layout):
        if body := _find_body(content, width, scale):
            covers = [x for x in layouts if find_placeholders(x, PP_PLACEHOLDER.CENTER_TITLE)]
            covers += [x for x in layouts if find_placeholders(x, PP_PLACEHOLDER.TITLE)]
            return Layouts(covers[0], content, body, scale)
    return None


def _remove_sample_slides(deck: Any) -> None:
    lists = "p:sldIdLst/* | p:custShowLst | p:extLst/*[*[local-name() = 'sectionLst']]"
    for element in deck.element.xpath(lists):
        element.getparent().remove(element)
    for owner in deck.part, deck.part.package:
        for key, relationship in list(owner._rels.items()):
            if relationship.reltype in _SAMPLE_RELATIONSHIPS:
                owner._rels.pop(key)


def _convert_to_presentation(data: bytes) -> io.BytesIO:
    """Copy the package `data` with a presentation's content type, as python-pptx reads no .potx."""
    converted = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(converted, "w") as target:
        if sum(info.file_size for info in source.infolist()) > 3 * MAX_TEMPLATE_MEGABYTES * 2**20:
            raise InputError(Message("template_errors.too_large", limit=MAX_TEMPLATE_MEGABYTES))
        types = source.read(_CONTENT_TYPES_PART).decode()
        if "macroEnabled.main" in types:
            raise InputError(Message("template_errors.macros"))
        types = types.replace(CONTENT_TYPE.PML_TEMPLATE_MAIN, CONTENT_TYPE.PML_PRESENTATION_MAIN)
        for name in source.namelist():
            target.writestr(name, types if name == _CONTENT_TYPES_PART else source.read(name))
    return converted


def read_template(data: bytes, name: str) -> bytes:
    """Check the .pptx or .potx file `data`, and return it as a presentation without slides."""
    try:
        deck = Presentation(_convert_to_presentation(data))
        layouts = find_layouts(deck)
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError),  # the archive
        *(PythonPptxError, SyntaxError, LookupError, ValueError, TypeError, AttributeError),
    ) as error:
        raise InputError(Message("template_errors.unreadable", name=name)) from error
    if layouts is None:
        raise InputError(Message("template_errors.no_layout", name=name))
    _remove_sample_slides(deck)
    deck.save(file := io.BytesIO())
    return file.getvalue()


def read_template_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_TEMPLATE_MEGABYTES * 2**20:
            raise InputError(Message("template_errors.too_large", limit=MAX_TEMPLATE_MEGABYTES))
        return read_template(path.read_bytes(), path.name)
    except OSError as error:
        message = Message("template_errors.missing", path=str(path), reason=error.strerror)
        raise InputError(message) from error


def _style_placeholder(shape: Any, box: Box, size: int, colour: str, is_bold: bool) -> None:
    shape.left, shape.top, shape.width, shape.height = box.lengths
    style = shape.element.xpath("p:txBody/a:lstStyle")[0]
    style[:] = [
        parse_xml(
            f'<a:lvl1pPr {nsdecls("a")} marL="0" indent="0" algn="l"><a:buNone/>'
            f'<a:defRPr sz="{100 * size}" b="{int(is_bold)}"><a:solidFill>'
            f'<a:srgbClr val="{colour[1:]}"/></a:solidFill></a:defRPr></a:lvl1pPr>'
        )
    ]
    shape.text_frame.vertical_anchor = MSO_ANCHOR.TOP


def make_builtin_deck() -> Any:
    """Restyle the 4:3 template of python-pptx at 16:9, with only a cover and a content layout."""
    deck: Any = Presentation()
    deck.slide_width, deck.slide_height = 12_192_000, Inches(SLIDE_HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    master = deck.slide_master
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode().replace('"Calibri"', '"Arial"')  # has the same widths everywhere
    for name, colour in ("dk1", TEXT_COLOUR), ("accent1", BLUE):
        xml = re.sub(
            f"(?s)(?<=<a:{name}>).*?(?=</a:{name}>)", f'<a:srgbClr val="{colour[1:]}"/>', xml
        )
    theme._blob = xml.encode()
    cover, content = (deck.slide_layouts.get_by_name(n) for n in ("Title Slide", "Title Only"))
    for layout in list(deck.slide_layouts):
        if layout.name not in (cover.name, content.name):
            deck.slide_layouts.remove(layout)
    title_box, body_box = Box(0.5, 0.6, 12.3, 1), Box(0.5, 1.7, 12.3, 5.35)
    footer_boxes = [Box(0.5 + 4.1 * index, 7.05, 4.1, 0.3) for index in range(3)]
    for shape, box in zip(master.placeholders, [title_box, body_box, *footer_boxes], strict=True):
        shape.left, shape.top, shape.width, shape.height = box.lengths
    _style_placeholder(content.placeholders[0], title_box, 24, TEXT_COLOUR, True)
    _style_placeholder(cover.placeholders[0], Box(0.9, 1.7, 11.5, 2.1), 44, WHITE, True)
    _style_placeholder(cover.placeholders[1], Box(0.9, 4, 11.5, 1.2), 22, WHITE, False)
    cover.placeholders[0].text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    set_fill(cover.background, BLUE)
    return deck
