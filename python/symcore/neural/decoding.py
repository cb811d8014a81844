"""Beam search, for all tables in one batch."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from symcore.neural.model import Transformer
from symcore.neural.tokens import Vocabulary


class Guess(NamedTuple):
    tokens: list[str]
    log_probability: float


@torch.no_grad()
def beam_search(model: Transformer, encoded: Tensor, width: int) -> list[list[Guess]]:
    """For each encoded table, up to `width` formulas, the likeliest first.

    A formula that has ended keeps its place in the beam, so all compete on total probability.
    """
    count, choices = len(encoded), len(model.vocabulary)
    tables = model.read(encoded)
    is_end = torch.arange(choices) == Vocabulary.END
    stay = torch.where(is_end, 0.0, -torch.inf)
    first_of_table = torch.arange(count)[:, None] * width

    ids = torch.full((count * width, 1), Vocabulary.END)
    scores = torch.where(torch.arange(width) == 0, 0.0, -torch.inf).expand(count, width)
    ended = torch.zeros(count * width, dtype=torch.bool)
    cache = None
    for length in range(model.sizes.longest + 1):
        following, cache = model.decode(ids[:, -1:], tables, cache)
        following = following[:, 0] + (stay if length == model.sizes.longest else 0)
        following = torch.where(ended[:, None], stay, following)
        scores, best = (scores.reshape(-1, 1) + following).view(count, -1).topk(width)

        parents = (first_of_table + best // choices).flatten()
        ids = torch.cat([ids[parents], (best % choices).view(-1, 1)], dim=1)
        cache = [(keys[parents], values[parents]) for keys, values in cache]
        ended = (ids[:, -1] == Vocabulary.END) | scores.flatten().isinf()
        if ended.all():
            break

    return [
        [
            Guess(model.vocabulary.decode(formula), score)
            for formula, score in zip(beam, beam_scores, strict=True)
            if score > -torch.inf
        ]
        for beam, beam_scores in zip(
            ids.view(count, width, -1).tolist(), scores.tolist(), strict=True
        )
    ]
