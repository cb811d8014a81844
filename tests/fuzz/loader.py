"""Fuzzes the model loader. An input's first byte picks a saved model, and each two after it one
piece of damage. An odd byte at the end also overwrites a byte of the file."""

import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["symcore"]):
    from damage import damage, open_and_use

    import symcore.export.report
    import symcore.export.to_sympy

folder = tempfile.TemporaryDirectory()
path = Path(folder.name, "model.json")
outcomes = Counter()


def saved_models():
    """The files of each version, and some kinds of fit that they lack."""
    yield from (each.read_text() for each in Path(__file__).parents[1].glob("formats/*.json"))
    X = np.random.default_rng(0).uniform(1, 3, (40, 2))
    groups = np.arange(40) % 2
    y = (2.2 + groups) * X[:, 0] + 0.01 * np.random.default_rng(1).standard_normal(40)
    for options, arguments in [
        ({"guesses": ["a*sqrt(x0)"], "bounds": (None, 100), "monotonic": {"x0": 1}}, {}),
        ({"loss": "huber", "nested_constraints": {"sin": {"cos": 0}}}, {}),
        ({"loss": "relative"}, {"groups": groups}),
        ({"template": "a*x0 + f(x1)"}, {}),
    ]:
        model = symcore.SymbolicRegressor(
            "gp", max_evals=2000, maxsize=8, n_jobs=1, random_state=0, **options
        )
        model.fit(X, y, **arguments).save(path)
        yield path.read_text()


def fuzz(data):
    content = json.loads(MODELS[sum(data[:1]) % len(MODELS)])
    for start in range(1, len(data) - 1, 2):
        damage(content, random.Random(data[: start + 2]))
    text = bytearray(json.dumps(content).encode())
    if data and len(data) % 2 == 0:
        text[random.Random(data).randrange(len(text))] = data[-1]
    path.write_bytes(text)
    outcomes["opened" if open_and_use(path) else "refused"] += 1
    if outcomes.total() % 500 == 0:
        print(dict(outcomes), file=sys.stderr)


MODELS = list(saved_models())
atheris.Setup(sys.argv, fuzz)
atheris.Fuzz()
