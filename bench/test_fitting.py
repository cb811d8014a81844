"""Constant fits a second. One round is 100 children, fitted as the search does it."""

import numpy as np
import pytest

from symcore import Expression, evaluate
from symcore.data.arrays import as_dataset
from symcore.options import Options
from symcore.search.budget import Budget
from symcore.search.driver import Search
from symcore.search.task import Task

# Each law, and a child that has its shape but wrong numbers.
CASES = {
    "monomial": ("2.7*x0*x1**2/x3", "x0*x1/x2"),
    "bracket": ("x0*x1/sqrt(1 + 0.3*x2**2/x3**2)", "x0/sqrt(1 + x2/x3)"),
    "two factors": ("x0*exp(-0.6*x1/x2)*sin(0.8*x3)", "x0*exp(-x1/x2)*sin(x3)"),
}


@pytest.mark.parametrize("case", CASES)
def test_fit(benchmark, case):
    X = np.random.default_rng(0).uniform(1, 2, (1000, 4))
    law, child = (Expression.parse(text, ["x0", "x1", "x2", "x3"]) for text in CASES[case])
    engine = Search(Task(as_dataset(X, evaluate([law], X)[0]), Options()), Budget(), 0).engine

    benchmark.group = "fits"
    assert benchmark(engine.screen, child, 100) < 1e-6
