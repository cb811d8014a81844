import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from symcore import SymbolicRegressor
from symcore.cli.app import app


def symcore(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.fixture
def file(tmp_path, X):
    path = tmp_path / "data.csv"
    table = np.column_stack([X[:, 0], X[:, 0] ** 2 / X[:, 1], X[:, 1]])
    np.savetxt(path, table, delimiter=",", header="v,[bold]a,r", comments="")
    return path


def test_the_bundled_example_gives_the_pendulums_law():
    command = [sys.executable, "-m", "symcore.run", "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert "sqrt(length/gravity)" in result["formula"]
    assert "angle**2" in result["formula"]
    assert "mass" not in result["formula"]


def test_json_holds_the_result(file):
    result = json.loads(symcore("fit", file, "--json", "--target", "[BOLD]A").stdout)
    assert (result["formula"], result["target"]) == ("v**2/r", "[bold]a")
    assert (result["variables"], result["rows"], result["r2"]) == (["v", "r"], 200, 1)


def test_the_table_marks_the_chosen_formula_and_keeps_names_as_text(file):
    lines = symcore("fit", file).stdout.splitlines()
    (marked,) = (line for line in lines if line.lstrip().startswith("*"))
    assert "v**2/`[bold]a`" in marked
    assert lines[-1] == "r = v**2/`[bold]a`"


def test_a_saved_model_opens_in_python(file, tmp_path):
    assert symcore("fit", file, "--save", tmp_path / "law.json").exit_code == 0
    assert SymbolicRegressor.load(tmp_path / "law.json").predict([[3, 2]]) == pytest.approx([4.5])


def test_nothing_is_overwritten_by_mistake(file):
    before = file.read_bytes()
    assert "does not hold a symcore model" in symcore("fit", file, "--save", file).stderr
    assert "does not hold weights" in symcore("train", file).stderr
    assert file.read_bytes() == before


def test_a_missing_file_is_named(tmp_path):
    result = symcore("fit", tmp_path / "absent.csv")
    assert result.exit_code == 2
    assert "absent.csv: No such file" in result.stderr


def write(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def fit_json(*arguments):
    result = symcore("fit", *arguments, "--json", "--method=gp", "--max-evals=100000")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_predict_matches_columns_by_name_and_warns_outside_the_range(file, tmp_path):
    symcore("fit", file, "--save", tmp_path / "law.json")
    new = write(tmp_path / "new.csv", **{"[bold]a": [2, 2, None], "v": [2, 10, None]})
    result = symcore("predict", tmp_path / "law.json", new, "--band", "prediction")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert table.r.tolist() == pytest.approx([2, 50, np.nan], nan_ok=True)
    assert list(table) == ["r", "r low", "r high"]
    assert "1 of 3 rows are outside the training range, in which 'v'" in result.stderr
    assert "1 of 3 rows lack an input" in result.stderr

    missing = symcore("predict", tmp_path / "law.json", write(new, v=[1]))
    assert (missing.exit_code, "no column '[bold]a'" in missing.stderr) == (2, True)


def test_predict_refuses_a_column_in_another_unit(tmp_path, X):
    file = write(
        tmp_path / "data.csv", **{"d [m]": X[:, 0], "t [s]": X[:, 1], "v [m/s]": X[:, 0] / X[:, 1]}
    )
    assert fit_json(file, "--save", tmp_path / "law.json")["formula"] == "d/t"
    result = symcore("predict", tmp_path / "law.json", write(file, **{"d [km]": [1], "t": [1]}))
    assert "no column 'd [m]'" in result.stderr


def test_errors_units_and_a_holdout_come_from_the_file(tmp_path, X):
    y = 4.9 * X[:, 0] ** 2 + 0.1 * np.random.default_rng(0).standard_normal(len(X))
    file = write(tmp_path / "data.csv", day=list("abcde") * 40, t=X[:, 0], h=y, sigma=0.1)
    result = fit_json(file, "--y-err=sigma", "--holdout-by=day", "--unit=t=s", "--unit=h=m")
    (constant,) = result["parameters"]
    assert constant["low"] < 4.9 < constant["high"]
    assert (constant["unit"], result["rows"]) == ("m/s^2", 160)
    assert result["reduced_chi2"] == pytest.approx(1, abs=0.25)
    assert result["holdout_r2"] > 0.999


def test_a_template_with_groups_predicts_each_group(tmp_path, X):
    run = np.arange(len(X)) % 2
    y = (3 + run) * np.exp(-X[:, 0] / 1.7) + 0.25
    file = write(tmp_path / "data.csv", t=X[:, 0], y=y, run=np.where(run, "None", "Na"))
    options = ["--groups=run", "--template=A*exp(-t/tau) + B", "--constant=B=0.25,fixed"]
    result = fit_json(file, *options, "--constant=tau=1,0:,shared", "--save", tmp_path / "law.json")
    values = {row["name"]: row["value"] for row in result["parameters"]}
    assert values == pytest.approx({"tau": 1.7, "A[Na]": 3, "A[None]": 4})
    predicted = pd.read_csv(io.StringIO(symcore("predict", tmp_path / "law.json", file).stdout))
    np.testing.assert_allclose(predicted.y, y)


def test_what_the_user_knows_reaches_the_search(tmp_path, X):
    file = write(tmp_path / "data.csv", a=X[:, 0], b=X[:, 1], y=X[:, 0] * np.exp(-(X[:, 1] ** 2)))
    known = ["--define=gauss(x) = exp(-x**2)", "--unary-operators=log", "--nest=gauss:gauss=0"]
    shape = [
        "--require=b",
        "--rising=a",
        "--falling=b",
        "--bounds=0:",
        "--guess=k*a/b",
        "--loss=relative",
    ]
    result = fit_json(file, *known, *shape)
    assert result["formula"] == "a*gauss(b)"
    assert [each["is_guess"] for each in result["alternatives"]] == [False, True]


def test_several_targets_are_saved_exported_and_taken_up_again(tmp_path, X):
    file = write(tmp_path / "data.csv", a=X[:, 0], p=X[:, 0] ** 2, q=1 / X[:, 0])
    options = [file, "--target=p", "--target=q"]
    fit_json(*options, "--save", tmp_path / "law.json", "--report", tmp_path / "report.html")
    again = fit_json(*options, "--warm-start", tmp_path / "law.json")
    assert [each["formula"] for each in again["targets"]] == ["a**2", "1/a"]
    assert (tmp_path / "report.html").read_text().count("<h1>") == 2
    assert symcore("export", tmp_path / "law.json", "--format=latex").stdout.split() == [
        "a^{2}",
        r"\frac{1}{a}",
    ]
    assert "double formula_1(" in symcore("export", tmp_path / "law.json", "--format=c").stdout


def test_a_time_series_gives_a_system_that_can_be_simulated(tmp_path):
    t = np.linspace(0, 10, 400)
    noise = 1e-3 * np.random.default_rng(0).standard_normal((2, 400))
    file = write(tmp_path / "data.csv", t=t, x=np.sin(t) + noise[0], v=np.cos(t) + noise[1])
    fit_json(file, "--time=t", "--save", tmp_path / "system.json")
    result = symcore(
        "simulate", tmp_path / "system.json", "--start=x=0", "--start=v=1", "--until=3"
    )
    table = pd.read_csv(io.StringIO(result.stdout))
    np.testing.assert_allclose(table.x, np.sin(table.time), atol=0.01)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--bounds=1", "LOW:HIGH"),
        ("--nest=sin", "OUTER:INNER=DEPTH"),
        ("--unit=v=furlongs per fortnite", "cannot read the unit"),
        ("--require=w", "names 'w'"),
        ("--series=v", "--series needs --time"),
        ("--columns=vv", "the nearest is 'v'"),
        ("--decimal=dot", "point or comma"),
        ("--delimiter=ab", "--delimiter takes"),
        ("--encoding=utf-9", "not an encoding"),
        ("--dates=dym", "dmy, mdy, ymd"),
        ("--missing=x", "--missing"),
        ("--sheet=one", "is for workbooks"),
        ("--constant=A=1", "there is none"),
        ("--define=f(x) = x + y", "unknown variable 'y'"),
    ],
)
def test_a_bad_option_is_explained(file, option, cause):
    result = symcore("fit", file, option)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_standard_input_is_read_only_when_asked_for(tmp_path):
    model, options = str(tmp_path / "law.json"), ["--json", "--method=gp", "--max-evals=20000"]
    table = "d;t;v\nm;s;m/s\n1,5;3;0,5\n4;2;2\n9;6;1,5\n1;4;0,25\n7;2;3,5\n3;1;3\n"
    fitted = CliRunner().invoke(app, ["fit", "-", "--save", model, *options], input=table)
    assert json.loads(fitted.stdout)["formula"] == "d/t"
    assert SymbolicRegressor.load(model).predict(pd.DataFrame({"d [m]": [6], "t [s]": [3]})) == 2

    parquet = pd.DataFrame({"t": [2, 0, 4], "d": [5, 1, 2], "junk": "x"}).to_parquet()
    assert (
        CliRunner().invoke(app, ["predict", model, "-"], input=parquet).stdout
        == 'v\n2.5\n""\n0.5\n'
    )
    unasked = CliRunner().invoke(app, ["fit", *options], input=table)
    assert json.loads(unasked.stdout)["target"] == "period"


def test_predict_takes_unnamed_columns_in_the_order_given(file, tmp_path):
    fit_json(file, "--save", tmp_path / "law.json")
    np.save(tmp_path / "new.npy", [[2, 3], [4, 2]])
    command = ["predict", tmp_path / "law.json", tmp_path / "new.npy"]
    assert "--columns" in symcore(*command).stderr
    assert symcore(*command, "--columns=x1,x0").stdout == "r\n4.5\n1.0\n"


def test_a_name_is_not_run_by_a_spreadsheet(tmp_path, X):
    file = write(tmp_path / "data.csv", a=X[:, 0], **{"=1+1": X[:, 0] ** 2})
    fit_json(file, "--save", tmp_path / "law.json")
    assert symcore("predict", tmp_path / "law.json", file).stdout.startswith("'=1+1\n")


def test_predict_needs_only_the_columns_in_use_and_prints_no_escapes(tmp_path, X):
    file = write(tmp_path / "data.csv", a=X[:, 0], b=X[:, 1], **{"y\x1b[2J": X[:, 0] ** 2})
    fit_json(file, "--save", tmp_path / "law.json")
    result = symcore("predict", tmp_path / "law.json", write(file, a=[3, 4]))
    assert result.stdout == "y\\x1b[2J\n9.0\n16.0\n"


def test_predict_spells_out_a_name_that_the_terminal_cannot_show(tmp_path, X):
    file = write(tmp_path / "data.csv", a=X[:, 0], höhe=X[:, 0] ** 2)
    fit_json(file, "--save", tmp_path / "law.json")
    result = CliRunner(charset="ascii").invoke(app, ["predict", f"{tmp_path}/law.json", str(file)])
    assert result.stdout.startswith("h\\xf6he\n")


def test_the_options_for_a_file_reach_its_reader(tmp_path):
    rows = "".join(f"01/{k:02}/2024,{k},{-1 if k == 3 else 2 * k}\n" for k in range(1, 13))
    (tmp_path / "data.csv").write_text("when,größe,y\n" + rows, "cp1252")
    result = fit_json(tmp_path / "data.csv", "--encoding=cp1252", "--dates=dmy", "--missing=-1")
    assert (result["formula"], result["rows"]) == ("2*größe", 11)


def test_a_small_csv_file_loads_no_heavy_library(file):
    command = [sys.executable, "-X", "importtime", "-m", "symcore.run", file, "--method=gp"]
    report = subprocess.run(command, capture_output=True, check=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"pandas", "pint", "pyarrow", "scipy", "sklearn", "sympy", "torch"}
