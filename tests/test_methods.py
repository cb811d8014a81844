import subprocess
import sys

import numpy as np
import pytest
import torch

from symcore import Settings, SymbolicRegressor
from symcore.data.arrays import as_dataset
from symcore.neural.guide import Guide, _shipped_model
from symcore.options import METHODS, Options
from symcore.search.budget import Budget
from symcore.search.driver import Search
from symcore.search.task import Task

EARLY = Settings(seed_epoch=1, cycle_epochs=1, beam_width=32)


def spy_on(monkeypatch, owner, name):
    calls = []
    original = getattr(owner, name)

    def record(self, *arguments):
        calls.append(arguments)
        return original(self, *arguments)

    monkeypatch.setattr(owner, name, record)
    return calls


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_a_law_under_noise(method, X, noisy):
    model = SymbolicRegressor(method, max_evals=400_000, random_state=0, settings=EARLY)
    assert str(model.fit(X, noisy).expression()) == "x0*exp(-x1/x2)"


@pytest.mark.parametrize("method", METHODS)
def test_one_seed_gives_one_answer_on_any_number_of_threads(method, X, noisy):
    model = SymbolicRegressor(method, max_evals=150_000, random_state=3, settings=EARLY)
    alone = model.set_params(n_jobs=1).fit(X, noisy).equations_
    assert model.set_params(n_jobs=3).fit(X, noisy).equations_.equals(alone)


def test_seeds_fill_their_share_of_a_population_and_random_trees_the_rest(X, noisy):
    settings = Settings(population=10, seeded_share=0.3)
    search = Search(Task(as_dataset(X, noisy), Options(settings=settings)), Budget(), seed=0)
    seeds = [["c", f"x{column}^2"] for column in range(3)]
    search.seed(seeds)
    search.engine.run_epoch(1, 0, 1)  # which has no time to fit them

    founders = search.engine.founders(0)
    assert [tokens for tokens, is_seed in founders if is_seed] == seeds
    assert sum(not is_seed for _, is_seed in founders) == 7


def test_a_seed_of_the_right_shape_becomes_the_law_in_one_epoch(X):
    y = X[:, 0] * np.sinh(X[:, 1] / X[:, 2]) / (1 + X[:, 0] * X[:, 1] ** 2)
    shape = "mul mul c x0^1 sinh c x1^1 x2^-1 ^-1 add c c x0^1 x1^2"

    def is_solved(seed, guesses):
        options = Options(unary_operators=["sinh", "exp", "sin"])
        search = Search(Task(as_dataset(X, y), options), Budget(), seed)
        search.seed(guesses)
        search.run(epochs=1)
        return search.engine.is_exact

    assert all(is_solved(seed, [shape.split()]) for seed in range(10))
    assert sum(is_solved(seed, []) for seed in range(10)) < 5


def test_the_transformer_ignores_torchs_default_type(X, noisy):
    def fit():
        _shipped_model.cache_clear()
        model = SymbolicRegressor("dpo", max_evals=50_000, random_state=0, settings=EARLY)
        return model.fit(X, noisy).equations_

    usual = fit()
    torch.set_default_dtype(torch.float64)
    try:
        assert fit().equals(usual)
    finally:
        torch.set_default_dtype(torch.float32)


def test_pigp_seeds_the_engine_with_the_transformers_guesses(monkeypatch, X, noisy):
    seedings = spy_on(monkeypatch, Search, "seed")
    SymbolicRegressor("pigp", max_evals=100_000, random_state=0, settings=EARLY).fit(X, noisy)
    ((guesses, _),) = seedings
    assert len(guesses) >= EARLY.beam_width


def test_every_dpo_cycle_runs_on_noisy_data(monkeypatch, X, noisy):
    lessons = spy_on(monkeypatch, Guide, "prefer")
    SymbolicRegressor("dpo", random_state=0).fit(X, noisy)
    assert [beta for _, _, beta in lessons] == pytest.approx([0.01, 0.05, 0.25, 1.25])
    assert all((len(winners), len(losers)) == (4, 3) for winners, losers, _ in lessons)


@pytest.mark.parametrize("control", ["other data", "generator"])
def test_a_control_guesses_without_reading_the_target(X, control):
    def guesses(y, control):
        guide = Guide(as_dataset(X, y), Settings(control=control), np.random.default_rng(0))
        return guide.propose(8)

    assert guesses(X[:, 0], control) == guesses(np.sin(X[:, 1]), control)
    assert guesses(X[:, 0], None) != guesses(np.sin(X[:, 1]), None)


def test_a_table_wider_than_the_model_gets_seeds_on_its_own_columns():
    X = np.random.default_rng(0).uniform(1, 3, (200, 25))
    guide = Guide(as_dataset(X, X[:, 20] * X[:, 23]), Settings(), np.random.default_rng(0))
    assert {"x20^1", "x23^1"} <= set(guide.propose(4)[0])


def test_an_easy_law_never_loads_torch():
    program = (
        "import sys, symcore;"
        "symcore.SymbolicRegressor().fit([[x] for x in range(1, 30)], range(2, 60, 2));"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
