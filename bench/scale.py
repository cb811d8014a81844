"""Speed through each interface, from the start of a process to ten million rows.

Name the parts to run: start, predict, limit, long, wide. The default is all of them.
"""

import resource
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from symcore import Expression, FormulaWarning, SymbolicRegressor, evaluate

PLANETS = """a,period
0.3871,87.969
0.7233,224.701
1.0000,365.256
1.5237,686.980
5.2034,4332.59
9.5371,10759.22
"""
PREDICTED = {
    "2.5*x0*x1/x2**2": lambda x0, x1, x2, *_: 2.5 * x0 * x1 / x2**2,
    "x0*exp(-x1/x2) + x3*x4": lambda x0, x1, x2, x3, x4: x0 * np.exp(-x1 / x2) + x3 * x4,
    "x0*sin(x1)/sqrt(1 + x2**2)": lambda x0, x1, x2, *_: x0 * np.sin(x1) / np.sqrt(1 + x2**2),
}
LONG_LAW = "2.713*x0*x1*exp(-x2/x3)"
WIDE_LAWS = {  # each with the range of its columns
    "a*b*c": (-2, 2),
    "a*b + c": (-2, 2),
    "a + b*c/4": (-2, 2),
    "a*sin(b) + c**2": (-3, 3),
    "a**2 + b**2 - c": (-2, 2),
    "a*b/c**2": (1, 5),
    "a*exp(-b/c)": (1, 5),
    "a/(b + c)": (1, 5),
    "c*sqrt(a**2 + b**2)": (1, 5),
    "a*log(b/c)": (1, 5),
}


def fastest(work, number=1, repeat=15):
    return min(timeit.repeat(work, number=number, repeat=repeat)) / number


def start():
    def process(*arguments):
        command = [sys.executable, *arguments]
        return fastest(lambda: subprocess.run(command, check=True, capture_output=True), repeat=7)

    baseline = process("-c", "import pandas, sympy")
    print(f"import pandas, sympy: {baseline:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "planets.csv")
        file.write_text(PLANETS)
        for name, arguments in {
            "import symcore": ["-c", "import symcore"],
            "--help": ["-m", "symcore", "--help"],
            "Kepler's law": ["-m", "symcore.run", file],
            "the bundled example": ["-m", "symcore.run"],
        }.items():
            print(f"{name}: {process(*arguments) / baseline:.2f} of that")


def predict():
    X = np.random.default_rng(0).uniform(1, 3, (1_000_000, 5))
    tables = {"rows": X, "columns": np.asfortranarray(X)}
    for text, law in PREDICTED.items():
        model = SymbolicRegressor(guesses=[text], random_state=0).fit(X[:500], law(*X[:500].T))
        for layout, table in tables.items():
            assert np.allclose(model.predict(table), law(*table.T))
            plain = fastest(lambda: law(*table.T))  # noqa: B023
            speeds = [
                plain / fastest(lambda: model.set_params(n_jobs=jobs).predict(table))  # noqa: B023
                for jobs in (1, None)
            ]
            print(f"{text}, by {layout}: {speeds[0]:.1f}x NumPy, and {speeds[1]:.1f}x on all cores")
    for table in (X[:500], pd.DataFrame(X[:500], columns=list("abcde"))):
        row = table[:1]
        ours, theirs = (
            fastest(lambda: each.predict(row), 200)  # noqa: B023
            for each in (
                SymbolicRegressor().fit(table, X[:500, 0] / X[:500, 1]),
                LinearRegression().fit(table, X[:500, 0]),
            )
        )
        print(f"one row of a {type(row).__name__}: {ours / theirs:.2f} of LinearRegression's time")


def limit():
    """A long run of one operator on a register keeps the processor's unit for it full."""
    X = np.asfortranarray(np.random.default_rng(0).uniform(0.99, 1.01, (4096, 2)), np.float32)
    costs = {}
    for symbol in "+/":
        formulas = [Expression.parse("a" + f"{symbol}b" * 90, ["a", "b"])] * 20
        costs[symbol] = fastest(lambda: evaluate(formulas, X), repeat=200) / (90 * 20 * len(X))  # noqa: B023
    print(
        f"float32: {1e-9 / costs['+']:.1f} sums and {1e-9 / costs['/']:.1f} quotients a nanosecond"
    )


def fit_long(rows, noise):
    """In a process of its own. The peak of memory is the data's and the fit's, over the data's."""
    import torch  # noqa: F401 - as any import, it does not count

    def peak():
        return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    imports = peak()
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (rows, 5))
    (y,) = evaluate([Expression.parse(LONG_LAW, [f"x{k}" for k in range(5)])], X)
    for block in np.array_split(y, 100):
        block += noise * random.standard_normal(len(block))
    began = time.perf_counter()
    model = SymbolicRegressor(random_state=0).fit(X, y)
    seconds = time.perf_counter() - began
    return model.formula(), seconds, (peak() - imports) / (X.nbytes + y.nbytes)


def long():
    for noise in (0, 0.05):
        for rows in (1_000_000, 10_000_000):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                formula, seconds, memory = pool.submit(fit_long, rows, noise).result()
            print(f"{rows:,} rows, noise {noise}: {seconds:.2f} s, {memory:.2f}x memory, {formula}")


def wide(seed=0):
    """A formula counts if it has the law's columns, and is ten times nearer to it than the data."""
    random, found = np.random.default_rng(seed), 0
    for text, (low, high) in WIDE_LAWS.items():
        X = random.uniform(low, high, (2000, 200))
        columns = random.choice(200, 3, replace=False)
        law = Expression.parse(text, ["a", "b", "c"])
        (y,) = evaluate([law], X[:, columns])
        began = time.perf_counter()
        model = SymbolicRegressor(random_state=seed).fit(
            X, y + 0.01 * y.std() * random.standard_normal(2000)
        )
        seconds = time.perf_counter() - began
        formula = model.expression()
        found += (
            set(formula._columns()) == set(columns)
            and np.std(model.predict(X) - y) < 0.001 * y.std()
            and formula.complexity <= law.complexity + 4
            and seconds < 10
        )
        print(f"{text:22} {seconds:4.1f} s  {model.formula()}")
    print(f"{found} of {len(WIDE_LAWS)} within 10 s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", FormulaWarning)
    parts = {each.__name__: each for each in (start, predict, limit, long, wide)}
    for name in sys.argv[1:] or parts:
        parts[name]()
