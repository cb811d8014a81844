import signal

import numpy as np
import pytest
from hypothesis import settings

from symcore import SymbolicRegressor

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# A background job ignores Ctrl-C, and the tests that send it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def X():
    return np.random.default_rng(0).uniform(1, 3, (200, 3))


@pytest.fixture
def noisy(X):
    """A target that no formula fits exactly, so that a search never ends early."""
    noise = 0.05 * np.random.default_rng(1).standard_normal(len(X))
    return X[:, 0] * np.exp(-X[:, 1] / X[:, 2]) + noise


def quick(**options):
    return SymbolicRegressor(**{"method": "gp", "max_evals": 100_000, "random_state": 0} | options)


def gaussian(deviation, rows=200, seed=1):
    return deviation * np.random.default_rng(seed).standard_normal(rows)
