import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_core.analysis.differences import marked_spans


@pytest.mark.parametrize(
    ("first", "second", "marked"),
    [
        ("哪些书可以借", "哪些书不可以借", [[], ["不"]]),
        ("Can I park here?", "Can I bark here?", [["park"], ["bark"]]),
        ("Is it not at all safe?", "Is it safe?", [["not at all"], []]),
        ("满100元包邮", "满1000元包邮", [["100"], ["1000"]]),
        ("ＷｉＦｉ 怎麼連", "wifi怎么连", [[], []]),
        ("好👨‍👩‍👧", "好👨‍👩‍👦", [["👨‍👩‍👧"], ["👨‍👩‍👦"]]),
        ("", "你好", [[], ["你好"]]),
    ],
)
def test_only_what_differs_is_marked(first, second, marked):
    spans = marked_spans(first, second)
    assert [[text for text, differs in side if differs] for side in spans] == marked


@pytest.mark.slow
@given(st.text(), st.text())
def test_spans_concatenate_to_the_input(first, second):
    spans = marked_spans(first, second)
    assert ["".join(text for text, _ in side) for side in spans] == [first, second]


def test_very_long_text_is_returned_unmarked():
    huge = "很长" * 100_000
    assert marked_spans(huge, "短") == ([(huge, False)], [("短", False)])
