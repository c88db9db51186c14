"""Parameter-free match features of a pair: token equality and embedding similarity."""

import torch
from torch import Tensor
from torch.nn.functional import embedding, pad


def count_match_matrices(unit_count: int) -> int:
    return unit_count + 3  # equality per unit; bigram end, bigram start, cosine


def compute_match_matrices(
    ids: Tensor, vectors: Tensor, rows: Tensor, mask: Tensor
) -> tuple[Tensor, Tensor]:
    """Compare the [2, pairs, length] `rows` of [tokens, units] `ids` and unit-length `vectors`.

    Return [matrices, pairs, length, length], and [2, pairs, length, matrices + 1] features: each
    token's maximum per matrix, and whether it occurs more often in its sentence (100 vs 1000).
    """
    padding_ids = torch.arange(-2, 0, device=ids.device).view(2, 1, 1)  # equal to no other id
    ids = embedding(rows, ids).permute(3, 0, 1, 2).where(mask, padding_ids)
    equal = (ids[:, 0, :, :, None] == ids[:, 1, :, None]).float()
    bigrams = equal[:1, :, 1:, 1:] * equal[:1, :, :-1, :-1]
    first, second = (embedding(side, vectors) for side in rows.unbind())
    first_mask, second_mask = mask.float().unbind()
    cosine = (first @ second.mT).relu() * first_mask[:, :, None] * second_mask[:, None]
    ends, starts = pad(bigrams, (1, 0, 1, 0)), pad(bigrams, (0, 1, 0, 1))
    matrices = torch.cat([equal, ends, starts, cosine[None]])
    maxima = torch.stack([matrices.amax(3), matrices.amax(2)]).permute(0, 2, 3, 1)
    own_counts = (ids[0, ..., None] == ids[0, :, :, None]).float().sum(3)
    surplus = own_counts > torch.stack([equal[0].sum(2), equal[0].sum(1)])
    return matrices, torch.cat([maxima, surplus[..., None].float()], dim=3)
