import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from symcore import Expression, SymbolicRegressor, _core
from symcore.cli.app import app
from symcore.data.laws import Law, Range, read_laws
from symcore.neural.model import Sizes
from symcore.neural.pretraining import Job, pretrain
from symcore.neural.training import Schedule
from symcore.neural.weights import read_weights

SIZES = Sizes(width=16, hidden=40, encoder_layers=1, decoder_layers=1)


@pytest.fixture(autouse=True)
def little_validation(monkeypatch):
    monkeypatch.setattr("symcore.neural.pretraining.VALIDATION_EXAMPLES", 16)


def law(text, names="a b c"):
    return Law(Expression.parse(text, names.split()), [Range(1, 5, False)] * len(names.split()))


def weights_in(path):
    return read_weights(path).model.state_dict()


def test_examples_are_valid_varied_and_the_same_on_any_number_of_threads():
    generator = _core.Generator([], [])
    portraits, formulas = generator.batch(seed=0, first=0, count=300, threads=2)
    tables = [generator.table(0, index) for index in range(300)]
    for (X, y, tokens), formula, portrait in zip(tables, formulas, portraits, strict=True):
        assert np.isfinite(y).all()
        assert _core.repair(tokens, X.shape[1]) == tokens == formula
        assert np.isfinite(portrait[:, 0]).sum() == X.shape[1]
    assert {X.shape[1] for X, _, _ in tables} == set(range(1, 11))
    assert 20 <= min(len(y) for _, y, _ in tables) < 30
    assert 900 < max(len(y) for _, y, _ in tables) <= 1000
    assert len(set(map(tuple, formulas))) > 280


@pytest.mark.parametrize(
    ("text", "excluded"),
    [
        ("a*b/(b + 2*c)", True),
        ("3.5*c/(1 + a/b)", True),
        ("b/(1 - c/a)", True),
        ("a*b**2/(b**2 + c)", False),
        ("a*b/(b + c)**2", False),
        ("a*a/(b + c)", False),
        ("a*b*c", False),
    ],
)
def test_a_law_is_excluded_in_any_order_of_its_variables(text, excluded):
    generator = _core.Generator([], [law("a*b/(b + c)"), law("a*b*c")])
    assert generator.excludes(law(text).formula) == excluded


def test_an_excluded_law_is_never_generated():
    def count(excluded):
        _, formulas = _core.Generator([], excluded).batch(seed=0, first=0, count=1500, threads=2)
        return sum(" ".join(tokens) == "mul exp -c x0^1 c" for tokens in formulas), sum(
            " ".join(tokens) == "mul cos c x0^1 c" for tokens in formulas
        )

    assert sum(count([])) > 0
    assert sum(count([law("exp(-a)", "a"), law("cos(a)", "a")])) == 0


def test_training_lowers_the_validation_loss(tmp_path):
    reports = []
    for rate in (0.01, 0):
        pretrain(Job(tmp_path / str(rate), Schedule(10, 16, rate), sizes=SIZES), reports.append)
    assert reports[0].validation.loss < reports[1].validation.loss - 5


def test_a_run_that_is_killed_resumes_to_the_same_weights(tmp_path):
    whole = Job(tmp_path / "whole", Schedule(4, 8, 0.01), sizes=SIZES)
    assert pretrain(whole, print)

    def die_at_step_2(report):
        if report.step == 2:
            raise KeyboardInterrupt

    broken = replace(whole, output=tmp_path / "broken", seconds_between_saves=0)
    with pytest.raises(KeyboardInterrupt):
        pretrain(broken, die_at_step_2)
    with pytest.raises(ValueError, match="differs in its seed"):
        pretrain(replace(broken, seed=1), print)
    assert not pretrain(replace(broken, seconds=0), print)
    assert pretrain(broken, print)
    torch.testing.assert_close(weights_in(broken.output), weights_in(whole.output))
    with pytest.raises(ValueError, match="finished model"):
        pretrain(broken, print)


def test_two_processes_learn_what_one_does(tmp_path):
    options = ["--steps=3", "--batch-size=16", "--width=16", "--layers=1", "--learning-rate=0.01"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    command = [*torchrun, "--local-addr=127.0.0.1", "-m", "symcore", "train", tmp_path / "two"]
    subprocess.run([*command, *options], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    for name, size, rate in [("one", 16, 0.01), ("half", 8, 0.01)]:
        pretrain(Job(tmp_path / name, Schedule(3, size, rate), sizes=SIZES), print)

    two, one, half = (
        torch.cat([weight.flatten() for weight in weights_in(tmp_path / name).values()])
        for name in ("two", "one", "half")
    )
    assert (two - one).norm() < 0.3 * (half - one).norm()


def test_a_model_tuned_on_the_users_laws_prefers_them_and_can_search(tmp_path, X, noisy):
    laws, output = tmp_path / "laws.csv", tmp_path / "tuned.safetensors"
    laws.write_text("formula,variables,low,high\na*erf(b/c)**3,a b c,1 1 1,3 3 3\n")
    command = ["train", output, "--start=shipped", "--laws", laws, "--steps=6", "--batch-size=16"]
    assert CliRunner().invoke(app, [*map(str, command), "--learning-rate=0.001"]).exit_code == 0

    portraits, formulas = _core.Generator(list(read_laws(laws).values()), []).batch(1, 0, 20, 1)
    taught = [k for k, tokens in enumerate(formulas) if "erf" in tokens]
    tuned, shipped = (
        model(torch.tensor(portraits[taught]), model.vocabulary.encode(formulas)[taught])
        for model in (read_weights(output).model, read_weights().model)
    )
    assert tuned < shipped - 2
    settings = {"weights": output, "seed_epoch": 1}
    model = SymbolicRegressor(max_evals=100_000, random_state=0, settings=settings)
    assert model.fit(X, noisy).score(X, noisy) > 0.9


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("formula\nx\n", "line 2 .* 'variables'"),
        ("formula,variables\nx*z,x y\n", "unknown variable 'z'"),
        ("formula,variables,low,high\nx*y,x y,1,2 3\n", "one entry for each variable"),
        ("formula,variables,low,high,sampling\nx,x,-1,2,log\n", "cannot draw log values"),
    ],
)
def test_a_bad_table_of_laws_is_explained(tmp_path, content, cause):
    (tmp_path / "laws.csv").write_text(content)
    with pytest.raises(ValueError, match=cause):
        read_laws(tmp_path / "laws.csv")


def test_a_law_that_cannot_be_taught_is_refused():
    with pytest.raises(ValueError, match="law 2 cannot be taught"):
        _core.Generator([law("a*sin(b)"), law("sqrt(a - 9)")], [])


def test_a_file_that_holds_no_weights_is_refused():
    with pytest.raises(ValueError, match="does not hold weights"):
        read_weights(Path(__file__))
