"""Slides in a user's PowerPoint template."""

import io
import zipfile

import pytest
from pptx import Presentation
from pptx.util import Inches

from ssm_core import InputError
from ssm_core.charts.theme import VIOLET
from ssm_core.report.content import Chart, Headline, Report, Section, Series, truncate_text
from ssm_core.report.slides.deck import render_report
from ssm_core.report.slides.template import read_template

CHART = Chart("bars", "Accuracy", ["A", "B"], [Series("Accuracy", [0.5, 0.7], [VIOLET])])
SECTION = Section("Topic", "Finding", [CHART], ["Point"], "Source", [Headline("70%", "Accuracy")])
REPORT = Report("Title", "Subtitle", "en", [SECTION])


def make_template(content_type="presentation", scale=1, layout_names=None):
    """Make a 4:3 template with a sample slide and a footer."""
    deck = Presentation()
    deck.slide_width, deck.slide_height = Inches(10 * scale), Inches(7.5 * scale)
    for owner in deck.slide_master, *deck.slide_layouts:
        for value in owner.element.xpath(".//a:xfrm/*/@*"):
            value.getparent().set(value.attrname, str(int(int(value) * scale)))
    for layout in list(deck.slide_layouts):
        if layout_names and layout.name not in layout_names:
            deck.slide_layouts.remove(layout)
        else:
            layout.placeholders.get(11).text_frame.text = "Our footer"
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.notes_slide.notes_text_frame.text = "SAMPLE"
    deck.save(source := io.BytesIO())
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target := io.BytesIO(), "w") as new:
        for name in old.namelist():
            main_type = f"{content_type}.main".encode()
            new.writestr(name, old.read(name).replace(b"presentation.main", main_type))
    return target.getvalue()


@pytest.mark.parametrize(
    ("content_type", "scale", "layout_names", "expected_layouts"),
    [
        ("presentation", 1, None, ["Title Slide", "Title Only"]),
        ("template", 0.5, ["Title and Content"], ["Title and Content"] * 2),
    ],
)
def test_slides_use_the_template(content_type, scale, layout_names, expected_layouts):
    template = read_template(make_template(content_type, scale, layout_names), "ours")
    content = render_report(REPORT, template)
    deck = Presentation(io.BytesIO(content))
    assert [slide.slide_layout.name for slide in deck.slides] == expected_layouts
    slide = deck.slides[1]
    assert [shape.text for shape in slide.placeholders] == ["Finding", "Our footer", "2"]
    assert not slide.shapes.title.element.xpath(".//a:xfrm | .//a:solidFill")
    for shape in slide.shapes:
        assert shape.left + shape.width <= deck.slide_width == Inches(10 * scale)
        assert shape.top + shape.height <= deck.slide_height
    [chart] = [shape.chart for shape in slide.shapes if shape.has_chart]
    for element in slide.element, chart.element:
        assert not element.xpath(".//a:srgbClr | .//a:latin")
        assert "accent1" in element.xpath(".//a:schemeClr/@val")
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        assert not any(b"SAMPLE" in file.read(name) for name in file.namelist())


@pytest.mark.parametrize(
    ("make_file", "message"),
    [
        (bytes, "not a PowerPoint"),
        (lambda: make_template()[:5_000], "not a PowerPoint"),
        (lambda: make_template("document"), "not a PowerPoint"),
        (lambda: make_template("macroEnabled"), "has macros"),
        (lambda: make_template(layout_names=["Blank"]), "no slide layout with a title"),
    ],
)
def test_a_bad_template_is_refused(make_file, message):
    with pytest.raises(InputError, match=message):
        read_template(make_file(), "ours.pptx")


def test_truncation_keeps_whole_words():
    assert truncate_text("How do I change my password", 24) == "How do I change my…"
    assert truncate_text("怎么修改登录密码", 5) == "怎么修改…"
