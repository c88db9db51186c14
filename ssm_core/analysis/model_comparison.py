"""Several models' explanations of one pair."""

from collections.abc import Sequence
from typing import NamedTuple

from ssm_core.errors import InputError
from ssm_core.matcher.explanation import Explanation
from ssm_core.matcher.matcher import Matcher
from ssm_core.matcher.registry import AUTO, DEFAULT_MODELS, list_models
from ssm_core.matcher.validation import describe_rejection, validate_pairs
from ssm_core.text.language import LANGUAGE_NAMES


class ModelComparison(NamedTuple):
    language: str
    explanations: list[Explanation]  # at least one
    errors: list[str]  # the `InputError` message of each model that failed
    skipped_models: list[str]  # requested, but not trained on `language`


def explain_with_models(first: str, second: str, names: Sequence[str] = ()) -> ModelComparison:
    """Explain a pair with those of `names` that support its language, or else with the defaults."""
    validated = validate_pairs([first], [second], AUTO, LANGUAGE_NAMES)
    if rejection := validated.rejections[0]:
        raise InputError(describe_rejection(rejection))
    language = str(validated.languages[0])
    models, _ = list_models(language)
    selected = [name for name in names if name in models]
    selected = selected or [name for name in DEFAULT_MODELS[language] if name in models]
    explanations, errors = [], []
    for name in selected or [next(iter(models))]:
        try:
            explanations.append(Matcher(name, {language: models[name]}).explain(first, second))
        except InputError as error:
            errors.append(str(error))
    if not explanations:
        raise InputError(errors[0])
    skipped_models = [name for name in names if name not in models]
    return ModelComparison(language, explanations, errors, skipped_models)
