"""Rule lookup and application by language and kind."""

from importlib import import_module
from random import Random

from ssm_core.text.rules.rule import Rule

_ATTEMPT_COUNT = 3  # a rule may randomly return None


def get_rules(language: str) -> dict[str, list[Rule]]:
    module = {"zh": "chinese", "en": "english"}[language]
    return import_module(f"ssm_core.text.rules.{module}").RULES


def apply_rules(text: str, language: str, kind: str, rng: Random) -> list[tuple[str, str]]:
    """Apply the rules of `kind` to normalised `text`; return the pairs containing it, shuffled."""
    stripped_text = text.strip(" ?!.。")
    pairs = (rule(text, rng) for rule in get_rules(language)[kind] * _ATTEMPT_COUNT)
    variations = [pair for pair in pairs if pair and stripped_text in pair[0]]
    return rng.sample(variations, len(variations))
