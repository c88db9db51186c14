"""Rules for short messages and for regional spellings of Chinese."""

import re
from functools import cache
from random import Random

from ssm_core.text.rules.edits import Pair
from ssm_core.text.rules.rule import read_lexicon


def sample_replies(language: str, same: bool, rng: Random) -> Pair:
    """Return two wordings of one short reply, or replies of two different topics."""
    rows = read_lexicon(f"{language}-replies")
    topic, *wordings = rng.choice(rows)
    if same:
        return rng.choice(wordings), rng.choice(wordings)
    other_wordings = rng.choice([row[1:] for row in rows if row[0] != topic])
    return rng.choice(wordings), rng.choice(other_wordings)


@cache
def _load_regional_forms(region: str) -> tuple[re.Pattern[str], dict[str, list[str]]]:
    forms = {row[1]: row[2:] for row in read_lexicon("zh-regional") if row[0] == region}
    return re.compile("|".join(sorted(forms, key=len, reverse=True))), forms


def use_regional_forms(region: str, text: str, rng: Random) -> str:
    """Replace most words of `text` that `region` writes differently."""
    pattern, forms = _load_regional_forms(region)
    return pattern.sub(
        lambda match: rng.choice(forms[match[0]]) if rng.random() < 0.8 else match[0], text
    )
