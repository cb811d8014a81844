"""A model as HTML: a fragment for notebooks, and one page that needs nothing else."""

from __future__ import annotations

import base64
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from symcore.data.arrays import Dataset
from symcore.export import plots
from symcore.export.mathml import to_mathml
from symcore.export.names import as_html
from symcore.export.tables import describe_fit, parameter_rows, remarks
from symcore.files import REPORT, write_output
from symcore.result.bands import Bands
from symcore.result.digits import format_measurement
from symcore.result.front import Equation, Front
from symcore.result.model import Model

STYLE = Path(__file__).with_name("report.css")
PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
{body}
<footer>Found by symcore. The errors of the constants are conditional on the formula. The bands also
allow for doubt about it.</footer>
</body>
</html>
"""  # noqa: E501


def summary(model: Model, chosen: Sequence[Equation]) -> str:
    each = zip(model.fronts, chosen, model.labels.targets, strict=True)
    body = "".join(_headline(*parts) + _times(model) + _constants(parts[1]) for parts in each)
    # A notebook would otherwise typeset whatever stands between two dollar signs in the names.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def write_report(
    model: Model, chosen: Sequence[Equation], targets: Sequence[Dataset], path: Path
) -> None:
    sections = [
        f"<section><h1>The formula for {as_html(name)}</h1>"
        + _headline(front, equation, name)
        + _times(model)
        + _constants(equation)
        + _figures(front, equation, data, name)
        + _alternatives(front)
        + _sizes(front, equation)
        + "</section>"
        for front, equation, data, name in zip(
            model.fronts, chosen, targets, model.labels.targets, strict=True
        )
    ]
    title = as_html(f"symcore: {', '.join(model.labels.targets)}")
    page = PAGE.format(title=title, style=STYLE.read_text("utf-8"), body="\n".join(sections))
    write_output(path, page.encode(), REPORT)


def _typeset(equation: Equation, target: str | None = None) -> str:
    return to_mathml(equation.rounded(), target)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are markup."""
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return (
        f'<div class="scroll"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def _headline(front: Front, equation: Equation, target: str) -> str:
    facts = [f"R² = {equation.r2:z.6f} on {front.rows:,} rows"]
    if equation.holdout_r2 is not None:
        facts.append(f"{equation.holdout_r2:z.6f} on held-out rows")
    if equation.estimates.reduced_chi2 is not None:
        facts.append(f"reduced χ² = {equation.estimates.reduced_chi2:.3g}")
    warnings = "".join(f'<p class="warning">{as_html(each)}</p>' for each in equation.warnings)
    return (
        f'<div class="formula scroll">{_typeset(equation, target)}</div>'
        f"<p><code>{as_html(equation.estimates.format())}</code></p>"
        f"<p>{'; '.join(facts)}. {as_html(' '.join(describe_fit(front, equation)))}</p>{warnings}"
    )


def _times(model: Model) -> str:
    return "".join(f"<p>{as_html(each)}</p>" for each in model.labels.describe_times())


def _constants(equation: Equation) -> str:
    rows = parameter_rows(equation)
    if not rows:
        return "<p>It has no fitted constant.</p>"
    has_units = "unit" in rows[0]
    cells = (
        [
            as_html(row["name"]),
            format_measurement(row["value"], row["std_error"]),
            " to ".join(
                format_measurement(row[end], row["std_error"], False) for end in ("low", "high")
            )
            if math.isfinite(row["high"] - row["low"])
            else "",
            *([as_html(row["unit"])] if has_units else []),
        ]
        for row in rows
    )
    return (
        "<h2>Constants, if this formula is the law</h2>"
        f'<div class="scroll">{to_mathml(equation.estimates.form.expression)}</div>'
        + _table(["Name", "Value ± standard error", "95% interval", *(["Unit"] * has_units)], cells)
    )


def _figures(front: Front, equation: Equation, data: Dataset, target: str) -> str:
    images = []
    for title, draw, arguments in [
        ("Fit", plots.plot_fit, (Bands(equation, front), data, target)),
        ("Residuals", plots.plot_residuals, (equation, data, target)),
        ("Accuracy against size", plots.plot_front, (front, equation)),
    ]:
        figure = plots.new_figure((4.2, 3.3))
        draw(figure.subplots(), *arguments)  # type: ignore[operator]
        image = base64.b64encode(plots.as_svg(figure)).decode()
        images.append(
            f"<figure><figcaption>{title}</figcaption>"
            f'<img alt="{title}" src="data:image/svg+xml;base64,{image}"></figure>'
        )
    return f'<div class="figures">{"".join(images)}</div>'


def _alternatives(front: Front) -> str:
    rows = [
        [f"{each.weight:.1%}", _typeset(each) + as_html(remarks(each)), f"{each.r2:z.6f}"]
        for each in front.alternatives
    ]
    rows.append([f"{front.doubt:.1%}", "none of these", ""])
    note = "<p>Each weight is the chance that the law has that shape.</p>"
    return "<h2>Runners-up</h2>" + note + _table(["Weight", "Formula", "R²"], rows)


def _sizes(front: Front, chosen: Equation) -> str:
    rows = (
        [
            f"{each.expression.complexity}{' ★' * (each is chosen)}",
            _typeset(each),
            f"{each.r2:z.6f}",
        ]
        for each in front.equations
    )
    table = _table(["Size", "Formula", "R²"], rows)
    return f"<details><summary>The best formula of each size</summary>{table}</details>"
