"""Writing loses nothing: no other file, no permissions, and no result."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import quick
from typer.testing import CliRunner

from symcore import SymbolicRegressor, _core
from symcore.cli.app import app

TABLE = "x,y\n" + "".join(f"{x},{2 * x + 1}\n" for x in range(12))
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX files")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(TABLE)
    return tmp_path


def fit(*arguments):
    return CliRunner().invoke(app, ["fit", "--method=gp", *arguments])


@pytest.mark.parametrize("option", ["--save", "--report", "--checkpoint"])
def test_an_output_replaces_only_one_of_its_kind(monkeypatch, folder, option):
    assert fit("a.csv", "--save=model", "--report=report").exit_code == 0
    own, other = ("report", "model") if option == "--report" else ("model", "report")
    (folder / "empty").touch()
    assert fit("a.csv", option, own).exit_code == fit("a.csv", option, "empty").exit_code == 0

    monkeypatch.delattr(_core.Search, "run_epoch")  # the refusal comes before any search
    for name in ("b.csv", other):
        before = (folder / name).read_bytes()
        result = fit(option, name, "a.csv")
        assert (result.exit_code, f"will not replace {name}" in result.stderr) == (2, True)
        assert (folder / name).read_bytes() == before


def test_python_does_not_save_over_data_either(X):
    model = quick().fit(X, X[:, 0])
    with pytest.raises(ValueError, match="will not replace"):
        model.save("a.csv")
    with pytest.raises(ValueError, match="will not replace"):
        model.report("a.csv", X, X[:, 0])


@posix
def test_a_file_keeps_its_mode_and_a_link_its_target(folder):
    fit("a.csv", "--save=model")
    (folder / "model").chmod(0o600)
    (folder / "link").symlink_to("model")
    assert fit("a.csv", "--save=link").exit_code == 0
    assert ((folder / "link").is_symlink(), (folder / "model").stat().st_mode & 0o777) == (1, 0o600)


@posix
def test_a_pipe_is_written_into(folder):
    os.mkfifo(folder / "pipe")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit((folder / "pipe").read_text)
        assert fit("a.csv", "--save=pipe").exit_code == 0
    assert "symcore-model" in received.result()
    assert (folder / "pipe").is_fifo()


@posix
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_reader_that_leaves_loses_no_output(folder, form):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["fit", "a.csv", "b.csv", "--method=gp", "--save={}.json", "--report={}.html", *form]
    subprocess.run(
        [sys.executable, "-m", "symcore", *command], stdout=writer, stderr=writer, check=True
    )
    os.close(writer)
    for name in "ab":
        assert SymbolicRegressor.load(f"{name}.json").predict([[3]]) == pytest.approx(7)
        assert "</html>" in (folder / f"{name}.html").read_text()


def test_two_runs_do_not_share_a_checkpoint(monkeypatch, folder, X, noisy):
    run_epoch, refusals = _core.Search.run_epoch, []

    def start_another(*given):
        monkeypatch.setattr(_core.Search, "run_epoch", run_epoch)
        with pytest.raises(ValueError, match="another run is using the checkpoint") as refusal:
            quick(checkpoint="run.json", random_state=1).fit(X, noisy)
        refusals.append(refusal)
        run_epoch(*given)

    monkeypatch.setattr(_core.Search, "run_epoch", start_another)
    first = quick(checkpoint="run.json").fit(X, noisy)
    assert len(refusals) == 1
    np.testing.assert_array_equal(SymbolicRegressor.load("run.json").predict(X), first.predict(X))
    assert sorted(path.name for path in folder.iterdir()) == ["a.csv", "b.csv", "run.json"]
