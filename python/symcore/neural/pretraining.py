"""`symcore train`: a run on generated examples, which saves itself and resumes."""

from __future__ import annotations

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor

from symcore import _core
from symcore.data.laws import Law
from symcore.expression import count_threads
from symcore.neural.model import Sizes
from symcore.neural.training import Examples, Schedule, Trainer, Validation, joined, new_model
from symcore.neural.weights import Saved, read_weights, write_weights

VALIDATION_SEED = 2**63
VALIDATION_EXAMPLES = 512


@dataclass(frozen=True)
class Job:
    output: Path
    schedule: Schedule
    seed: int = 0
    sizes: Sizes = Sizes()  # noqa: RUF009
    start: Path | None = None  # weights to fine-tune, whose sizes then hold
    taught: Sequence[Law] = ()
    excluded: Sequence[Law] = ()
    seconds: float = math.inf  # after which it pauses
    seconds_between_saves: float = 120

    def identity(self) -> dict[str, object]:
        """What a resumed run must share with the first. Its length may change."""
        laws = repr([list(self.taught), list(self.excluded)]).encode()
        return {
            "seed": self.seed,
            "batch_size": self.schedule.batch_size,
            "learning_rate": self.schedule.learning_rate,
            "laws": hashlib.sha256(laws).hexdigest(),
        }


@dataclass(frozen=True)
class Report:
    step: int
    seconds: float
    validation: Validation


def pretrain(job: Job, report: Callable[[Report], None]) -> bool:
    """Returns whether the run is finished. If not, the same job takes it up where it was saved."""
    generator = _core.Generator(job.taught, job.excluded)

    def generate(first: int, count: int, seed: int = job.seed) -> Examples:
        portraits, formulas = generator.batch(seed, first, count, count_threads(-1))
        return Examples(torch.from_numpy(portraits), formulas)

    start = last_save = time.monotonic()
    validation = generate(0, VALIDATION_EXAMPLES, VALIDATION_SEED)
    with joined() as place:
        saved = _resume(job) if job.output.exists() else _begin(job)
        trainer = Trainer(saved.model, job.schedule, place)
        trainer.step = int(saved.training["step"])
        _restore(trainer, saved.state)
        for _ in trainer.train(generate):
            now = time.monotonic()
            finished = trainer.step == job.schedule.steps
            stops = trainer.agree(finished or now - start >= job.seconds)
            if place.rank == 0 and (stops or now - last_save >= job.seconds_between_saves):
                seconds = saved.training["seconds"] + now - start
                progress = Report(trainer.step, seconds, trainer.validate(validation))
                state = {} if finished else _state(trainer)
                training = job.identity() | asdict(progress)
                write_weights(Saved(trainer.model, training, state), job.output)
                report(progress)
                last_save = now
            if stops:
                break
    return trainer.step == job.schedule.steps


def _begin(job: Job) -> Saved:
    model = new_model(job.sizes, job.seed) if job.start is None else read_weights(job.start).model
    if model.sizes.reads_points:
        raise ValueError(f"{job.start} is the paper's model, which cannot read generated examples")
    return Saved(model, {"step": 0, "seconds": 0.0}, {})


def _resume(job: Job) -> Saved:
    saved = read_weights(job.output)
    if not saved.state:
        raise ValueError(f"{job.output} holds a finished model; choose another name")
    for name, value in job.identity().items():
        if saved.training[name] != value:
            raise ValueError(
                f"{job.output} holds an unfinished run"
                f" that differs in its {name.replace('_', ' ')};"
                " repeat its command, or choose another name"
            )
    if saved.training["step"] >= job.schedule.steps:
        raise ValueError(f"{job.output} is at step {saved.training['step']}; ask for more steps")
    return saved


def _state(trainer: Trainer) -> dict[str, Tensor]:
    return {
        f"{number}/{parameter}/{name}": tensor
        for number, optimizer in enumerate(trainer.optimizers)
        for parameter, tensors in optimizer.state_dict()["state"].items()
        for name, tensor in tensors.items()
    }


def _restore(trainer: Trainer, state: dict[str, Tensor]) -> None:
    wholes = [optimizer.state_dict() for optimizer in trainer.optimizers]
    for key, tensor in state.items():
        number, parameter, name = key.split("/")
        wholes[int(number)]["state"].setdefault(int(parameter), {})[name] = tensor
    for optimizer, whole in zip(trainer.optimizers, wholes, strict=True):
        optimizer.load_state_dict(whole)
