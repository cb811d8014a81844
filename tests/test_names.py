"""Any name of a column, a target or a group is only ever text."""

import base64
import json
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy
from conftest import gaussian, quick
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from test_exports import assert_exports_give

from symcore import SymbolicRegressor
from symcore.cli import display
from symcore.export.names import printable

# The first two of each are the law's columns, and the last is its target.
TRIPLES = [
    ("E", "I", "S"),
    ("N", "pi", "gamma"),
    ("lambda", "sin", "pi"),
    ("θ", "flow rate (m³/s)", "流量"),
    ("x1", "x10", "x0"),
    ("c0", "u0", "c1"),
    ("`a``b`", 'it\'s "so"', "`"),
    ("two\n\nlines", "\x1b[31m\0", "\r\u2028\u202e"),
    ("<script>", "[bold]", "</title>&amp;[/]"),
    ("50%", "_", "{0}#~^"),
    ("$x^{$", "*/ ??/", r"$\frac$"),
    ("", "ends\\", ""),
    ("__import__('os').abort()", "# coding: rot13", "\\"),
]


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


def table(names):
    values = np.random.default_rng(0).uniform(1, 3, (2, 60))
    y = 2.87 * values[0] ** 2 / values[1] + gaussian(0.01, 60)
    return pd.DataFrame(values.T, columns=names[:2]), pd.Series(y, name=names[2])


def small(**options):
    return quick(max_evals=2000, n_jobs=1, **options)


@pytest.fixture(scope="module", params=TRIPLES, ids=ascii)
def names(request):
    return request.param


@pytest.fixture(scope="module")
def model(names):
    return small().fit(*table(names))


def test_the_law_is_found_in_its_own_names(names, model):
    a, b = map(sympy.Symbol, names[:2])
    assert float(model.sympy() * b / a**2) == pytest.approx(2.87, rel=1e-2)


def test_each_export_computes_the_law(tmp_path, names, model):
    X, _ = table(names)
    assert_exports_give(model.predict(X), model, X.to_numpy(), tmp_path)


def test_columns_are_matched_by_name_after_saving_and_pickling(tmp_path, names, model):
    X, _ = table(names)
    model.save(tmp_path / "law.json")
    for copy in (SymbolicRegressor.load(tmp_path / "law.json"), pickle.loads(pickle.dumps(model))):
        for predict in (copy.predict, copy.numpy()):
            np.testing.assert_allclose(predict(X.iloc[:, ::-1]), model.predict(X))
        result = json.loads(display.as_json(copy._model))
        assert (*result["variables"], result["target"]) == names


def test_guesses_and_templates_take_names_in_backquotes(names):
    X, y = table(names)
    a, b = map(quoted, names[:2])
    guessed = small(guesses=[f"k*{a}**2/{b}"]).fit(X, y).alternatives_.query("is_guess")
    assert guessed.r2.item() > 0.999
    filled = small(template=f"{a}**2*f({b})").fit(X, y)
    assert filled.score(X, y) > 0.999


def test_latex_has_no_command_or_special_character_from_a_name(model):
    _, _, _, _, *rows, _, _ = model.latex_table().splitlines()
    assert len(rows) == len(model.equations_)
    for row in rows:
        bare = re.sub(r"\\[\\&%$#_{}]", "", row)
        assert [bare.count(mark) for mark in "$&%#<"] == [2, 3, 0, 0, 0]
        assert bare.count("{") == bare.count("}")
        assert bare.isprintable()


def test_html_shows_names_as_text(tmp_path, names, model):
    model.report(tmp_path / "report.html", *table(names))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ElementTree.fromstring(re.search("<title>.*</title>", page)[0]).text.endswith(
        printable(names[2])
    )
    body = re.search("<body>.*</body>", re.sub("(<img [^>]*)>", r"\1/>", page), re.DOTALL)[0]
    for markup in (body, model._repr_html_()):
        assert ElementTree.fromstring(markup).findtext(".//code") == printable(model.formula())
    images = re.findall('base64,([^"]*)', page)
    fit = ElementTree.fromstring(base64.b64decode(images[0]))
    assert printable(names[2]) in "".join(fit.itertext())


def test_the_terminal_shows_names_as_text(capsys, names, model):
    display.show_model(model._model)
    lines = capsys.readouterr().out.split("\n")
    assert lines[-2] == printable(f"{names[2]} = {model.formula()}")
    assert all(line.isprintable() for line in lines)


def test_control_characters_are_spelled_out():
    assert printable("θ\n\x1b\u202e\\") == "θ\\n\\x1b\\u202e\\"


@pytest.mark.filterwarnings("ignore:Glyph")
def test_plots_show_names_as_text(names):
    X, y = table(names)
    groups = np.resize([f"_{names[0]}.", f"{names[2]}."], len(y))
    model = small(template=f"k*{quoted(names[0])}").fit(X, y, groups=groups)
    axes = model.plot(X, y, groups=groups, ax=Figure((2, 2)).subplots())
    FigureCanvasAgg(axes.figure).draw()
    assert (axes.get_xlabel(), axes.get_ylabel()) == (printable(names[0]), printable(names[2]))
    legend = {text.get_text() for text in axes.get_legend().get_texts()}
    assert legend > {f" {printable(group)}" for group in groups}
