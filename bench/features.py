"""The time of a fit with each feature, over that of a plain fit with the same budget."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from symcore import FormulaWarning, SymbolicRegressor, fit_dynamics

BUDGET = {"method": "gp", "max_evals": 500_000, "n_jobs": 1, "random_state": 0}

OPTIONS = {
    "guesses": {"guesses": ["a*x0*x2/x1"]},
    "holdout": {"holdout": 0.2},
    "nested_constraints": {"nested_constraints": {"exp": {"exp": 0, "sin": 0}}},
    "required_variables": {"required_variables": ["x1"]},
    "own operator": {"unary_operators": ["exp", "sin", "decay(u) = exp(-u)"]},
    "monotonic": {"monotonic": {"x0": 1}},
    "bounds": {"bounds": (0, None)},
    "template": {"template": "A*x0*exp(-f(x1)/x2)"},
    **{f"{name} loss": {"loss": name} for name in ("relative", "absolute", "huber", "poisson")},
}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def list_features(rows, folder):
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (rows, 3))
    y = 2.7 * X[:, 0] * np.exp(-0.6 * X[:, 1] / X[:, 2]) + 0.05 * random.standard_normal(rows)
    t = np.linspace(0, 10, rows)
    swing = np.column_stack([np.sin(t), np.cos(t)]) + 0.01 * random.standard_normal((rows, 2))

    def fit(options=None, target=y, **arguments):
        return lambda: SymbolicRegressor(**BUDGET | (options or {})).fit(X, target, **arguments)

    fitted = fit({"warm_start": True})()
    half = {"max_evals": BUDGET["max_evals"] // 2}  # the budget is for each target
    return {
        "plain": fit(),
        **{name: fit(options) for name, options in OPTIONS.items()},
        "y_err": fit(y_err=0.05),
        "units": fit(X_units=["m", "s", "s"], y_units="m"),
        **{
            f"{count} groups": fit(
                target=y * (1 + np.arange(rows) % count / count), groups=np.arange(rows) % count
            )
            for count in (10, 100)
        },
        "two targets": fit(half, np.column_stack([y, y * X[:, 1]])),
        "dynamics": lambda: fit_dynamics(t, swing, **BUDGET | half),
        "warm_start": lambda: fitted.fit(X, y),
        "bands": lambda: fitted.predict_interval(X),
        "exports": lambda: [
            fitted.latex_table(),
            fitted.source("c"),
            fitted.numpy()(X),
            fitted.pytorch(),
        ],
        "report": lambda: fitted.report(folder / "report.html", X, y),
    }


def main():
    warnings.simplefilter("ignore", FormulaWarning)
    with tempfile.TemporaryDirectory() as folder:
        small, large = (list_features(rows, Path(folder)) for rows in (100, 100_000))
        for work in small.values():  # so that no import is timed
            work()
        times = {name: np.array([seconds(small[name]), seconds(large[name])]) for name in small}
    print("a plain fit: {:.2f} s on 100 rows, and {:.2f} s on 100,000".format(*times["plain"]))
    for name, each in times.items():
        print("{:20} {:5.1f} {:5.1f}".format(name, *each / times["plain"]))


if __name__ == "__main__":
    main()
