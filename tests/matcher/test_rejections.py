import pytest

from ssm_core import Matcher
from ssm_core.matcher.validation import Rejection, RejectionReason, format_rejection


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("如何退货", None),
        ("？", Rejection(RejectionReason.BLANK, "second")),
        ("长" * 1001, Rejection(RejectionReason.TOO_LONG, "second")),
        ("Как дела", Rejection(RejectionReason.UNSUPPORTED_LANGUAGE, "second")),
        ("How do I pay?", Rejection(RejectionReason.MIXED_LANGUAGES)),
    ],
    ids=["accepted", "blank", "long", "russian", "mixed"],
)
def test_note_is_the_english_message_of_the_rejection(fake_model, second, expected):
    predictions = Matcher.load(fake_model).judge(["怎么退货"], [second])
    assert predictions.rejections.tolist() == [expected]
    assert predictions.notes.tolist() == [format_rejection(expected)]


def test_message_names_the_subject_and_languages_in_either_locale():
    rejection = Rejection(RejectionReason.UNTRAINED_LANGUAGE, "question", "mine", "zh", "en")
    assert format_rejection(rejection).startswith(
        "mine was trained on Chinese, and this question is in English"
    )
    assert format_rejection(rejection, "zh").startswith("mine用中文训练，而该问题是英文")
