"""The sentence on the difference that decided a pair's score, for pages and reports."""

from ssm_core.analysis.reasons import AlignedPhrase, Reason
from ssm_core.locales.translator import Translator
from ssm_core.matcher.explanation import Explanation
from ssm_core.report.content import truncate_text

_MAX_QUOTE_LENGTH = 40


def _format_difference(
    explanation: Explanation, phrase: AlignedPhrase, translate: Translator
) -> str:
    first, second = (
        truncate_text(
            explanation.token_separator.join(words[index].text for index in indices),
            _MAX_QUOTE_LENGTH,
        )
        for words, indices in zip(explanation.words, (phrase.first, phrase.second), strict=True)
    )
    key = "replaced" if first and second else "first_only" if first else "second_only"
    return translate(f"reasons.{key}", first=first, second=second)


def format_reason(explanation: Explanation, reason: Reason, translate: Translator) -> str:
    values: dict[str, object] = {"score": explanation.score}
    if main := reason.main_difference:
        values["difference"] = _format_difference(explanation, main, translate)
        values["without"] = reason.scores_without.get(main)
    return translate(f"reasons.{reason.kind}", **values)
