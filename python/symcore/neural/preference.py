"""Direct Preference Optimization (Rafailov et al., 2023)."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional


def dpo_loss(policy: Tensor, reference: Tensor, preferred: int, beta: float) -> Tensor:
    """The mean, over all pairs, of -log sigmoid(beta * (gain of the winner - gain of the loser)).

    `policy` and `reference` are log-probabilities of the same formulas along their last axis, and
    a gain is their difference. Each of the first `preferred` formulas beats each of the others.
    """
    gains = policy - reference
    margins = gains[..., :preferred, None] - gains[..., None, preferred:]
    return -functional.logsigmoid(beta * margins).mean()


@torch.no_grad()
def sign_step(parameters: list[Tensor], gradients: tuple[Tensor, ...], rate: float) -> None:
    """Move each weight by `rate` against its gradient, as the first steps of Adam do.

    torch's own optimizers import its compiler, which takes longer than most searches.
    """
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.sub_(gradient.sign(), alpha=rate)
