"""A run can be stopped, killed and resumed, and leaves the process as it found it."""

import errno
import json
import multiprocessing
import pickle
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import torch
from conftest import gaussian, quick

from symcore import Settings, SymbolicRegressor, _core
from symcore.search.driver import Search

WAYS = [{}, {"loss": "huber"}, {"template": "A*x0*exp(f(x1)/x2)"}, {"groups": np.arange(200) % 2}]


def split(way):
    """The options of the estimator, and those of fit."""
    arguments = {key: way[key] for key in way.keys() & {"groups"}}
    return {key: way[key] for key in way.keys() - {"groups"}}, arguments


def fail_at_epoch(monkeypatch, count, error):
    epochs, run_epoch = iter(range(10**9)), _core.Search.run_epoch

    def failing(*given):
        if next(epochs) == count:
            raise error
        run_epoch(*given)

    monkeypatch.setattr(_core.Search, "run_epoch", failing)


def start_command(tmp_path, X, y, *options):
    np.save(tmp_path / "data.npy", np.column_stack([X, y]))
    command = [sys.executable, "-m", "symcore.run", "data.npy", "--json", "--method", "gp"]
    return subprocess.Popen(
        [*command, "--checkpoint", "run.json", *options], cwd=tmp_path, stdout=subprocess.PIPE
    )


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.parametrize("way", WAYS)
def test_ctrl_c_leaves_a_model_in_every_way_of_fitting(monkeypatch, way, X, noisy):
    options, arguments = split(way)
    model = quick(max_evals=10**9, **options)
    fail_at_epoch(monkeypatch, 12, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, noisy, **arguments)
    assert model.score(X, noisy, **arguments) > 0.9


def test_ctrl_c_after_the_search_keeps_what_it_found(monkeypatch, X):
    finish = Search.finish

    def interrupt_once(*_):
        monkeypatch.setattr(Search, "finish", finish)
        raise KeyboardInterrupt

    monkeypatch.setattr(Search, "finish", interrupt_once)
    model = quick()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, X[:, 0] / np.sqrt(1 + X[:, 1] / X[:, 2]))
    assert model.get_best().r2 == pytest.approx(1, abs=1e-12)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_after_ctrl_c_the_command_prints_and_saves(tmp_path, X, noisy):
    with start_command(tmp_path, X, noisy, "--time-limit", "600", "--save", "law.json") as process:
        wait_for(tmp_path / "run.json", process)
        process.send_signal(signal.SIGINT)
        printed = json.loads(process.communicate()[0])
    assert process.returncode == 130
    assert str(SymbolicRegressor.load(tmp_path / "law.json").expression()) == printed["formula"]


def test_a_killed_command_resumes_no_worse(tmp_path, X, noisy):
    with start_command(tmp_path, X, noisy, "--time-limit", "600") as process:
        wait_for(tmp_path / "run.json", process)
        process.kill()
    kept = SymbolicRegressor.load(tmp_path / "run.json").get_best().description_length
    with start_command(tmp_path, X, noisy, "--max-evals", "1") as process:
        assert json.loads(process.communicate()[0])["description_length"] <= kept


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_fitting_resumes_with_the_budget_left(monkeypatch, tmp_path, way, X, noisy):
    options, arguments = split(way)
    path = tmp_path / "run.json"
    model = quick(max_evals=200_000, checkpoint=path, **options)
    with monkeypatch.context() as patch:
        patch.setattr("symcore.search.checkpoint.Checkpoint.is_due", True)
        fail_at_epoch(patch, 10, MemoryError)
        with pytest.raises(MemoryError):
            model.fit(X, noisy, **arguments)

    def spent():
        return json.loads(path.read_text())["fronts"][0]["lineage"]["evaluations"]

    before = spent()
    assert model.fit(X, noisy, **arguments).score(X, noisy, **arguments) > 0.97
    assert 0 < before < spent() < 230_000


def test_a_checkpoint_does_not_change_the_answer(tmp_path, X, noisy):
    y = np.column_stack([noisy, X[:, 0] + gaussian(0.1)])
    kept = quick(checkpoint=tmp_path / "run.json").fit(X, y)
    assert kept.expression() == quick().fit(X, y).expression()
    assert kept.expression() == SymbolicRegressor.load(tmp_path / "run.json").expression()


def test_a_file_that_is_not_this_runs_checkpoint_is_left_alone(tmp_path, X, noisy):
    path = tmp_path / "run.json"
    quick(checkpoint=path).fit(X, noisy)
    for content, cause in [(path.read_bytes(), "with other data"), (b"notes", "will not replace")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            quick(checkpoint=path).fit(X, noisy + 1)
        assert path.read_bytes() == content


def test_a_checkpoint_refuses_other_rules_but_follows_a_warm_start(tmp_path, X, noisy):
    model = quick(checkpoint=tmp_path / "run.json", warm_start=True).fit(X, noisy)
    with pytest.raises(ValueError, match="with other maxsize"):
        quick(checkpoint=model.checkpoint, maxsize=3).fit(X, noisy)
    assert str(model.fit(X, X[:, 0] / X[:, 1]).expression()) == "x0/x1"


def test_a_second_ctrl_c_does_not_lose_the_results(X, noisy, monkeypatch):
    def finish(*given, original=Search.finish, **named):
        signal.raise_signal(signal.SIGINT)
        return original(*given, **named)

    monkeypatch.setattr(Search, "finish", finish)
    model = quick()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, noisy)
    assert model.score(X, noisy) > 0.97
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_bad_target_is_refused_before_any_search(monkeypatch, X, noisy):
    fail_at_epoch(monkeypatch, 0, AssertionError)
    with pytest.raises(ValueError, match="is for counts"):
        quick(loss="poisson").fit(X, np.column_stack([X[:, 0], -X[:, 0]]))


@pytest.mark.parametrize("name", ["islands", "beam_width", "population", "patience"])
def test_a_setting_past_its_limit_is_refused(name):
    with pytest.raises(ValueError, match=f"{name} is .* the limit is"):
        Settings(**{name: 10**30})


def test_a_full_disk_loses_neither_the_run_nor_the_checkpoint(monkeypatch, tmp_path, X, noisy):
    path = tmp_path / "run.json"
    quick(max_evals=1, checkpoint=path).fit(X, noisy)
    before = path.read_bytes()

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.warns(RuntimeWarning, match="No space left"):
        assert quick(checkpoint=path).fit(X, noisy).score(X, noisy) > 0.97
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def fit_with_the_transformer(seed):
    X = np.random.default_rng(0).uniform(1, 3, (100, 2))
    settings = Settings(seed_epoch=1, beam_width=8)
    model = quick(method="dpo", max_evals=20_000, random_state=seed, settings=settings, n_jobs=2)
    return model.fit(X, np.exp(X[:, 0] / X[:, 1]) + gaussian(0.05, 100)).equations_.to_json()


@pytest.mark.parametrize("seed", [None, 0])
def test_a_fit_leaves_no_trace(monkeypatch, tmp_path, seed):
    def state():
        generators = random.getstate(), np.random.get_state(), torch.get_rng_state().tolist()  # noqa: NPY002
        return pickle.dumps(generators), torch.get_num_threads(), np.geterr()

    monkeypatch.chdir(tmp_path)
    before = state()
    fit_with_the_transformer(seed)
    assert state() == before
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("pool", ["threads", "fork", "joblib"])
def test_fits_side_by_side_give_what_they_give_alone(pool):
    alone = list(map(fit_with_the_transformer, range(3)))
    if pool == "joblib":
        together = joblib.Parallel(2)(map(joblib.delayed(fit_with_the_transformer), range(3)))
    elif pool == "threads":
        with ThreadPoolExecutor(3) as threads:
            together = list(threads.map(fit_with_the_transformer, range(3)))
    else:
        if pool not in multiprocessing.get_all_start_methods():
            pytest.skip("this system cannot fork")
        with ProcessPoolExecutor(2, multiprocessing.get_context(pool)) as processes:
            together = list(processes.map(fit_with_the_transformer, range(3), timeout=120))
    assert together == alone
