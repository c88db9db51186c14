import io

import pytest

from ssm_core import InputError
from ssm_core.data.reader import read_table

INTENTS = (
    "# bot\nversion: '2.0'\n\nnlu:\n  - intent: hours\n    examples: |\n      - are you open\n"
)


def make_upload(text, name):
    file = io.BytesIO(text.encode())
    file.name = name
    return file


@pytest.mark.parametrize(
    ("text", "name", "format_name"),
    [
        ("- are you open\n- when do you close\n", "intents.YAML", "YAML"),
        (INTENTS, "pasted.txt", "YAML"),
        (INTENTS.replace("\n", "\r\n"), "intents", "YAML"),
        ("---\n- question: Are you open?\n  answer: Yes.\n", "faq.txt", "YAML"),
        ("<HTML>\n<table><tr><td>几点开门</td></tr></table>", "export.xls", "HTML"),
        ('\ufeff<?xml version="1.0"?>\n<Workbook/>', "export.xls", "XML"),
    ],
)
def test_markup_is_refused_by_name(text, name, format_name):
    with pytest.raises(InputError, match=f"is {format_name}, which is not supported"):
        read_table(make_upload(text, name))


def test_questions_with_colons_and_tags_are_not_markup():
    lines = ["error: what does it mean?", "warning: is it serious?", "<table> is which tag?"]
    assert read_table(make_upload("\n".join(lines), "a.txt"))["column1"].tolist() == lines
