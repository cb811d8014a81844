"""Runs the examples in the docs, on a small budget and without the transformer. A comment after
`print(...)` is checked if it is a formula or a number, with ... for any digits."""

import contextlib
import io
import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest
from typer.testing import CliRunner

from symcore.cli.app import app

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"```(python|sh)\n(.*?)```", re.DOTALL)
CLAIM = re.compile(r"^print\(.*\)  # ((?:[\d\[]|\w+\*).*)$", re.MULTILINE)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/tutorial.md",
        "docs/guide.md",
        "docs/pysr.md",
        "docs/reference.md",
        "docs/files.md",
        "docs/scale.md",
    ],
)
def test_the_examples_run_and_print_what_they_claim(page, tmp_path, monkeypatch):
    monkeypatch.setattr("symcore.search.budget.DEFAULT_MAX_EVALS", 200_000)
    monkeypatch.setattr("symcore.search.budget.UNBUDGETED_EVALS", 100_000)
    monkeypatch.setattr("symcore.search.adviser.Adviser.advise", lambda *_: None)
    monkeypatch.setattr("secrets.randbits", lambda _: 0)
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "docs/moons.csv", tmp_path)
    matplotlib.use("agg")

    blocks, names = BLOCK.findall((ROOT / page).read_text(encoding="utf-8")), {}
    assert blocks
    for language, code in blocks:
        if language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, names)
            for claim in CLAIM.findall(code):
                assert re.search(re.escape(claim).replace(r"\.\.\.", r"\d*"), printed.getvalue())
        for command in re.findall("^symcore (.*)", code, re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(command, comments=True))
            assert result.exit_code == 0, result.stderr
