"""The intermediate values of a DFF or MGFSN forward pass, with branches optionally disabled."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ssm_core.arrays import FloatArray
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.explanation import Explanation
from ssm_core.matcher.protocol import PairScorer
from ssm_core.matcher.scorers.checkpoint import CheckpointScorer


class Trace(NamedTuple):
    """The values of n pairs. Per-sentence stages list all first sentences, then all second ones."""

    branches: tuple[str, ...]
    embeddings: dict[str, list[FloatArray]]  # by unit: [tokens, dimensions] for each sentence
    stages: dict[str, FloatArray]  # in order of execution: [2n or n, width], ending with `logit`

    @property
    def logits(self) -> FloatArray:
        return self.stages["logit"][:, 0]


def trace_pairs(
    scorer: PairScorer,
    first: Sequence[str],
    second: Sequence[str],
    disabled_branches: Collection[str] = (),
) -> Trace:
    """Run `scorer` on normalised pairs, with zeros from `disabled_branches`."""
    if not isinstance(scorer, CheckpointScorer) or not (branches := scorer.network_config.branches):
        raise InputError(Message("matcher_errors.no_branches", name=scorer.info.name))
    if unknown := sorted(set(disabled_branches).difference(branches)):
        raise InputError(
            Message("matcher_errors.unknown_branches", branches=branches, unknown=unknown)
        )
    batcher, indices = scorer.make_batcher([*first, *second]), np.arange(2 * len(first))
    for branch in disabled_branches:
        batcher.sentences[branch] = np.zeros_like(batcher.sentences[branch])
    stages = batcher.sentences | batcher.compare_sentences(indices.reshape(2, -1).T)
    return Trace(
        branches,
        {
            unit: [batcher.get_embeddings(unit, i) for i in indices.tolist()]
            for unit in batcher.rows
        },
        {name: each.reshape(-1, each.shape[-1]).astype(float) for name, each in stages.items()},
    )


def trace_explanation(explanation: Explanation, disabled_branches: Collection[str] = ()) -> Trace:
    first, second = explanation.sentences
    return trace_pairs(explanation.scorer, [first], [second], disabled_branches)
