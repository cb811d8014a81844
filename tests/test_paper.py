from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from symcore import Settings, SymbolicRegressor, _core, evaluate
from symcore.neural.paper_model import pretrain_on_equations
from symcore.neural.training import Schedule
from symcore.neural.weights import read_weights
from symcore.options import METHODS
from symcore.paper.experiment import Result, Trial, list_trials, run_trial, split_equations
from symcore.paper.tables import write_results


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    path = tmp_path_factory.mktemp("paper") / "model.safetensors"
    training, validation, _ = split_equations()
    pretrain_on_equations(training, validation, path, print, Schedule(2, 4, 0.002), rows=70)
    return path


def test_the_hundred_equations_are_split_and_each_can_be_learned():
    training, validation, test = split_equations()
    assert (len(training), len(validation), len(test)) == (80, 10, 10)
    for law in [*training, *validation, *test.values()]:
        assert _core.spell(law.formula, plain=True)
        assert np.isfinite(evaluate([law.formula], law.draw(100, np.random.default_rng(0)))).all()


def test_the_model_has_about_a_million_parameters(weights):
    assert 8e5 < sum(each.numel() for each in read_weights(weights).model.parameters()) < 1.2e6


def test_the_plain_engine_evolves_and_fits_no_numbers(X):
    settings = Settings(plain=True, population=100)
    model = SymbolicRegressor("gp", max_evals=3000, random_state=0, settings=settings)
    law = X[:, 0] * X[:, 1] / X[:, 2]
    scores = [model.set_params(random_state=seed).fit(X, law).score(X, law) for seed in range(20)]
    assert sum(score > 1 - 1e-12 for score in scores) >= 5
    assert not model.fit(X, 2.345 * X[:, 0]).equations_.equation.str.contains(r"\.").any()


@pytest.mark.parametrize("method", METHODS)
def test_each_method_spends_the_same_budget(monkeypatch, weights, method):
    monkeypatch.setattr("symcore.paper.experiment.ROWS", 100)
    epochs, run_epoch = [], _core.PlainSearch.run_epoch
    monkeypatch.setattr(
        _core.PlainSearch, "run_epoch", lambda *given: epochs.append(run_epoch(*given))
    )
    result = run_trial(Trial("paper", method, "II.21.32", 0.1, 0), weights)
    assert len(epochs) == 16
    assert not result.recovered
    assert result.r2 < 0.999 < result.paper_measure + 0.02


def test_symcores_defaults_recover_a_test_equation(weights):
    assert run_trial(Trial("symcore", "gp", "II.4.23", 0.1, 0), weights).recovered


def test_the_tables_hold_means_and_intervals(tmp_path):
    results = [
        Result(**vars(trial), formula="x", r2=0.5, recovered=False, paper_measure=1)
        for trial in list_trials(2)
    ]
    results[0] = replace(results[0], r2=0.7, recovered=True)
    write_results(results, tmp_path)

    # Student's t for one degree of freedom is 12.706, and the standard error is 0.1.
    assert "I.6.2a | gp | 0.6000 ± 1.2706 | 50%" in (tmp_path / "clean.md").read_text("utf-8")
    assert "II.38.3" in (tmp_path / "noisy.svg").read_text("utf-8")
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 240
