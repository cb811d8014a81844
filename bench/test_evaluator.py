"""Evaluator throughput: the same random formulas and rows through symcore, NumPy and Operon."""

import random

import numpy as np
import pytest

from symcore import Expression, evaluate

NAMES = ["a", "b", "c", "d", "e", "f"]
MIXES = {"arithmetic": (), "functions": ("exp", "log", "sin", "cos", "sqrt", "tanh")}
LEAVES = 14


def random_formula(draw, functions):
    """Joins random neighbours until one formula is left."""
    parts = [draw.choice(NAMES) for _ in range(LEAVES)]
    for place in draw.sample(range(LEAVES), 3):
        parts[place] = f"({parts[place]} + {draw.uniform(1, 2):.2f})"
    while len(parts) > 1:
        place = draw.randrange(len(parts) - 1)
        joined = f"({parts[place]} {draw.choice('+-*/')} {parts.pop(place + 1)})"
        parts[place] = (
            draw.choice(functions) if functions and draw.random() < 0.3 else ""
        ) + joined
    return parts[0]


def with_numpy(texts, X):
    scope = vars(np) | dict(zip(NAMES, X.T, strict=True))
    functions = eval(f"lambda: [{', '.join(texts)}]", scope)
    return np.errstate(all="ignore")(lambda: np.stack(functions()))


def with_symcore(texts, X):
    formulas = [Expression.parse(text, NAMES) for text in texts]
    return lambda: evaluate(formulas, X, n_jobs=1)


def with_operon(texts, X):
    operon = pytest.importorskip("pyoperon")
    if X.dtype != np.float32:
        pytest.skip("Operon is built for float32")
    dataset = operon.Dataset(X)
    columns = {NAMES[column.Index]: column.Hash for column in dataset.Variables}
    trees = [operon.InfixParser.Parse(text, columns) for text in texts]

    def run():
        values = np.empty((len(trees), len(X)), X.dtype)
        operon.EvaluateTrees(trees, dataset, operon.Range(0, len(X)), values.reshape(-1), 1)
        return values

    return run


@pytest.mark.parametrize("evaluator", [with_symcore, with_numpy, with_operon])
@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize(("formulas", "rows"), [(1000, 100), (300, 3000), (20, 100_000)])
@pytest.mark.parametrize("mix", MIXES)
def test_throughput(benchmark, mix, formulas, rows, precision, evaluator):
    X = np.asfortranarray(np.random.default_rng(0).uniform(1, 2, (rows, len(NAMES))), precision)
    draw = random.Random(0)
    texts = []
    while len(texts) < formulas:
        text = random_formula(draw, MIXES[mix])
        if np.abs(with_numpy([text], X[:100])()).max() < 1e3:
            texts.append(text)

    benchmark.group = f"{mix}, {formulas} formulas on {rows} rows, {precision}"
    values = benchmark(evaluator(texts, X))
    expected = with_numpy(texts, X.astype(float))()
    assert np.isclose(values, expected, rtol=1e-2, atol=1e-4, equal_nan=True).mean() > 0.99
