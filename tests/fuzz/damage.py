"""Damages the content of a model file, and uses whatever still opens."""

import copy
import json
import math
import warnings

import numpy as np

from symcore import SymbolicRegressor
from symcore.cli import display

NUMBERS = [0, -1, 2, 0.5, -0.0, 5e-324, 1e-300, 1.7e308, -1.7e308, 2**53, 2**64, 10**400]
STRAYS = [*NUMBERS, math.nan, math.inf, "inf", "-inf", None, True, "", "c0", "\ud800", "\0", [], {}]
FORMULAS = [
    *["1/0", "0/0", "9**9**9**9", "(2*@)**9007199254740991", "exp(exp(exp(1e308)))", "1.79e308"],
    *["sqrt(-1)", "max(@, log(-1))", "min(@, 1/0)", "@**-@", "-@", "@ - @", "0*@", "@/0", "@/0.0"],
    *["cbrt(@)", "erf(@)", "abs(@)/@", "@*pi", "(@)**(3/2)", "exp(-@/2)", "1/(1/@ + 1e-300)"],
    *["sin(" * 45 + "@" + ")" * 45, "tanh(1 + 2*" * 30 + "@" + ")" * 30, "-" * 45 + "@"],
]


def places(node):
    """Each container inside `node`, with each of its keys."""
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damage(content, random):
    """Changes one entry in place. Most changes keep its type, to get past the first checks."""
    everywhere = list(places(content))
    # By name first, or the many numbers of the arrays would take nearly every change.
    name = random.choice(sorted({key for _, key in everywhere if isinstance(key, str)}))
    name = "formula" if random.random() < 0.15 else name
    node, key = random.choice([each for each in everywhere if each[1] == name] or everywhere)
    while isinstance(node[key], list) and node[key] and random.random() < 0.7:
        node, key = node[key], random.randrange(len(node[key]))
    value, draw = node[key], random.random()
    if draw < 0.1:
        del node[key]
    elif draw < 0.25:
        node[key] = copy.deepcopy(random.choice(STRAYS))
    elif draw < 0.4:
        other, place = random.choice([each for each in everywhere if each[1] == key] or everywhere)
        node[key] = copy.deepcopy(other[place])
    elif isinstance(value, str):
        node[key] = _damage_text(value, random)
    elif isinstance(value, list):
        node[key] = copy.deepcopy(random.choice([value[1:], value[::-1], value + value[:1]]))
    else:
        node[key] = random.choice(NUMBERS)


def _damage_text(text, random):
    if random.random() < 0.7:
        return random.choice(FORMULAS).replace("@", f"({text[:500]})")
    cut = random.randint(0, len(text))
    return text[:cut] + random.choice("`()*-+.,e0 \n\\$<") + text[cut + random.randint(0, 2) :]


def open_and_use(path):
    """Whether the file opens. It must be refused with a ValueError, or else work in every way."""
    try:
        model = SymbolicRegressor.load(path)
    except ValueError:
        return False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's, of absurd numbers
        for row in range(max(len(front.equations) for front in model._model.fronts)):
            _use_row(model, [row % len(front.equations) for front in model._model.fronts])
        _use_whole(model)
    model.save(path)
    assert SymbolicRegressor.load(path).expression() == model.expression()
    return True


def _use_row(model, index):
    X = np.outer([1.5, 0, -2], np.arange(1, model.n_features_in_ + 1))
    forms = [each.estimates.form for each in model._model.pick(index)]
    known = [set(form.groups) for form in forms if form.varying]
    if labels := set.intersection(*known) - {"", "nan", "NaT", "<NA>"} if known else {"any"}:
        groups = np.array([min(labels)] * len(X), object)
        if known and min(labels).endswith("\0"):  # NumPy drops it, so that no fit has this label
            return
        assert len(model.predict(X, index, return_std=True, groups=groups)[0]) == len(X)
        assert len(model.predict_interval(X, index, groups=groups)[0]) == len(X)
        assert model.latex(index, group=groups[0])
    assert model.formula(index)
    assert model.sympy(index) is not None
    assert model.source("c", index)
    compile(model.source("python", index), "formula.py", "exec")


def _use_whole(model):
    for result in ("equations_", "alternatives_", "parameters_", "covariance_", "warnings_"):
        assert getattr(model, result) is not None
    assert model.latex_table()
    assert model._repr_html_().encode()
    assert json.loads(display.as_json(model._model))
