import _thread
import json
import pickle
import threading

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
import sympy
from conftest import quick
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from symcore import Settings, SymbolicRegressor


@pytest.fixture
def frame(X):
    return pd.DataFrame(X, columns=["gamma", "flow rate (m³/s)", "pi"])


def test_every_row_of_the_front_predicts_its_listed_loss(X, noisy):
    model = quick().fit(X, noisy)
    table = model.equations_
    assert table.complexity.is_monotonic_increasing
    assert table.chosen.sum() == 1
    for index, loss in enumerate(table.loss):
        exported = sympy.lambdify(sympy.symbols("x0:3"), model.sympy(index))(*X.T)
        np.testing.assert_allclose(model.predict(X, index), exported, rtol=1e-9, atol=1e-12)
        assert np.mean((exported - noisy) ** 2) == pytest.approx(loss)


def test_a_data_frame_is_matched_by_name(frame):
    y = frame["gamma"] * frame["pi"] ** 2 / frame["flow rate (m³/s)"]
    model = quick().fit(frame, y)
    assert str(model.expression()) == "gamma*`pi`**2/`flow rate (m³/s)`"
    np.testing.assert_allclose(model.predict(frame.iloc[:, ::-1]), y)
    with pytest.raises(ValueError, match="no column 'pi'"):
        model.predict(frame.drop(columns="pi"))


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_any_table_is_matched_by_its_names_or_by_those_that_were_given(X, table):
    a, b = X.T[:2]
    named = quick().fit(table({"a": a, "b": b}), a / b)
    unnamed = quick().fit(X[:, :2], a / b, variable_names=["a", "b"])
    renamed = quick().fit(table({"p": a, "q": b}), a / b, variable_names=["a", "b"])
    for model in (named, unnamed, renamed):
        assert model.formula() == "a/b"
        np.testing.assert_allclose(model.predict(table({"b": b, "a": a})), a / b)
    np.testing.assert_allclose(renamed.predict(table({"q": b, "p": a})), a / b)


def test_wrong_columns_are_refused_in_scikit_learns_words(X):
    frame = pd.DataFrame(X, columns=list("abc"))
    model = quick().fit(frame, X[:, 0])
    assert (model.feature_names_in_.tolist(), model.feature_names_in_.dtype) == ([*"abc"], object)
    expected = (
        "The feature names should match those that were passed during fit.\n"
        "Feature names unseen at fit time:\n- d\n"
        "Feature names seen at fit time, yet now missing:\n- c\n"
    )
    with pytest.raises(ValueError, match=expected):
        model.score(frame.rename(columns={"c": "d"}), X[:, 0])


def test_routed_groups_reach_the_splitter_and_reach_fit_only_on_request(X):
    groups = np.arange(len(X)) % 4
    y = (1.3 + groups) * X[:, 0]

    def count_constants(model):
        options = {"cv": GroupKFold(2), "params": {"groups": groups}, "scoring": lambda *_: 0}
        fitted = cross_validate(model, X, y, return_estimator=True, **options)["estimator"]
        return [len(each.parameters_) for each in fitted]

    with sklearn.config_context(enable_metadata_routing=True):
        assert count_constants(quick(template="a*x0")) == [1, 1]
        assert count_constants(quick(template="a*x0").set_fit_request(groups=True)) == [2, 2]
        scores = cross_val_score(quick(), X, X[:, 0], cv=GroupKFold(2), params={"groups": groups})
    assert scores == pytest.approx([1, 1])


def test_weights_decide_which_rows_count(X):
    y = np.where(np.arange(len(X)) < 150, X[:, 0] * X[:, 1], 100)
    assert str(quick().fit(X, y, sample_weight=y != 100).expression()) == "x0*x1"
    mean = quick(maxsize=2).fit(np.ones((3, 1)), [100, 101, 102.5], sample_weight=[1, 1, 2])
    assert mean.predict([[1]]) == pytest.approx([101.5], abs=0.01)


def test_a_column_that_is_seldom_used_is_not_lost_in_a_large_table():
    X = np.column_stack([np.random.default_rng(0).uniform(1, 3, 50_000), np.zeros(50_000)])
    X[::10_000, 1] = 1
    y = X @ [2, 500]
    np.testing.assert_allclose(quick(max_evals=None).fit(X, y).predict(X), y)


def test_formulas_obey_the_operators_and_the_size(X, noisy):
    model = quick(binary_operators=["+", "*"], unary_operators=["log"], maxsize=11).fit(X, noisy)
    assert 5 < model.equations_.complexity.max() <= 11
    assert not model.equations_.equation.str.contains(r"exp|sqrt|sin|cos|/").any()


def test_a_model_survives_saving_and_pickling(tmp_path, frame, noisy):
    model = quick(settings=Settings(islands=4), n_jobs=np.int64(1)).fit(frame, noisy)
    model.save(tmp_path / "law.json")
    joblib.dump(model, tmp_path / "law.joblib")
    copies = SymbolicRegressor.load(tmp_path / "law.json"), joblib.load(tmp_path / "law.joblib")
    for copy in (*copies, pickle.loads(pickle.dumps(model))):
        assert copy.alternatives_.equals(model.alternatives_)
        np.testing.assert_array_equal(copy.predict_interval(frame), model.predict_interval(frame))
        assert copy.get_params() == model.get_params()
        assert copy.equations_.equals(model.equations_)
        np.testing.assert_array_equal(copy.predict(frame.iloc[:, ::-1]), model.predict(frame))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "newer symcore"),
        ({"format": "other"}, "its format is 'other'"),
        ({"fronts": [{}]}, "missing required field"),
    ],
)
def test_a_model_file_that_cannot_be_read_is_refused(tmp_path, X, change, cause):
    path = tmp_path / "law.json"
    quick().fit(X, X[:, 0]).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=cause):
        SymbolicRegressor.load(path)


def test_scikit_learn_can_clone_and_score_it(X):
    assert cross_val_score(clone(quick()), X, X[:, 0] / X[:, 1], cv=2) == pytest.approx([1, 1])
    with pytest.raises(NotFittedError):
        quick().predict(X)


@parametrize_with_checks([SymbolicRegressor(max_evals=3000, n_jobs=1, settings={"beam_width": 1})])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_picks_the_operator_that_is_needed(X):
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), quick(maxsize=8))
    grid = {"symbolicregressor__unary_operators": [["exp"], ["sin"]]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(X, np.sin(4 * np.sqrt(X[:, 0])))
    assert search.best_params_ == {"symbolicregressor__unary_operators": ["sin"]}


def test_ctrl_c_leaves_the_best_so_far(X, noisy):
    model = quick(max_evals=10**12, n_jobs=2)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, noisy)
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1], [np.nan]], [1, 2], "column 'x0' of X holds NaN in row 1"),
        ([[1], [2]], [np.inf, 2], "y holds infinity in row 0"),
        ([[1, "red"], [2, "blue"]], [1, 2], "column 'x1' of X holds 'red' in row 0"),
        ([[1], [2]], [1, 2, 3], "X has 2 rows, but y has 3"),
        (np.empty((0, 2)), [], "X has 0 sample"),
        ([1, 2], [1, 2], "reshape"),
        ([[1], [2, 3]], [1, 2], "differ in length"),
        ([[1j], [2j]], [1, 2], "Complex data not supported"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [1], "2 columns are named 'a'"),
    ],
)
def test_bad_data_is_named(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        quick().fit(X, y)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"method": "magic"}, "gp, pigp, dpo"),
        ({"time_limit": -1}, "time_limit must be a number above 0"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
        ({"unary_operators": ["gamma"]}, "has no 'gamma'"),
        ({"maxsize": 10**6}, "the limit is 1,000"),
    ],
)
def test_a_bad_option_is_named(X, option, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**option).fit(X, X[:, 0])
