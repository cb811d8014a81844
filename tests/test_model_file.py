import json
import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import quick
from fuzz.damage import FORMULAS, damage, open_and_use

from symcore import SymbolicRegressor, _core
from symcore.result import model_file

FIRST_VERSION = Path(__file__).with_name("formats") / "version_1.json"
ESTIMATES = "fronts.0.equations.0.estimates"


@pytest.fixture
def changed(tmp_path):
    """Writes the sample file with other values at some dotted places."""

    def write(changes):
        content = json.loads(FIRST_VERSION.read_text())
        for place, value in changes.items():
            *keys, last = (int(key) if key.isdigit() else key for key in place.split("."))
            node = content
            for key in keys:
                node = node[key]
            node[last] = value
        (tmp_path / "law.json").write_text(json.dumps(content))
        return tmp_path / "law.json"

    return write


def test_parts_that_version_1_could_switch_off_are_forgotten(changed):
    path = changed({"options.settings.without": ["shapes", "sums", "lookahead"]})
    assert SymbolicRegressor.load(path).settings.without == ("sums",)


def test_a_file_of_version_1_opens():
    model = SymbolicRegressor.load(FIRST_VERSION)
    t, flow, wet = np.array([0, 0.7, 2.5]), np.array([1.5, -1, 2]), np.array([True, False, True])
    expected = [
        np.where(wet, 5.002623, 2.002741) * flow * np.exp(-((t / 1.499578) ** 2)),
        np.where(wet, -0.999876, 2.997952) * flow * np.exp(-((t / 2.496084) ** 2)),
    ]
    X = pd.DataFrame({"flow rate [m^3/s]": flow, "t [s]": t})
    predicted = model.predict(X, groups=np.where(wet, "wet", "dry"))
    np.testing.assert_allclose(predicted.T, expected, rtol=1e-5)
    assert model.parameters_[0].unit.tolist() == ["s", "s", "s"]
    assert model.parameters_[1].std_error["A[wet]"] == pytest.approx(0.00161, rel=1e-2)
    assert model.constants["tau"]["bounds"] == [0, math.inf]


def test_a_file_is_standard_json_even_with_infinities(tmp_path, X):
    quick(max_evals=1000, bounds=(0, math.inf)).fit(X, X[:, 0], y_err=0.1).save(tmp_path / "a")
    json.loads((tmp_path / "a").read_text(), parse_constant=pytest.fail)
    assert SymbolicRegressor.load(tmp_path / "a").bounds == [0, math.inf]


def test_a_model_with_the_most_columns_opens(changed):
    names = ["t", "flow rate", *map(str, range(_core.MOST_COLUMNS - 2))]
    ranges = {f"fronts.{k}.ranges": [[0] * len(names)] * 2 for k in range(2)}
    path = changed({"variables": names, "labels.headers": None, "labels.X_units": None, **ranges})
    assert SymbolicRegressor.load(path).n_features_in_ == _core.MOST_COLUMNS


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("version", 3, "newer symcore"),
        ("version", "1", "Expected `int`.*version"),
        ("variables", ["t", "t"], "have one name"),
        ("variables", ["t", "\ud800"], "surrogate"),
        (f"{ESTIMATES}.form.groups.0", "\ud800", "surrogate"),
        ("variables", list(map(str, range(10_001))), "the limit is 10000"),
        ("labels.targets", ["V"], "a front for each target"),
        ("labels.several", False, "a front for each target"),
        ("labels.headers", ["t"], "for each column"),
        ("options.n_jobs", 2**64, "n_jobs"),
        ("options.maxsize", 10**6, "the limit is 1,000"),
        ("options.unary_operators", ["gauss(u) = " + "+".join("u" * 600)], "limit of 1000 nodes"),
        ("fronts.0.alternatives", [], "no equations"),
        ("fronts.0.lineage", {}, r"missing .*holdout_seed.*fronts\[0\].lineage"),
        ("fronts.0.equations.0.r2", "nan", "score that is not a number"),
        ("fronts.0.equations.0.loss", 10**400, "out of range.*loss"),
        (f"{ESTIMATES}.values", [1, "2", 3], "Expected `float`"),
        (f"{ESTIMATES}.values", [1, math.inf, 3], "not JSON"),
        (f"{ESTIMATES}.root", [[1], [2, 3]], "rows differ in length"),
        (f"{ESTIMATES}.undetermined", [False], "each of 3 constants"),
        (f"{ESTIMATES}.freedom", -1, "noise that cannot be"),
        (f"{ESTIMATES}.form.groups", [], "groups are missing"),
        (f"{ESTIMATES}.form.varying", ["t"], "varying"),
        (f"{ESTIMATES}.form.formula", "sin(" * 101 + "t" + ")" * 101, "limit of 100"),
        # It is within the limit until A takes its minus sign.
        (
            "fronts.1.equations.0.estimates.form.formula",
            "sin(" * 99 + "A" + ")" * 99,
            "limit of 100",
        ),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_damaged_entry_is_named(changed, place, value, cause):
    with pytest.raises(ValueError, match=f"cannot open .*law.json.*{cause}"):
        SymbolicRegressor.load(changed({place: value}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FIRST_VERSION.read_bytes()[:2000], "cut short"),
        (b"\x80\x04pickle", "not JSON"),
        (b"[1]", "Expected `object`"),
        (b"[" * 10**6, "nested deeper"),
    ],
    ids=["cut", "binary", "list", "deep"],
)
def test_what_is_not_a_model_is_refused(tmp_path, content, cause):
    (tmp_path / "law.json").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        SymbolicRegressor.load(tmp_path / "law.json")


@pytest.mark.parametrize("limit", ["MOST_MEGABYTES", "MOST_NAMES"])
def test_a_file_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(model_file, limit, 0)
    with pytest.raises(ValueError, match="limit of 0"):
        SymbolicRegressor.load(FIRST_VERSION)


@pytest.mark.parametrize("formula", FORMULAS, ids=lambda text: text[:20])
def test_a_file_with_an_absurd_formula_is_usable(changed, formula):
    assert open_and_use(changed({f"{ESTIMATES}.form.formula": formula.replace("@", "(tau*t)")}))


def test_a_file_whose_intervals_overflow_is_usable(changed):
    assert open_and_use(changed({f"{ESTIMATES}.root.0.0": 1.7e308}))


def test_a_file_damaged_at_random_is_refused_or_usable(tmp_path):
    stream, opened = random.Random(0), []
    for _ in range(60):
        content = json.loads(FIRST_VERSION.read_text())
        damage(content, stream)
        (tmp_path / "law.json").write_text(json.dumps(content))
        opened.append(open_and_use(tmp_path / "law.json"))
    assert set(opened) == {True, False}
