"""The answer does not depend on the processor's vectors, nor on the number of its cores."""

import os
import subprocess
import sys

import pytest

from symcore import _core
from symcore.expression import _count_cores, count_threads

SEARCH = """
import numpy as np
from symcore.run import find_model
from symcore.data.arrays import as_dataset
from symcore.options import Options
X = np.random.default_rng(0).uniform(1, 3, (150, 3))
y = X[:, 0] / (X[:, 1] + X[:, 2] ** 2) + np.random.default_rng(1).normal(0, 0.01, 150)
(front,) = find_model([as_dataset(X, y)], Options("gp", max_evals=60_000, random_state=0)).fronts
print([str(each.expression) for each in front.equations])
"""


def run_with(kernels, program):
    return subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"SYMCORE_KERNELS": kernels},
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_environment_chooses_the_kernels():
    program = "from symcore import _core; print(_core.KERNELS)"
    assert run_with("baseline", program).stdout.strip() == "baseline"
    assert "SYMCORE_KERNELS is 'avx9'" in run_with("avx9", program).stderr


@pytest.mark.skipif("avx512" not in _core.AVAILABLE_KERNELS, reason="it needs AVX-512")
def test_one_seed_gives_one_answer_on_avx2_and_avx512():
    wide, narrow = (run_with(kernels, SEARCH).stdout for kernels in ("avx512", "avx2"))
    assert "x0" in wide
    assert wide == narrow


def test_all_cores_are_those_of_the_quota_and_of_joblibs_share(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 6)
    monkeypatch.setattr("symcore.expression._count_cores", _count_cores.__wrapped__)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [count_threads(n_jobs) for n_jobs in (None, -1, -2, 9)] == [6, 6, 5, 9]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert [count_threads(n_jobs) for n_jobs in (None, -1)] == [2, 6]
