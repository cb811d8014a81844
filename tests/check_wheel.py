"""cibuildwheel's test of an installed wheel. It needs NumPy and SciPy alone."""

from importlib import metadata

import numpy as np

from symcore import Expression, evaluate
from symcore.data.arrays import as_dataset
from symcore.options import Options
from symcore.run import find_model

SHIPPED = {
    *("weights.safetensors", "pendulum.csv", "feynman.csv", "report.css", "py.typed", "_core.pyi"),
    *("LICENSE", "eigen.txt", "pybind11.txt", "xsimd.txt"),
}

missing = SHIPPED - {file.name for file in metadata.files("symcore")}
assert not missing, f"the wheel lacks {missing}"

X = np.random.default_rng(0).uniform(1, 3, (200, 2))
a, b = X.T
formula = Expression.parse("2.5*exp(-a)*sin(b/2) + log(a)*b**1.7", ["a", "b"])
expected = 2.5 * np.exp(-a) * np.sin(b / 2) + np.log(a) * b**1.7
np.testing.assert_allclose(evaluate([formula], X)[0], expected, rtol=1e-13)
np.testing.assert_allclose(evaluate([formula], X.astype(np.float32))[0], expected, rtol=1e-5)

y = a / np.sqrt(1 + b**2)
(front,) = find_model([as_dataset(X, y)], Options("gp", n_jobs=2, random_state=0)).fronts
found = front.equations[front.choose()].expression
np.testing.assert_allclose(evaluate([found], X)[0], y, rtol=1e-9)
print(f"Found {found}")
