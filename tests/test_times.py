"""Dates, clock times and durations are inputs, as the time elapsed since an origin."""

import io
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import quick
from test_command import fit_json, symcore

from symcore import SymbolicRegressor, fit_dynamics
from symcore.data.sheet import Dialect
from symcore.data.table import read_table

START = datetime(2024, 3, 13, 22)
HOURS = np.arange(0, 10, 0.5)
MOMENTS = [START + timedelta(hours=hours) for hours in HOURS]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.csv"


def write(path, cells, header="when"):
    path.write_text(f"{header};y\n" + "".join(f"{cell};{k}\n" for k, cell in enumerate(cells)))
    return path


def predicted(model, file, *options):
    result = symcore("predict", model, file, *options)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout)).y.tolist()


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["2024-02-28", "2024-03-01"], 2 * 86_400),
        (["2024-01", "2024-02"], 31 * 86_400),
        (["2024-03-09T10:00:00Z", "2024-03-09T12:00:30+01:00"], 3630),
        (["2024/03/09 10:00", "2024/03/09 10:01"], 60),
        (["12/01/2024", "13/01/2024"], 86_400),
        (["01/12/2024 11:00 AM", "01/13/2024 1:00 PM"], 26 * 3600),
        (["31.12.2023 23:59:59,5", "01.01.2024 00:00:01,0"], 1.5),
        (["9 Mar 2024", "1 April 2024"], 23 * 86_400),
        (["Mar 9, 2024", "Mar 10, 2024"], 86_400),
        (["10:00", "11:30"], 5400),
        (["11:59:00 am", "12:01:00 pm"], 120),
        (["0:59.5", "1:01.0"], 1.5),
        (["20:00:00", "45:00:00"], 25 * 3600),
        (["0 days 12:00:00", "2 days 00:00:00"], 36 * 3600),
    ],
)
def test_times_are_read_as_they_are_written(path, cells, seconds):
    assert np.diff(read_table(write(path, cells)).X[:, 0]) == [seconds]


def test_a_date_may_be_a_number_or_stand_beside_its_clock_time(path):
    assert read_table(write(path, [20240228, 20240301], "Date")).X[1] == 2 * 86_400
    table = read_table(write(path, ["2024-03-09;23:00", "2024-03-11;01:00"], "day;time"))
    assert (table.inputs, table.X[1]) == (["time"], 26 * 3600)


def test_the_first_date_may_be_missing(path):
    assert np.diff(read_table(write(path, ["", "13/01/24", "14/01/24"])).X[:, 0]) == [86_400]


def test_an_order_of_day_and_month_that_is_not_proven_must_be_given(path):
    write(path, ["01/02/2024", "01/03/2024"])
    with pytest.raises(ValueError, match=r"line 2 .* 2024-02-01 with --dates dmy, and 2024-01-02"):
        read_table(path)
    days = [read_table(path, dialect=Dialect(dates=each)).X[1] / 86_400 for each in ("dmy", "mdy")]
    assert days == [29, 1]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["2024-02-28", "2024-02-30"], "line 3 .* no such date"),
        (["13/01/2024", "01/13/2024"], "no such date"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "line 3 .* no time zone"),
        (["10:00", "noon", "13:00"], "line 3 .* not a time"),
    ],
)
def test_a_bad_time_is_named(path, cells, cause):
    with pytest.raises(ValueError, match=cause):
        read_table(write(path, cells))


@pytest.mark.parametrize(
    ("form", "origin"), [("%d/%m/%Y %H:%M", "2024-03-13 22:00:00"), ("%H:%M", "22:00:00")]
)
def test_a_model_keeps_its_origin_and_unit_for_new_rows(tmp_path, path, form, origin):
    model = tmp_path / "law.json"
    result = fit_json(write(path, [f"{each:{form}}" for each in MOMENTS]), "--save", model)
    assert result["formula"] == "2*when"
    assert result["times"] == [f"'when' is the time in hours since {origin}."]
    assert origin in symcore("export", model).stdout

    path.write_text(f"when\n{MOMENTS[7]:{form}}\n{MOMENTS[9]:{form}}\n")
    assert predicted(model, path) == [7, 9]


def test_new_dates_are_in_the_order_that_the_fitted_ones_proved(tmp_path, path):
    fit_json(write(path, [f"{day}/01/2024" for day in range(1, 21)]), "--save", tmp_path / "law")
    assert predicted(tmp_path / "law", write(path, ["01/02/2024"])) == [31]


def test_the_unit_may_be_chosen(path):
    assert fit_json(write(path, MOMENTS), "--unit=when=min")["formula"] == "when/30"
    assert fit_json(write(path, MOMENTS, "when [day]"))["formula"] == "48*when"


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("times", [MOMENTS, [each - START for each in MOMENTS]])
def test_a_table_in_memory_may_hold_times(tmp_path, table, times):
    a = np.cos(HOURS) + 2
    quick().fit(table({"when": times, "a": a}), a * HOURS).save(tmp_path / "law.json")
    model = SymbolicRegressor.load(tmp_path / "law.json")
    later = table({"a": a[5:], "when": times[5:]})
    np.testing.assert_allclose(model.predict(later), (a * HOURS)[5:])
    np.testing.assert_allclose(model.numpy()(later), (a * HOURS)[5:])


def test_times_of_another_kind_than_the_models_are_refused():
    X = pd.DataFrame({"when": MOMENTS})
    with pytest.raises(ValueError, match="dates with a time zone, but the model has dates without"):
        quick().fit(X, HOURS).predict(X.assign(when=X.when.dt.tz_localize("UTC")))
    with pytest.raises(ValueError, match="holds dates, but the model has numbers"):
        quick().fit(X.assign(when=HOURS), HOURS).predict(X)


def test_rates_may_be_against_dates(path):
    hours = np.linspace(0, 10, 201)
    when = pd.Timestamp(START) + pd.to_timedelta(hours, "h").round("s")
    states = pd.DataFrame({"x": np.exp(-0.3 * hours)})
    system = fit_dynamics(when, states, method="gp", max_evals=20_000, random_state=0)
    np.testing.assert_allclose(system.simulate([1], when), states, atol=1e-3)
    assert "t is the time in hours since 2024-03-13 22:00:00" in str(system)

    states.assign(when=when).to_csv(path, index=False)
    assert "in hours" in symcore("fit", path, "--time=when", "--method=gp", "--max-evals=1").stderr
