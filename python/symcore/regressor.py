"""The scikit-learn estimator."""

from __future__ import annotations

import copy
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from symcore import _core
from symcore.cluster.connection import Client, connect
from symcore.data.arrays import Array, require_finite
from symcore.data.inputs import GivenUnits, gather
from symcore.expression import count_threads
from symcore.options import Options, Parameters
from symcore.regressor_results import Index, Results
from symcore.result.diagnosis import ExtrapolationWarning, describe_extrapolation
from symcore.result.model import Model
from symcore.result.model_file import read_model, write_model
from symcore.run import Interrupted, find_model
from symcore.settings import require_choice


@dataclass(eq=False, repr=False, kw_only=True)
class SymbolicRegressor(Results, RegressorMixin, BaseEstimator, Parameters):  # type: ignore[misc]
    """Finds the formula that best explains y from the columns of X.

    With several targets, each result is a list. docs/reference.md has the details.

    Parameters
    ----------
    method : "gp", "pigp" or "dpo"
        The engine alone; seeded by the transformer; or in cycles that also tune the transformer.
    max_evals : int, optional
        The budget, in evaluations of a formula. With no budget, a search ends when it stalls.
    time_limit : float, optional
        The budget in seconds. The result may then differ from run to run.
    n_jobs : int, optional
        Threads; all cores by default. The result does not depend on it.
    random_state : int or numpy.random.RandomState, optional
        The same seed gives the same result.
    binary_operators, unary_operators : list of str, optional
        The operators that formulas may use, and definitions such as "gauss(x) = exp(-x**2)".
    maxsize : int
        The most operators, variables and numbers that a formula may have.
    nested_constraints : dict, optional
        With {"sin": {"cos": 0}}, cos may be nested at most 0 deep inside sin.
    required_variables : list of str, optional
        Columns that the formula must use.
    monotonic : dict, optional
        1 for a column with which the formula must rise, and -1 for one with which it must fall.
    bounds : (lowest, highest), optional
        Of the formula's values, over the data's range. Either may be None.
    guesses : list of str, optional
        Formulas to start from. Each is refitted, and ranked in `alternatives_`.
    template : str, optional
        A formula such as "A*exp(-t/f(T)) + B". A and B are fitted, and f is searched for.
    constants : dict, optional
        For a constant of the template: its start, its bounds, or a dict of "start", "bounds",
        "fixed" and "shared".
    textbook : bool or path
        Whether curves from handbooks are tried, where there are one or two inputs; or a CSV file of
        more of them.
    loss : "auto", "squared", "relative", "absolute", "huber" or "poisson"
        "auto" takes the noise model with the best evidence, and sets wild rows aside.
    model_selection : "best", "accuracy" or "score"
        The row of `equations_` with the best evidence, the least loss or the highest score.
    holdout : float, optional
        The share of the rows to keep from the search, for `holdout_score_`.
    warm_start : bool
        Whether `fit` goes on from the formulas of the last fit.
    settings : Settings or dict, optional
        The internals of the search.
    checkpoint : path, optional
        A model file that is kept up to date during `fit`. If it exists, `fit` resumes from it.
    client : distributed.Client or str, optional
        A Dask cluster, or its scheduler's address. The result does not depend on it.
    """

    # With metadata routing, `groups` is a splitter's unless set_fit_request asks for it.
    __metadata_request__fit: ClassVar = {"groups": False}
    __metadata_request__predict: ClassVar = {"groups": False}
    __metadata_request__score: ClassVar = {"groups": False}

    checkpoint: str | PathLike[str] | None = None
    client: Client | str | None = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        y_err: Any = None,
        X_units: GivenUnits = None,
        y_units: str | Sequence[str] | None = None,
        groups: Any = None,
        holdout_by: Any = None,
        variable_names: Sequence[str] | None = None,
    ) -> SymbolicRegressor:
        """Search. After Ctrl-C the model holds the best formulas so far.

        `y_err` holds the standard errors of y. Rows with one label in `groups` share all the
        formula's constants, and rows with one label in `holdout_by` are held out together.
        """
        start, options = time.monotonic(), Options.of(self)
        targets, labels = gather(
            X,
            y,
            names=variable_names,
            sample_weight=sample_weight,
            y_err=y_err,
            X_units=X_units,
            y_units=y_units,
            groups=groups,
            holdout_by=holdout_by,
        )
        earlier = self._model.fronts if self.warm_start and self.__sklearn_is_fitted__() else []
        path = None if self.checkpoint is None else Path(self.checkpoint)
        try:
            with connect(self.client) as client:
                model = find_model(
                    targets,
                    options,
                    labels,
                    earlier=earlier,
                    checkpoint=path,
                    client=client,
                    start=start,
                )
            self._keep(model)
        except Interrupted as interrupt:
            self._keep(interrupt.model)
            raise
        self._model.warn()
        return self

    def predict(
        self, X: Any, index: Index = None, *, return_std: bool = False, groups: Any = None
    ) -> Any:
        """The formula's values, which are NaN outside its domain. With `return_std`, also their
        standard errors, which allow for doubt about the formula unless `index` names one. It warns
        of rows that are outside the training range."""
        values = self._stack(self._evaluate(X, index, groups, warns=True))
        if not return_std:
            return values
        table, labels = self._read_inputs(X, groups)
        bands = self._model.bands(index, self._selection)
        return values, self._stack([each.errors(table, labels) for each in bands])

    def predict_interval(
        self,
        X: Any,
        index: Index = None,
        *,
        kind: str = "prediction",
        level: float = 0.95,
        groups: Any = None,
    ) -> tuple[Array, Array]:
        """The lower and upper ends of a band. A "confidence" band holds the law's value, and a
        "prediction" band a new measurement. It allows for doubt about the formula, unless `index`
        names one."""
        require_choice("kind", kind, ("prediction", "confidence"))
        bands = self._fitted.bands(index, self._selection)
        table, labels = self._read_inputs(X, groups)
        low, high = zip(
            *(each.band(table, labels, level, kind == "prediction") for each in bands),
            strict=True,
        )
        return self._stack(low), self._stack(high)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> float:
        """R², averaged over the targets. It is minus infinity if the formula is not finite."""
        from sklearn.metrics import r2_score

        predicted = self._stack(self._evaluate(X, None, groups, warns=False))
        if not np.isfinite(predicted).all():
            return -np.inf
        return float(r2_score(y, predicted, sample_weight=sample_weight))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the formulas, and the parameters that they were found with, as JSON."""
        write_model(self._fitted, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> SymbolicRegressor:
        saved = read_model(Path(path))
        model = cls(**vars(saved.options))
        model._keep(saved)
        return model

    def __sklearn_clone__(self) -> SymbolicRegressor:
        """A connection to a cluster cannot be copied, so clones share it."""
        twin: SymbolicRegressor = BaseEstimator.__sklearn_clone__(copy.copy(self))
        twin.client = self.client
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Nor can it be pickled. An address can."""
        state: dict[str, Any] = super().__getstate__()
        return state if isinstance(self.client, str) else state | {"client": None}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _evaluate(self, X: Any, index: Index, groups: Any, warns: bool) -> list[Array]:
        equations = self._pick(index)
        table, labels = self._read_inputs(X, groups, checks=False)
        results = []
        for front, equation in zip(self._model.fronts, equations, strict=True):
            form, ranges = equation.estimates.form, front.ranges
            inputs = form.inputs(equation.estimates.values, table, form.codes(labels))
            if form.varying:
                ranges = np.hstack([ranges, np.tile([[-np.inf], [np.inf]], len(form.varying))])
            values, is_finite, is_inside = _core.evaluate_checked(
                (equation.expression,), inputs, count_threads(self.n_jobs), ranges
            )
            if not is_finite:
                require_finite(table, self._model.variables)
            if warns and not is_inside:
                text = describe_extrapolation(table, form.variables, ranges, form.columns)
                warnings.warn(str(text), ExtrapolationWarning, 3)
            results.append(values[0])
        return results

    def _keep(self, model: Model) -> None:
        self._model = model
        self.n_features_in_ = len(model.variables)
        self.__dict__.pop("feature_names_in_", None)
        if model.labels.headers is not None:
            self.feature_names_in_ = np.array(model.labels.headers, dtype=object)

    def _stack(self, columns: Sequence[Array]) -> Array:
        return np.column_stack(columns) if self._model.labels.several else columns[0]
