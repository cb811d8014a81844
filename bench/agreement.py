"""Do `predict`, each export and the listed loss agree, on formulas that real searches return?

The formulas are all the rows of `equations_` from small fits to random tables. None is left out.
A value's gap is its distance from the prediction, as a share of that prediction or of the median
one, whichever is larger: near a zero of the formula no relative error is bounded. Two values that
are not finite agree, and one alone has an infinite gap. The loss's gap is plainly relative.
"""

import argparse
import ctypes
import pickle
import runpy
import subprocess
import tempfile
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
import sympy
import torch

from symcore import Expression, FormulaWarning, SymbolicRegressor, _core, evaluate

TOLERANCE = 1e-9
ROWS = 60
UNARY = [name for name, operands in _core.ARITY.items() if operands == 1 and name != "neg"]
OWN_UNARY, OWN_BINARY = "bell(u) = 1/(1 + 0.5*u**2)", "hyp(u, v) = sqrt(u**2 + v**2)"
C_FLAGS = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-lm"]


@dataclass(frozen=True)
class Checked:
    formula: Expression
    fitted: dict[str, float]  # the gap of each export on the rows of the fit, and of the loss
    unseen: dict[str, float]  # on those rows with other signs, and with zeros


def exports(model, index, folder):
    """Each way to take a row of `equations_` away, as a function of an array."""
    folder = Path(tempfile.mkdtemp(dir=folder))  # a library is loaded once for each path
    (folder / "law.py").write_text(model.source("python", index))
    (folder / "law.c").write_text(model.source("c", index))
    subprocess.run(["cc", "law.c", "-o", "law.so", *C_FLAGS], cwd=folder, check=True)
    compiled = ctypes.CDLL(folder / "law.so").formula
    compiled.restype, compiled.argtypes = ctypes.c_double, [np.ctypeslib.ndpointer(float)]
    model.save(folder / "law.json")

    formula = model.expression(index)
    text = model.get_best(index).equation
    parsed = Expression.parse(text, formula.variables, formula.operators)
    # lambdify writes names into source code, so it is given none of the user's.
    plain = {sympy.Symbol(name): sympy.Symbol(f"v{k}") for k, name in enumerate(formula.variables)}
    with sympy.evaluate(False):
        renamed = model.sympy(index).xreplace(plain)
    lambdified = sympy.lambdify(list(plain.values()), renamed, ["scipy", "numpy"])
    return {
        "sympy": lambda X: lambdified(*X.T) + np.zeros(len(X)),
        "numpy": model.numpy(index),
        "pytorch": lambda X: model.pytorch(index)(torch.tensor(X)).detach().numpy(),
        "Python": runpy.run_path(folder / "law.py")["formula"],
        "C": lambda X: np.array([compiled(row) for row in np.ascontiguousarray(X)]),
        "text": lambda X: evaluate([parsed], X)[0],
        "file": lambda X: SymbolicRegressor.load(folder / "law.json").predict(X, index),
        "pickle": lambda X: pickle.loads(pickle.dumps(model)).predict(X, index),
    }


def gaps(functions, X, predicted):
    """The largest of each function."""
    finite = np.isfinite(predicted)
    sizes = np.abs(predicted[finite])
    scale = np.maximum(sizes, np.median(sizes) if finite.any() else 0) + np.finfo(float).tiny

    def gap(values):
        if np.iscomplexobj(values) or (np.isfinite(values) != finite).any():
            return np.inf
        return float((np.abs(values[finite] - predicted[finite]) / scale).max(initial=0))

    with np.errstate(all="ignore"):
        return {name: gap(function(X)) for name, function in functions.items()}


def random_law(random, names, unary, depth):
    if depth == 0:
        return f"{random.uniform(0.3, 1.5):.3f}*{random.choice(names)}"
    a, b = (random_law(random, names, unary, depth - 1) for _ in range(2))
    binary = ["{} + {}", "{} - ({})", "({})*({})", "({})/(2 + ({})**2)", "({})**3 + {}"]
    binary += ["min({}, {})", "max({}, {})", "hyp({}, {})"]
    if random.random() < 0.5:
        return f"{random.choice([*unary, 'bell'])}({a})"
    return random.choice(binary).format(a, b)


def random_fit(seed):
    """A model, with its table and weights. Every third has columns of very different sizes."""
    random = np.random.default_rng(seed)
    names = [f"x{k}" for k in range(random.integers(1, 4))]
    X = random.uniform(random.choice([-1, 0.1], len(names)), 1, (ROWS, len(names)))
    unary = random.choice(UNARY, 5, replace=False).tolist()
    y = np.nan
    while not np.isfinite(y).all():
        law = random_law(random, names, unary, 2)
        y = evaluate([Expression.parse(law, names, [OWN_UNARY, OWN_BINARY])], X)[0]
    y = y + random.choice([0, 1e-3, 0.05]) * y.std() * random.standard_normal(ROWS)
    if seed % 3 == 2:
        X, y = (
            X * 10.0 ** random.integers(-20, 20, len(names)),
            y * 10.0 ** random.integers(-30, 30),
        )
    weights = random.uniform(0.2, 2, ROWS) if seed % 2 else None
    model = SymbolicRegressor(
        "gp",
        max_evals=10_000,
        n_jobs=1,
        random_state=seed,
        binary_operators=[*"+-*/^", "min", "max", OWN_BINARY],
        unary_operators=[*unary, OWN_UNARY],
    )
    return model.fit(X, y, weights), X, y, weights


def check_formulas(folder):
    """An endless series, which is the same each time."""
    for seed in count():
        model, X, y, weights = random_fit(seed)
        other = X * np.random.default_rng(seed).choice([-1, 0, 1], X.shape, p=[0.45, 0.1, 0.45])
        for index, listed in enumerate(model.equations_.loss):
            functions, predicted = exports(model, index, folder), model.predict(X, index)
            loss = np.average((predicted - y) ** 2, weights=weights)
            yield Checked(
                model.expression(index),
                gaps(functions, X, predicted) | {"loss": abs(listed - loss) / (loss or 1)},
                gaps(functions, other, model.predict(other, index)),
            )


def report(title, results):
    print(f"\n| {title} | Worst gap | Past {TOLERANCE:g} |\n| --- | --- | --- |")
    for name in results[0][1]:
        found = np.array([each[name] for _, each in results])
        print(f"| {name} | {found.max():.1e} | {np.sum(found > TOLERANCE)} |")
    for formula, each in results:
        if past := {name: f"{gap:.1e}" for name, gap in each.items() if gap > TOLERANCE}:
            print(f"\n{formula}\n    {past}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formulas", type=int, default=1000)
    wanted = parser.parse_args().formulas
    warnings.simplefilter("ignore", FormulaWarning)
    with tempfile.TemporaryDirectory() as folder:
        checked = list(islice(check_formulas(folder), wanted))
    uses = Counter(kind for each in checked for kind in {node[0] for node in each.formula._nodes()})
    for name in ("bell", "hyp"):
        uses[name] = sum(f"{name}(" in str(each.formula) for each in checked)
    print("Formulas with each operator:", {name: uses[name] for name in [*_core.ARITY, *uses]})
    report("On the fitted rows", [(each.formula, each.fitted) for each in checked])
    report("On other signs, and zeros", [(each.formula, each.unseen) for each in checked])


if __name__ == "__main__":
    main()
