import numpy as np
import pandas as pd
import pytest
import sympy
from conftest import gaussian, quick
from scipy.integrate import solve_ivp

from symcore import System, fit_dynamics


def test_several_targets_each_get_a_formula(X):
    Y = np.column_stack([X[:, 0] * X[:, 1], np.exp(X[:, 2])])
    model = quick().fit(X, Y)
    assert model.formula() == ["x0*x1", "exp(x2)"]
    np.testing.assert_allclose(model.predict(X), Y)
    assert model.predict(X, index=[0, -1])[:, 1] == pytest.approx(Y[:, 1])


def test_groups_share_a_shape_and_the_constants_that_agree(X):
    run = np.array(["a", "b", "c", "d"])[np.arange(len(X)) % 4]
    heights = {"a": 1.3, "b": 2.9, "c": 4.1, "d": 5.7}
    clean = np.vectorize(heights.get)(run) * np.exp(-0.83 * X[:, 0])
    model = quick(max_evals=300_000).fit(X[:, :1], clean + gaussian(0.005), groups=run)

    expected = {"k": 0.83} | {f"A[{label}]": height for label, height in heights.items()}
    assert model.parameters_.value.to_dict() == pytest.approx(expected, rel=0.02)
    np.testing.assert_allclose(model.predict(X[1::4, :1], groups=run[1::4]), clean[1::4], rtol=0.02)
    assert model.numpy(group="b")(X[1::4, :1]) == pytest.approx(clean[1::4], rel=0.02)
    with pytest.raises(ValueError, match="needs groups"):
        model.predict(X[:, :1])
    with pytest.raises(ValueError, match="for the group 'z'"):
        model.predict([[1]], groups=["z"])


def test_a_warm_start_never_makes_the_front_worse(X, noisy):
    model = quick(warm_start=True).fit(X, noisy)
    for budget in (1, 30_000):
        before = model.equations_
        after = model.set_params(max_evals=budget).fit(X, noisy).equations_
        assert after.description_length.min() <= before.description_length.min()
        for size, loss in zip(before.complexity, before.loss, strict=True):
            assert after.loss[after.complexity <= size].min() <= loss * (1 + 1e-12)


def test_a_warm_start_on_new_data_refits_the_old_formulas(X):
    def law(k):
        return k * X[:, 0] * np.exp(-X[:, 1] / X[:, 2])

    model = quick(warm_start=True).fit(X, law(2.87))
    np.testing.assert_allclose(
        model.set_params(max_evals=1).fit(X, law(3.19)).predict(X), law(3.19)
    )
    with pytest.raises(ValueError, match="same columns"):
        model.fit(X[:, :2], law(1))


def test_noisy_runs_give_a_system_with_the_right_terms(tmp_path):
    def rates(_, state):
        x, v = state
        return [v, 1.37 * (1 - x**2) * v - x]

    t = np.sort(np.random.default_rng(0).uniform(0, 20, 1000))
    runs = [
        solve_ivp(rates, (0, 20), start, t_eval=t, rtol=1e-9).y.T for start in ([0.5, 0], [-1, 2])
    ]
    states = np.vstack(runs)
    states += 0.01 * states.std(axis=0) * np.random.default_rng(1).standard_normal(states.shape)
    frame = pd.DataFrame(states, columns=["x", "v"])
    options = {"method": "gp", "max_evals": 300_000, "random_state": 0}
    fit_dynamics(np.tile(t, 2), frame, np.repeat([1, 2], len(t)), **options).save(
        tmp_path / "system.json"
    )
    system = System.load(tmp_path / "system.json")

    x, v = sympy.symbols("x v")
    terms = sympy.sympify(str(system.equations["v"])).expand().as_coefficients_dict()
    assert {term: float(size) for term, size in terms.items()} == pytest.approx(
        {v: 1.37, x**2 * v: -1.37, x: -1}, rel=0.05
    )
    np.testing.assert_allclose(system.simulate(runs[1][0], t[:200]), runs[1][:200], atol=0.1)
    with pytest.raises(ValueError, match="label each run"):
        fit_dynamics(np.tile(t, 2), frame)


def test_a_warm_start_keeps_nothing_stale_and_holds_out_the_same_rows(X):
    y = 2 * X[:, 0] + 1 + gaussian(0.01)
    model = quick(template="a*x0 + b", warm_start=True, holdout=0.3).fit(X, y)
    score = model.holdout_score_
    assert model.set_params(random_state=1).fit(X, y).holdout_score_ == pytest.approx(
        score, rel=1e-9
    )
    assert "exp" in model.set_params(template="a*exp(b*x0)").fit(X, y).formula()
