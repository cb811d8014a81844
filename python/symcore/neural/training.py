"""Teaches a transformer to name the formulas behind tables: on one process, or under torchrun."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, distributed, nn

from symcore import _core
from symcore.neural.decoding import beam_search
from symcore.neural.model import Sizes, Transformer
from symcore.neural.vocabulary import Tokens, Vocabulary

WARM_UP_STEPS = 100
DECAY_SHARE = 0.5  # of the steps, over which the learning rate falls to zero
LARGEST_GRADIENT = 1.0
TOP_GUESSES = 8


class Examples(NamedTuple):
    tables: Tensor
    formulas: list[Tokens]


Source = Callable[[int, int], Examples]
"""Gives so many examples of an endless sequence, from the first that is named."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int  # over all processes
    learning_rate: float

    def rate(self, step: int) -> float:
        warm_up = step / min(WARM_UP_STEPS, self.steps)
        decay = (self.steps + 1 - step) / (DECAY_SHARE * self.steps)
        return self.learning_rate * min(warm_up, 1.0, decay)


@dataclass(frozen=True)
class Validation:
    loss: float  # nats for a whole formula
    hit_rate: float  # the share of true formulas among the top guesses


class Place(NamedTuple):
    """Of this process, among those that train together."""

    device: torch.device
    rank: int = 0
    processes: int = 1


@contextmanager
def joined() -> Iterator[Place]:
    """Takes a GPU if there is one, and joins the other processes if torchrun started this one."""
    has_gpu = torch.cuda.is_available()
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if has_gpu else "cpu")
    if "WORLD_SIZE" not in os.environ:
        yield Place(device)
        return
    if has_gpu:
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if has_gpu else "gloo")
    try:
        yield Place(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def new_model(sizes: Sizes, seed: int, plain: bool = False) -> Transformer:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return Transformer(sizes, Vocabulary(_core.vocabulary(_core.PORTRAIT_COLUMNS, plain)))


class Trainer:
    def __init__(self, model: Transformer, schedule: Schedule, place: Place) -> None:
        if schedule.batch_size % place.processes:
            raise ValueError(f"the batch size must be a multiple of {place.processes} processes")
        self.model = model.to(place.device).requires_grad_(True)
        self.schedule = schedule
        self.place = place
        self.step = 0
        self.optimizers = _optimizers(model)

    def train(self, source: Source) -> Iterator[None]:
        """Yields after each step. The next batch is made meanwhile, on another thread."""
        share = self.schedule.batch_size // self.place.processes
        firsts = itertools.count(
            self.step * self.schedule.batch_size + self.place.rank * share, self.schedule.batch_size
        )
        shared: nn.Module = self.model
        if self.place.processes > 1:
            shared = nn.parallel.DistributedDataParallel(self.model)
        with ThreadPoolExecutor(1) as maker:
            coming = maker.submit(source, next(firsts), share)
            while self.step < self.schedule.steps:
                examples, coming = coming.result(), maker.submit(source, next(firsts), share)
                torch.autograd.backward(self._loss(shared, examples))
                self._update()
                yield

    @torch.no_grad()
    def validate(self, examples: Examples) -> Validation:
        encoded = self.model.encode(examples.tables.to(self.place.device))
        beams = beam_search(self.model, encoded, TOP_GUESSES)
        hits = sum(
            any(guess.tokens == formula for guess in beam)
            for formula, beam in zip(examples.formulas, beams, strict=True)
        )
        return Validation(self.measure_loss(examples), hits / len(beams))

    @torch.no_grad()
    def measure_loss(self, examples: Examples) -> float:
        return self._loss(self.model, examples).item()

    def agree(self, wish: bool) -> bool:
        """The first process's wish, on every process."""
        vote = torch.tensor(int(wish), device=self.place.device)
        if self.place.processes > 1:
            distributed.broadcast(vote, 0)
        return bool(vote)

    def _loss(self, model: nn.Module, examples: Examples) -> Tensor:
        device = self.place.device
        formulas = self.model.vocabulary.encode(examples.formulas)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device)):
            loss: Tensor = model(examples.tables.to(device), formulas.to(device))
        return loss

    def _update(self) -> None:
        self.step += 1
        nn.utils.clip_grad_norm_(self.model.parameters(), LARGEST_GRADIENT, error_if_nonfinite=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self.schedule.rate(self.step)
            optimizer.step()
            optimizer.zero_grad()


def _optimizers(model: Transformer) -> list[torch.optim.Optimizer]:
    """Muon (Jordan et al., 2024) for the hidden matrices, and AdamW for the rest."""
    hidden = {
        module.weight
        for module in model.modules()
        if isinstance(module, nn.Linear) and module is not model.decoder.head
    }
    matrices = [weight for weight in model.parameters() if weight in hidden]
    others = [weight for weight in model.parameters() if weight not in hidden]
    return [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
    ]


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())
