"""Compare the score change from removing the top-ranked words and random words.

The top word alone wins almost by construction, so a fifth of the words are also removed together.
"""

import argparse
from random import Random

import numpy as np

from ssm_core import Matcher
from ssm_core.arrays import FloatArray
from ssm_core.data.corpora import list_installed_splits, read_split
from ssm_core.matcher.explanation import Explanation
from ssm_core.matcher.registry import DEFAULT_MODELS
from ssm_core.storage.catalogue import list_checkpoints

_FRACTION = 0.2  # of a pair's words
_CONDITIONS = "one word", f"{_FRACTION:.0%} of words"
WordPosition = tuple[int, int]  # the index of a sentence, and of a word in it


def _remove_words(explanation: Explanation, removed: list[WordPosition]) -> list[str]:
    return [
        explanation.join_segments(
            word for index, word in enumerate(words) if (side, index) not in removed
        )
        for side, words in enumerate(explanation.words)
    ]


def measure_score_changes(matcher: Matcher, first: str, second: str, rng: Random) -> FloatArray:
    """Return the score change against the prediction, as [`_CONDITIONS`, top or random words].

    Words are ranked by their support for the prediction. A rejected pair gives NaN.
    """
    explanation = matcher.explain(first, second)
    sign = 1 if explanation.match else -1
    support = {
        (side, index): sign * value
        for side, values in enumerate(explanation.word_importance)
        for index, value in enumerate(values)
    }
    ranking = sorted(support, key=support.__getitem__, reverse=True)
    pairs = [
        _remove_words(explanation, removed)
        for count in (1, max(2, round(_FRACTION * len(ranking))))
        for removed in (ranking[:count], rng.sample(ranking, count))
    ]
    scores = matcher.judge(*zip(*pairs, strict=True)).scores
    return (sign * (explanation.score - scores)).reshape(2, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000, help="dev pairs for each model")
    size = parser.parse_args().pairs
    for name, _, config in list_checkpoints()[0]:
        if name not in DEFAULT_MODELS[config.language]:
            continue
        if "dev" not in list_installed_splits(config.corpus):
            print(f"{name}: skipped, as {config.corpus} is not installed")
            continue
        matcher, rng = Matcher.load(name), Random(1)
        dev = read_split(config.corpus, "dev").sample(frac=1, random_state=1).head(size)
        dev = dev[matcher.judge(dev["sentence1"], dev["sentence2"]).notes == ""]
        rows = zip(dev["sentence1"], dev["sentence2"], strict=True)
        changes = np.array([measure_score_changes(matcher, a, b, rng) for a, b in rows])
        for condition, values in zip(_CONDITIONS, changes.swapaxes(0, 1), strict=True):
            scored = values[~np.isnan(values).any(axis=1)]
            print(f"{name}, {config.corpus} dev pairs without {condition}: {len(scored):,}")
            for title, each in ("against the prediction", scored), ("absolute", abs(scored)):
                top, control = each.mean(axis=0)
                print(f"  {title}: top {top:.3f}, random {control:.3f}, ratio {top / control:.2f}")


if __name__ == "__main__":
    main()
