"""Teaches the transformer to name the formulas behind generated tables."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor

from symcore import _core
from symcore.neural.model import Sizes, Transformer
from symcore.neural.points import encode_tables
from symcore.neural.tokens import Vocabulary
from symcore.neural.weights import save_model

ROW_COUNTS = (24, 48, 48, 64, 64, 64, 96, 96, 128, 200)
"""Batches take these in turn. Short tables teach nearly as much as long ones, and cost less."""

VALIDATION_SEED = 2**63
VALIDATION_EXAMPLES = 512
VALIDATION_ROWS = 200
REPORT_INTERVAL = 500  # steps
WARM_UP_STEPS = 200
DECAY_SHARE = 0.5  # of the steps, over which the learning rate falls to zero


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    seed: int
    learning_rate: float = 2e-3


@dataclass(frozen=True)
class Report:
    step: int
    seconds: float
    validation_loss: float  # nats for a whole formula


def generate_batch(
    model: Transformer, seed: int, first: int, count: int, rows: int
) -> tuple[Tensor, Tensor]:
    """Points and formulas for examples `first` to `first + count` of the sequence `seed`."""
    variables = model.sizes.variables
    examples = [_core.generate_example(seed, first + k, rows, variables) for k in range(count)]
    points = encode_tables([(X, y) for X, y, _ in examples], variables)
    return points, model.vocabulary.encode([formula for _, _, formula in examples])


def pretrain(schedule: Schedule, path: Path, report: Callable[[Report], None]) -> Transformer:
    """Train a new model, on a GPU if there is one. It is saved to `path` at every report."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(schedule.seed)
    sizes = Sizes(longest=_core.LONGEST_SPELLING)
    model = Transformer(sizes, Vocabulary(_core.vocabulary(sizes.variables))).to(device)
    optimizers = _optimizers(model, schedule.learning_rate)
    validation = generate_batch(model, VALIDATION_SEED, 0, VALIDATION_EXAMPLES, VALIDATION_ROWS)

    def loss(points: Tensor, formulas: Tensor) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device)):
            encoded = model.encode(points.to(device))
            return -model.log_probability(encoded, formulas.to(device)).mean()

    start = time.monotonic()
    for step in range(1, schedule.steps + 1):
        rows = ROW_COUNTS[step % len(ROW_COUNTS)]
        first = step * schedule.batch_size
        batch = generate_batch(model, schedule.seed, first, schedule.batch_size, rows)
        torch.autograd.backward(loss(*batch))
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = schedule.learning_rate * _rate_factor(step, schedule.steps)
            optimizer.step()
            optimizer.zero_grad()

        if step % REPORT_INTERVAL == 0 or step == schedule.steps:
            with torch.no_grad():
                progress = Report(step, time.monotonic() - start, loss(*validation).item())
            save_model(model, path, asdict(schedule) | asdict(progress))
            report(progress)
    return model


def _optimizers(model: Transformer, rate: float) -> list[torch.optim.Optimizer]:
    """Muon (Jordan et al., 2024) for the hidden matrices, and AdamW for the rest."""
    hidden = {
        module.weight
        for module in model.modules()
        if isinstance(module, torch.nn.Linear) and module is not model.head
    }
    matrices = [weight for weight in model.parameters() if weight in hidden]
    others = [weight for weight in model.parameters() if weight not in hidden]
    return [
        torch.optim.Muon(matrices, rate, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def _rate_factor(step: int, steps: int) -> float:
    return min(step / WARM_UP_STEPS, 1.0, (steps + 1 - step) / (DECAY_SHARE * steps))


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())
