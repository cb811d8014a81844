"""On a real local cluster, whose workers are processes."""

import importlib.metadata
import json
import pickle

import numpy as np
import pytest
from conftest import gaussian, quick
from distributed import Client, LocalCluster
from sklearn.base import clone
from typer.testing import CliRunner

import symcore
from symcore import Settings, _core
from symcore.cli.app import app
from symcore.cluster.crew import Crew


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def count_calls(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or method(*given))
    return calls


@pytest.mark.parametrize("method", ["gp", "dpo"])
def test_a_cluster_gives_the_answer_of_one_machine(monkeypatch, client, method, X, noisy):
    model = quick(method=method, settings=Settings(seed_epoch=2, beam_width=16))
    alone = model.fit(X, noisy).equations_
    epochs_here = count_calls(monkeypatch, _core.Search, "run_epoch")
    assert model.set_params(client=client).fit(X, noisy).equations_.equals(alone)
    assert not epochs_here


def test_a_worker_with_another_version_is_refused(monkeypatch, client, X):
    assert symcore.__version__ == importlib.metadata.version("symcore")
    monkeypatch.setitem(vars(symcore), "__version__", "0.0.1")
    with pytest.raises(ValueError, match=r"this is symcore 0\.0\.1, but the worker .* has \d"):
        quick(client=client).fit(X, X[:, 0])


@pytest.mark.parametrize("victims", [1, 2])
def test_killed_workers_do_not_change_the_answer(monkeypatch, client, victims, X, noisy):
    client.wait_for_workers(2, timeout=60)
    doomed = list(client.cluster.workers.values())[:victims]
    epochs, run_epoch = iter(range(10**9)), Crew.run_epoch

    def with_a_death(*given):
        if next(epochs) == 6:
            for nanny in doomed:
                nanny.process.process._process.kill()
        run_epoch(*given)

    monkeypatch.setattr(Crew, "run_epoch", with_a_death)
    addresses = set(client.nthreads())
    assert quick(client=client).fit(X, noisy).equations_.equals(quick().fit(X, noisy).equations_)
    assert len(addresses - set(client.nthreads())) == victims
    client.wait_for_workers(2, timeout=60)


def test_many_targets_are_fitted_on_the_workers(monkeypatch, client, X, noisy):
    y = np.column_stack([noisy, X[:, 0] * X[:, 1], X[:, 2] + gaussian(0.1)])
    alone = quick().fit(X, y).expression()
    searches_here = count_calls(monkeypatch, _core.Search, "finish")
    assert quick(client=client).fit(X, y).expression() == alone
    assert not searches_here


def test_the_command_spreads_files_by_the_schedulers_address(client, tmp_path, X):
    files = [tmp_path / "square.npy", tmp_path / "cube.npy"]
    for power, file in enumerate(files, 2):
        np.save(file, np.column_stack([X, X[:, 1] ** power]))
    options = ["--json", "--scheduler", client.scheduler.address, "--save", f"{tmp_path}/{{}}.json"]
    lines = CliRunner().invoke(app, ["fit", *map(str, files), *options]).stdout.splitlines()
    found = {each["file"]: each["formula"] for each in map(json.loads, lines)}
    assert found == {str(files[0]): "x1**2", str(files[1]): "x1**3"}
    assert sorted(path.stem for path in tmp_path.glob("*.json")) == ["cube", "square"]


def test_clones_share_the_client_and_pickles_drop_it(client):
    assert clone(quick(client=client)).client is client
    assert pickle.loads(pickle.dumps(quick(client=client))).client is None


def test_a_client_that_closes_in_mid_run_loses_nothing(monkeypatch, client, X, noisy):
    other = Client(client.scheduler.address, set_as_default=False)
    run_epoch = Crew.run_epoch
    monkeypatch.setattr(Crew, "run_epoch", lambda *given: run_epoch(*given) or other.close())
    assert quick(client=other).fit(X, noisy).equations_.equals(quick().fit(X, noisy).equations_)
    with pytest.raises(ValueError, match="client is closed"):
        quick(client=other).fit(X, noisy)
