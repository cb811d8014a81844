"""How often do 95% intervals hold the truth, and how often does pure noise get a formula?

Each draw is a whole search. An interval is conditional on the formula, so a draw counts if the
search returns the law's shape with all its constants fitted.
"""

import argparse
import warnings

import numpy as np
from scipy.signal import lfilter

from symcore import Expression, FormulaWarning, SymbolicRegressor, _core, evaluate

NAMES = ["x0", "x1"]

# The law, as the search writes it, its rows, and its noise.
CASES = {
    "few rows": ("{}*x0**2/x1", 15, "absolute"),
    "decay": ("{}*x0*exp(-{}*x1)", 200, "absolute"),
    "saturation": ("{}*x0/(1 + {}*x1**2)", 200, "given"),
    "relative noise": ("{}*x0**3*exp(-{}*x1)", 200, "relative"),
    "correlated noise": ("{}*x0*x1 + {}", 300, "correlated"),
}


def search(X, y, seed, **arguments):
    model = SymbolicRegressor("gp", max_evals=20_000, n_jobs=1, random_state=seed, textbook=False)
    return model.fit(X, y, **arguments)


def draw(case, seed):
    """Whether each constant's interval holds it, and the share of new rows in the band."""
    pattern, rows, noise = CASES[case]
    random = np.random.default_rng(seed)
    truth = [random.uniform(2, 9), random.uniform(0.4, 1.4)][: pattern.count("{}")]
    law = Expression.parse(pattern.format(*truth), NAMES)
    X = random.uniform(1, 3, (2 * rows, 2))
    (y,) = evaluate([law], X)
    errors = 0.03 * (
        y if noise == "relative" else y.std() * (X[:, 0] / 2 if noise == "given" else 1)
    )
    shocks = random.standard_normal(2 * rows)
    y += errors * (lfilter([0.6], [1, -0.8], shocks) if noise == "correlated" else shocks)

    model = search(X[:rows], y[:rows], seed, y_err=errors[:rows] if noise == "given" else None)
    if _shape(model.expression()) != _shape(law):
        return None
    table, (low, high) = model.parameters_, model.predict_interval(X[rows:])
    return (table.low <= truth) & (truth <= table.high), np.mean(
        (low < y[rows:]) & (y[rows:] < high)
    )


def _shape(formula):
    return str(_core.lift(formula, [f"c{k}" for k in range(len(_core.numbers(formula)))]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    draws = parser.parse_args().draws
    warnings.simplefilter("ignore", FormulaWarning)

    for case in CASES:
        results = [result for seed in range(draws) if (result := draw(case, seed))]
        constants, bands = (np.mean(each) for each in zip(*results, strict=True))
        print(
            f"{case}: the law in {len(results)} of {draws};"
            f" intervals hold {constants:.1%}, bands {bands:.1%}"
        )
    for rows in (10, 30, 300):
        tables = (
            np.random.default_rng(seed).standard_normal((rows, 4)) + 5 for seed in range(draws)
        )
        stories = sum("x" in search(table[:, :3], table[:, 3], 0).formula() for table in tables)
        print(f"pure noise, {rows} rows: a formula for {stories} of {draws}")


if __name__ == "__main__":
    main()
