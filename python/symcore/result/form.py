"""A formula with named constants, each shared by all rows or fitted for each group."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from symcore import _core
from symcore.data.arrays import Array, Groups
from symcore.expression import Expression

Codes = NDArray[np.intp] | None


class Form:
    """The values of its constants go in one vector: the shared ones, and then each of the others
    for every group."""

    def __init__(
        self,
        expression: Expression,
        shared: tuple[str, ...],
        varying: tuple[str, ...] = (),
        groups: tuple[str, ...] = (),
    ) -> None:
        """The `expression` is in the table's variables, and then the constants."""
        self.expression, self.shared, self.varying, self.groups = (
            expression,
            shared,
            varying,
            groups,
        )
        names = expression.variables
        self.variables = names[: len(names) - len(shared) - len(varying)]
        self.constants = names[len(self.variables) :]

    @property
    def names(self) -> list[str]:
        """The constant behind each value."""
        return [*self.shared, *(name for name in self.varying for _ in self.groups)]

    @property
    def labels(self) -> list[str]:
        return [
            *self.shared,
            *(f"{name}[{group}]" for name in self.varying for group in self.groups),
        ]

    @property
    def columns(self) -> list[int]:
        """Those of the table that it uses."""
        return [k for k in self.expression._columns() if k < len(self.variables)]

    def bind_each(self, values: Array) -> list[Expression]:
        """For each group, or just one if no constant varies."""
        return [self.bind(values, group) for group in range(len(self.groups) or 1)]

    def bind(self, values: Array, group: int | None = None) -> Expression:
        """With numbers for its constants. Without a group, the varying ones stay variables."""
        numbers = dict(zip(self.shared, values.tolist(), strict=False))
        if group is None:
            return _core.substitute(self.expression, numbers, [*self.variables, *self.varying])
        numbers |= zip(self.varying, self._by_group(values)[group].tolist(), strict=True)
        return _core.substitute(self.expression, numbers, self.variables)

    def codes(self, groups: Groups | None) -> Codes:
        """For each row, the index of its group among those that were fitted."""
        if not self.varying:
            return None
        if groups is None:
            raise ValueError("this formula has constants for each group, so it needs groups")
        if groups.labels == self.groups:
            return groups.codes
        places = {label: place for place, label in enumerate(self.groups)}
        codes = np.array([places.get(label, -1) for label in groups.labels])[groups.codes]
        if (codes < 0).any():
            unknown = groups.labels[groups.codes[codes.argmin()]]
            raise ValueError(f"no constants were fitted for the group {unknown!r}")
        return codes

    def inputs(self, values: Array, X: Array, codes: Codes) -> Array:
        """The table on which `bind(values)` runs."""
        return X if codes is None else np.column_stack([X, self._by_group(values)[codes]])

    def evaluate(self, values: Array, X: Array, codes: Codes) -> Array:
        result: Array = _core.evaluate((self.bind(values),), self.inputs(values, X, codes), 1)[0]
        return result

    def linearise(self, values: Array, X: Array, codes: Codes) -> tuple[Array, Array]:
        """The formula on each row, and its Jacobian: (rows, values)."""
        names = np.array(self.names)
        places = [np.flatnonzero(names == name) for name in self.constants]
        model = _core.Model(self.expression, [_core.Constant(values[each]) for each in places])
        table = _core.Table(X, groups=codes, group_count=max(len(self.groups), 1))
        predicted, *slopes = model.differentiate(self.expression.operators, table)
        jacobian = np.zeros((len(X), len(values)))
        for own, each in zip(places, slopes, strict=True):
            jacobian[np.arange(len(X)), own[codes if len(own) > 1 else 0]] = each
        return predicted, jacobian

    def _by_group(self, values: Array) -> Array:
        return values[len(self.shared) :].reshape(len(self.varying), max(len(self.groups), 1)).T


def fresh_names(wanted: int, taken: Sequence[str]) -> list[str]:
    used = set(taken)
    return list(islice((f"c{k}" for k in count() if f"c{k}" not in used), wanted))
