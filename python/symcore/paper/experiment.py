"""Runs the three methods on the paper's ten test equations."""

from __future__ import annotations

import itertools
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from symcore import _core
from symcore.data.arrays import as_dataset
from symcore.data.laws import Law, read_laws
from symcore.expression import evaluate
from symcore.options import METHODS, Options
from symcore.run import find_model
from symcore.settings import Settings

EQUATIONS = Path(__file__).with_name("feynman.csv")
TESTED = (
    *("I.6.2a", "I.12.5", "I.18.14", "I.39.1", "I.43.16"),
    *("I.43.31", "II.4.23", "II.21.32", "II.35.21", "II.38.3"),
)
VALIDATED = 10
NOISES = (0.0, 0.1)
PRESETS = ("paper", "symcore")

ROWS = 20_000
POPULATION = 100
GENERATIONS = 15
RECOVERED_R2 = 0.999


class Split(NamedTuple):
    training: list[Law]
    validation: list[Law]
    test: dict[str, Law]


def split_equations() -> Split:
    laws = read_laws(EQUATIONS)
    others = [law for name, law in laws.items() if name not in TESTED]
    shuffled = [others[k] for k in np.random.default_rng(0).permutation(len(others))]
    return Split(shuffled[VALIDATED:], shuffled[:VALIDATED], {name: laws[name] for name in TESTED})


def paper_settings(weights: Path) -> Settings:
    """The authors', but for m1 and m2, which their text leaves open."""
    return Settings(
        plain=True,
        weights=str(weights),
        seed_epoch=0,
        chunks=25,
        chunk_rows=1000,
        beam_width=3,
        population=POPULATION,
        seeded_share=0.75,
        cycle_epochs=3,
        dpo_steps=10,
    )


@dataclass(frozen=True)
class Trial:
    preset: str
    method: str
    equation: str
    noise: float
    seed: int


@dataclass(frozen=True)
class Result(Trial):
    formula: str
    r2: float  # on clean rows that the search never saw
    recovered: bool  # the law's normal form, with coefficients that make R² at least RECOVERED_R2
    paper_measure: float  # 1 - mean squared error / total sum of squares, on the rows that it saw


def run_trial(trial: Trial, weights: Path) -> Result:
    """The data depend on the equation and the seed alone, so that all methods get the same."""
    law = split_equations().test[trial.equation]
    random = np.random.default_rng([trial.seed, TESTED.index(trial.equation)])
    X, unseen = law.draw(ROWS, random), law.draw(ROWS, random)
    (y,) = evaluate([law.formula], X)
    y += trial.noise * y.std() * random.standard_normal(ROWS)

    is_paper = trial.preset == "paper"
    options = Options(
        trial.method,
        max_evals=POPULATION * (1 + GENERATIONS) if is_paper else None,
        n_jobs=1,
        random_state=trial.seed,
        settings=paper_settings(weights) if is_paper else Settings(),
    )
    (front,) = find_model([as_dataset(X, y, names=law.formula.variables)], options).fronts
    chosen = front.equations[front.choose()]

    truth, predicted = evaluate([law.formula, chosen.expression], unseen)
    with np.errstate(all="ignore"):
        r2 = float(np.nan_to_num(1 - np.mean((predicted - truth) ** 2) / truth.var(), nan=-np.inf))
    has_shape = _core.shape_key(chosen.expression) == _core.shape_key(law.formula)
    return Result(
        **vars(trial),
        formula=chosen.expression.format(6),
        r2=r2,
        recovered=has_shape and r2 >= RECOVERED_R2,
        paper_measure=1 - (1 - chosen.r2) / ROWS,
    )


def list_trials(seeds: int) -> list[Trial]:
    each = itertools.product(PRESETS, METHODS, TESTED, NOISES, range(seeds))
    return [Trial(*fields) for fields in each]


def run_trials(trials: list[Trial], weights: Path, processes: int) -> Iterator[Result]:
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(run_trial, trials, itertools.repeat(weights))
