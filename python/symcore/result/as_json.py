"""Dataclasses and arrays as the values that JSON has."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

Writers = Mapping[type, Callable[[Any], object]]


def encode(value: Any, writers: Writers) -> Any:
    """`writers` turn a value of their type into another one, which is then encoded. JSON has no
    number for an infinity, so that becomes "inf"."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in writers:
        value = writers[type(value)](value)
    if isinstance(value, np.ndarray) and value.dtype == float and np.isfinite(value).all():
        return value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, int | None):
        return value
    if isinstance(value, str | os.PathLike):  # it may hold half of a surrogate pair
        return os.fspath(value).encode(errors="backslashreplace").decode()
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: encode(each, writers) for key, each in value.items()}
    return [encode(each, writers) for each in value]
