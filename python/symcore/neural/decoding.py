"""Beam search and sampling, for all tables in one batch."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from symcore.neural.model import Encoded, Transformer
from symcore.neural.vocabulary import Tokens, Vocabulary


class Guess(NamedTuple):
    tokens: Tokens
    log_probability: float


@torch.no_grad()
def beam_search(
    model: Transformer,
    encoded: Encoded,
    width: int,
    random: np.random.Generator | None = None,
    banned: Container[str] = (),
    is_late: Callable[[], bool] = lambda: False,
) -> list[list[Guess]]:
    """For each table, up to `width` distinct formulas: the likeliest, in order.

    With `random` they are a sample without replacement instead (Kool, van Hoof and Welling, 2019).
    A formula that has ended keeps its place in the beam, so all compete on total probability.
    Once `is_late()`, those that have ended are all that is returned.
    """
    vocabulary, device = model.vocabulary, encoded.vectors.device
    count, choices = len(encoded.vectors), len(vocabulary)
    memory = model.decoder.remember(encoded)
    is_banned = torch.tensor([False, *(name in banned for name in vocabulary.names)], device=device)

    ids = torch.full((count, 1), Vocabulary.END, device=device)
    scores = torch.zeros(count, 1, dtype=torch.float32, device=device)
    keys = scores  # what the beam is ranked by
    ended_keys = keys[:, :0]
    ended: list[list[tuple[float, Guess]]] = [[] for _ in range(count)]
    cache = None
    while scores.numel() and not is_late():
        following, cache = model.decoder(ids[:, -1:], memory, cache)
        following = following[:, 0].masked_fill(is_banned, -torch.inf)
        if not vocabulary.is_plain:
            following = _settle(following, cache.syntax.owed[:, 0] == 0)
        totals = scores.view(-1, 1) + following
        ranks = totals if random is None else _perturbed(totals, keys.view(-1, 1), random)
        rivals = torch.cat([ranks.view(count, -1), ended_keys], dim=1)
        keys, best = rivals.topk(min(width, rivals.shape[1]))

        is_new = (best < scores.shape[1] * choices) & keys.isfinite()
        best = best.where(is_new, 0)
        parents = torch.arange(count, device=device)[:, None] * scores.shape[1] + best // choices
        tokens = best % choices
        scores = totals[parents, tokens]
        ends, goes_on = is_new & (tokens == Vocabulary.END), is_new & (tokens != Vocabulary.END)
        for table, key, formula, score in zip(
            ends.nonzero()[:, 0].tolist(),
            keys[ends].tolist(),
            ids[parents[ends]].tolist(),
            scores[ends].tolist(),
            strict=True,
        ):
            ended[table].append((key, Guess(vocabulary.decode(formula), score)))
        ended_keys = keys.masked_fill(goes_on, -torch.inf)

        # Only the formulas that go on are decoded further.
        kept = (~goes_on).argsort(dim=1, stable=True)[:, : int(goes_on.sum(dim=1).max())]
        scores = scores.masked_fill(~goes_on, -torch.inf).gather(1, kept)
        keys, parents = keys.gather(1, kept), parents.gather(1, kept).flatten()
        ids = torch.cat([ids[parents], tokens.gather(1, kept).view(-1, 1)], dim=1)
        cache = cache.take(parents)
    return [[guess for _, guess in sorted(each, reverse=True)[:width]] for each in ended]


def _settle(following: Tensor, in_last_monomial: Tensor) -> Tensor:
    """The engine fits a formula's outer exponents, so they get one guess each, at no cost."""
    rows = in_last_monomial.nonzero()[:, 0]
    best = following[rows].argmax(dim=1)
    following[rows] = -torch.inf
    following[rows, best] = 0
    return following


def _perturbed(totals: Tensor, bounds: Tensor, random: np.random.Generator) -> Tensor:
    """Adds Gumbel noise, such that the largest in each row equals its bound."""
    waits = torch.from_numpy(random.standard_exponential(totals.shape, np.float32))
    noisy = totals - waits.to(totals.device).clamp(min=1e-30).log()
    excess = torch.log(-torch.expm1(noisy - noisy.amax(dim=1, keepdim=True))) - noisy
    return (-torch.logaddexp(-bounds, excess)).where(totals.isfinite(), -torch.inf)
