import pytest

from ssm_core.locales.descriptions import describe_model
from ssm_core.locales.translator import Translator
from ssm_core.matcher.scorers import lexical
from ssm_core.training.recipes import RECIPES


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_builtin_model_has_a_description(language):
    names = [*RECIPES, *(info.name for info in lexical.list_models())]
    assert [name for name in names if not describe_model(name, Translator(language))] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dff-o-char.seed2", "Deep Feature Fusion on characters, with the hybrid loss"),
        ("mgfsn-word", "MGFSN with only its word branch"),
        ("dff-of-my-own", ""),
        ("column:align", ""),
    ],
)
def test_a_description_follows_the_recipe(name, expected):
    assert describe_model(name, Translator("en")) == expected
