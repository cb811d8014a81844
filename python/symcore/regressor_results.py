"""What a fitted estimator can tell, and the forms in which its formula can be taken away."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import NotFittedError

from symcore.data.arrays import Array, Dataset, Groups, as_groups, require_finite
from symcore.data.frames import read_inputs
from symcore.data.inputs import gather
from symcore.export import source, tables
from symcore.export.latex import to_latex, to_latex_table
from symcore.expression import Expression
from symcore.options import SELECTIONS
from symcore.result.front import Equation, Exponent
from symcore.result.model import Model
from symcore.settings import require_choice

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Index = int | Sequence[int] | None
"""A row of `equations_`, or one for each target. None is the chosen formula."""

CONDITIONAL = "conditional on the formula"


class Results:
    """With several targets, each of these gives a list."""

    model_selection: str
    _model: Model

    @property
    def equations_(self) -> Any:
        """A DataFrame of the best formula of each size."""
        selection = self._selection
        return self._each(
            _frame(tables.equation_rows(front, front.choose(selection)))
            for front in self._fitted.fronts
        )

    @property
    def alternatives_(self) -> Any:
        """A DataFrame of the formulas that the data cannot rule out, and of the user's guesses."""
        return self._each(_frame(tables.alternative_rows(front)) for front in self._fitted.fronts)

    @property
    def parameters_(self) -> Any:
        """A DataFrame of the chosen formula's constants, with standard errors and 95% intervals.
        They are conditional on the formula."""

        def table(equation: Equation) -> pd.DataFrame:
            rows = tables.parameter_rows(equation)
            frame = _frame(
                rows,
                None if rows else ["name", "value", "std_error", "low", "high"],
            )
            frame.attrs["formula"] = str(equation.estimates.form.expression)
            return frame.set_index("name").rename_axis(index=None, columns=CONDITIONAL)

        return self._each(map(table, self._pick(None)))

    @property
    def covariance_(self) -> Any:
        """A DataFrame of those constants' covariance, conditional on the formula."""

        def table(equation: Equation) -> pd.DataFrame:
            labels = equation.estimates.form.labels
            frame = _frame(equation.estimates.covariance, labels).set_axis(labels)
            return frame.rename_axis(columns=CONDITIONAL)

        return self._each(map(table, self._pick(None)))

    @property
    def consistent_with_(self) -> Any:
        """For each of those constants that may well be an exact number, that number as text."""
        return self._each(map(tables.consistent_numbers, self._pick(None)))

    @property
    def exponents_(self) -> Any:
        """A DataFrame of the chosen formula's simple exponents, and what each is when fitted."""
        columns = [each.name for each in fields(Exponent)]
        return self._each(
            _frame([*map(astuple, each.exponents)], columns) for each in self._pick(None)
        )

    @property
    def doubt_(self) -> Any:
        """The chance that the law is none of `alternatives_`."""
        return self._each(front.doubt for front in self._fitted.fronts)

    @property
    def noise_(self) -> Any:
        """What the errors were taken to be: "absolute", "relative", "both", "poisson" or
        "bernoulli"; or "huber" or "laplace", for the losses with heavy tails."""
        return self._each(each.estimates.loss.name for each in self._pick(None))

    @property
    def outliers_(self) -> Any:
        """The positions of the rows that were set aside."""
        return self._each(np.array(front.outliers, np.intp) for front in self._fitted.fronts)

    @property
    def reduced_chi2_(self) -> Any:
        """None unless `y_err` was given."""
        return self._each(each.estimates.reduced_chi2 for each in self._pick(None))

    @property
    def holdout_score_(self) -> Any:
        """R² on the rows that were held out, or None."""
        return self._each(each.holdout_r2 for each in self._pick(None))

    @property
    def warnings_(self) -> Any:
        """Reasons to distrust the chosen formula."""
        return self._each(list(each.warnings) for each in self._pick(None))

    def get_best(self, index: Index = None) -> Any:
        """The chosen row of `equations_`."""
        return self._each(
            _frame(tables.equation_rows(front, front.choose(self._selection))).iloc[
                front.equations.index(equation)
            ]
            for front, equation in zip(self._fitted.fronts, self._pick(index), strict=True)
        )

    def expression(self, index: Index = None, *, group: object = None) -> Any:
        """The formula. Constants that vary by group are its last variables, unless one is named."""
        return self._each(self._formulas(index, group))

    def formula(self, index: Index = None) -> Any:
        """As text, with each fitted number printed to the digits that its error allows."""
        return self._each(each.estimates.format() for each in self._pick(index))

    def sympy(self, index: Index = None, *, group: object = None) -> Any:
        """Exact numbers are Integer, Rational or pi; fitted ones are Float, at full precision."""
        from symcore.export.to_sympy import to_sympy

        return self._each(map(to_sympy, self._formulas(index, group)))

    def latex(
        self, index: Index = None, precision: int | None = None, *, group: object = None
    ) -> Any:
        """Fitted numbers have `precision` digits, or by default those that their errors allow."""
        return self._each(to_latex(each.rounded(precision, group)) for each in self._pick(index))

    def latex_table(self, precision: int | None = None) -> Any:
        """`equations_` as a tabular. It needs the packages amsmath and booktabs."""
        each = zip(self._fitted.fronts, self._fitted.labels.targets, strict=True)
        return self._each(to_latex_table(front, target, precision) for front, target in each)

    def numpy(self, index: Index = None, *, group: object = None) -> Any:
        """A function of X that NumPy computes. A DataFrame's columns are matched by name."""
        labels = self._fitted.labels
        return self._each(source.to_numpy(each, labels) for each in self._formulas(index, group))

    def pytorch(self, index: Index = None) -> Any:
        """A torch.nn.Module, whose parameters are the formula's constants."""
        from symcore.neural.module import FormulaModule

        return self._each(FormulaModule(each.estimates) for each in self._pick(index))

    def source(self, language: str = "python", index: Index = None, *, group: object = None) -> str:
        """A "python" or "c" file that needs nothing of symcore, with a function for each target."""
        require_choice("language", language, list(source.LANGUAGES))
        return source.to_source(self._formulas(index, group), self._fitted.labels, language)

    def plot(
        self,
        X: Any = None,
        y: Any = None,
        *,
        kind: str | None = None,
        ax: Axes | None = None,
        index: Index = None,
        target: int = 0,
        groups: Any = None,
    ) -> Axes:
        """The "front", which needs no data; or the "fit" to X and y, or its "residuals"."""
        from symcore.export import plots

        kind = kind or ("front" if X is None else "fit")
        require_choice("kind", kind, ("front", "fit", "residuals"))
        equation = self._pick(index)[target]
        data = None if kind == "front" else self._read_targets(X, y, groups)[target]
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots()[1]
        if data is None:
            plots.plot_front(ax, self._fitted.fronts[target], equation)
        else:
            name = self._fitted.labels.targets[target]
            if kind == "fit":
                plots.plot_fit(ax, self._fitted.bands(index, self._selection)[target], data, name)
            else:
                plots.plot_residuals(ax, equation, data, name)
        return ax

    def report(self, path: str | PathLike[str], X: Any, y: Any, *, groups: Any = None) -> None:
        """Write one HTML page, whose plots show up to about 1,000 of these rows."""
        from symcore.export.report import write_report

        write_report(self._fitted, self._pick(None), self._read_targets(X, y, groups), Path(path))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return dict(super()._repr_mimebundle_(**options))  # type: ignore[misc]
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Callable[[], str]:
        from symcore.export.report import summary

        if not self.__sklearn_is_fitted__():
            return super()._repr_html_  # type: ignore[misc, no-any-return]
        return lambda: summary(self._fitted, self._pick(None))

    @property
    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return self._model

    @property
    def _selection(self) -> str:
        require_choice("model_selection", self.model_selection, SELECTIONS)
        return self.model_selection

    def _pick(self, index: Index) -> list[Equation]:
        return self._fitted.pick(index, self._selection)

    def _formulas(self, index: Index, group: object) -> list[Expression]:
        return [each.in_group(group) for each in self._pick(index)]

    def _each(self, results: Iterable[Any]) -> Any:
        return list(results) if self._fitted.labels.several else next(iter(results))

    def _read_inputs(self, X: Any, groups: Any, checks: bool = True) -> tuple[Array, Groups | None]:
        model = self._fitted
        table = read_inputs(X, model.variables, model.labels.headers, model.labels.times)
        if table.shape[1] != len(model.variables):
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting"
                f" {len(model.variables)} features as input"
            )
        if checks:
            require_finite(table, model.variables)
        return table, None if groups is None else as_groups(groups, "groups", len(table))

    def _read_targets(self, X: Any, y: Any, groups: Any) -> list[Dataset]:
        table, _ = self._read_inputs(X, None)
        targets, _ = gather(
            table, y, names=self._fitted.variables, groups=groups, reads_units=False
        )
        if len(targets) != len(self._fitted.fronts):
            raise ValueError(f"y must have {len(self._fitted.fronts)} columns, as it had in fit")
        return targets


def _frame(rows: Any, columns: Sequence[str] | None = None) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, columns=None if columns is None else list(columns))
