"""Units as people spell them, and columns that have none."""

import numpy as np
import pandas as pd
import pint
import pytest
from conftest import quick
from test_command import symcore, write

from symcore import Expression, SymbolicRegressor
from symcore.data.unit_text import parse_unit, registry
from symcore.data.units import Units, read_header

PLAIN = pint.UnitRegistry()


@pytest.mark.parametrize(
    ("spelled", "meant"),
    [
        ("m2", "m**2"),
        ("m/s2", "m/s**2"),
        ("cm-1", "1/cm"),
        ("cm⁻¹", "1/cm"),
        ("J/kg K", "J/(kg*K)"),
        ("J/(kg·K)", "J/(kg*K)"),
        ("J kg-1 K-1", "J/(kg*K)"),
        ("J/kg*K", "J*K/kg"),
        ("W/m²K", "W/(m**2*K)"),
        ("kgm2", "kg*m**2"),
        ("Nm", "N*m"),
        ("nm", "nanometer"),
        ("Pas", "Pa*s"),
        ("kOhm", "kiloohm"),
        ("Volt", "V"),
        ("Deg C", "degC"),
        ("wt%", "percent"),
        ("pH", "dimensionless"),
        ("-", "dimensionless"),
    ],
)
def test_a_unit_is_read_as_people_spell_it(spelled, meant):
    found = registry().Quantity(1, parse_unit(spelled)).to_base_units()
    expected = PLAIN.Quantity(1, meant).to_base_units()
    assert found.magnitude == pytest.approx(expected.magnitude)
    assert dict(found.unit_items()) == dict(expected.unit_items())


def test_the_suns_mass_is_known_and_an_arbitrary_unit_is_not():
    assert (1 * parse_unit("M_sun")).m_as("kg") == pytest.approx(1.988e30, rel=1e-3)
    assert parse_unit("a.u.") is None


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("mass [kg]", "mass", "kg"),
        ("mass [sacks]", "mass", None),
        ("t (s)", "t (s)", "s"),
        ("Temp [C]", "Temp", "°C"),
        ("mass (dry)", "mass (dry)", None),
        ("f(t)", "f(t)", None),
        ("x[1]", "x[1]", None),
        ("log P [d]", "log P", None),
    ],
)
def test_a_header_gives_a_name_and_any_unit(header, name, unit):
    assert read_header(header) == (name, unit)


@pytest.mark.parametrize(
    ("formula", "is_consistent"), [("d/t*q", True), ("d/t + q", True), ("(d + t)*q", False)]
)
def test_an_unknown_unit_may_be_any_while_the_others_hold(formula, is_consistent):
    found = Units(("m", "s", None), "m/s").of_numbers(Expression.parse(formula, ["d", "t", "q"]))
    assert (found is not None) == is_consistent


@pytest.mark.parametrize("header", ["q", "q [sacks]", "q [a.u.]"])
def test_an_unknown_unit_switches_off_no_other(X, header):
    frame = pd.DataFrame(X, columns=["d [m]", "t [s]", header])
    y = pd.Series((X[:, 0] + 1.7 * X[:, 1]) * X[:, 2], name="y [kg]")
    model = quick(template="(d + v*t)*q").fit(frame, y)
    assert model.parameters_.unit.to_dict() == {"v": "m/s"}


def test_the_command_says_what_it_understood_and_changes_only_the_named_unit(tmp_path, X):
    columns = {"d [m2]": X[:, 0], "t [h]": X[:, 1], "q": X[:, 2], "y [Nm]": X[:, 0] / X[:, 1]}
    command = ["fit", write(tmp_path / "data.csv", **columns), "--method=gp", "--max-evals=1000"]

    def understood(*options):
        return " ".join(symcore(*command, *options).stderr.split())

    said = "'d': meter^2; 't': {}; 'q': unknown; 'y': {}."
    assert said.format("hour", "newton_meter") in understood()
    assert said.format("second", "newton_meter") in understood("--unit=t=s")
    assert said.format("hour", "watt") in understood("--unit=y=W")
    assert "Units" not in understood("--no-units")


def test_a_model_with_an_unknown_unit_is_saved_and_opened(tmp_path, X):
    model = quick(template="a*x0 + b*x1").fit(
        X, X @ [2.5, 1.5, 0], X_units={"x0": "s"}, y_units="m"
    )
    model.save(tmp_path / "law.json")
    opened = SymbolicRegressor.load(tmp_path / "law.json")
    assert opened.parameters_.unit.to_dict() == {"a": "m/s", "b": ""}
    np.testing.assert_array_equal(opened.predict(X), model.predict(X))
