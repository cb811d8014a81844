"""Dataclasses to JSON's values and back, checked against their annotations."""

from __future__ import annotations

import math
import os
import reprlib
import sys
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from symcore.arrays import Array

Writers = Mapping[type, Callable[[Any], object]]
Readers = Mapping[type, Callable[[Any, str], object]]

_INFINITIES = {"inf": math.inf, "-inf": -math.inf}  # which JSON has no numbers for
_NOUNS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}


def encode(value: Any, writers: Writers) -> Any:
    """`writers` turn a value of their type into another one, which is then encoded."""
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
    if isinstance(value, str | os.PathLike):
        return _as_unicode(os.fspath(value))
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: encode(each, writers) for key, each in value.items()}
    return [encode(each, writers) for each in value]


def decode(value: Any, kind: Any, place: str, readers: Readers) -> Any:
    """The `kind` of thing that `value` stands for, or a ValueError that names its `place`. No
    number may be NaN, and none in an array infinite. Keys that are not fields are passed over."""
    if kind in readers:
        return readers[kind](value, place)
    if kind is Any:
        kind = {dict: dict[str, Any], list: list[Any], NoneType: str | None}.get(
            type(value), float if isinstance(value, str) and value in _INFINITIES else type(value)
        )
    if kind == Array:
        return _decode_array(value, place)
    if kind in _NOUNS:
        return _decode_scalar(value, kind, place)
    if is_dataclass(kind):
        return _decode_fields(_expect(value, dict, place, "an object"), kind, place, readers)

    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        (present,) = set(arguments) - {NoneType}
        return None if value is None else decode(value, present, place, readers)
    if issubclass(origin, Mapping):
        return {
            key: decode(each, arguments[1], f"{place}[{key!r}]", readers)
            for key, each in _expect(value, dict, place, "an object").items()
        }
    items = [
        decode(each, arguments[0], f"{place}[{k}]", readers)
        for k, each in enumerate(_expect(value, list, place, "a list"))
    ]
    return tuple(items) if origin is tuple else items


def _as_unicode(text: str) -> str:
    """Python's text may hold half of a surrogate pair, which other libraries refuse."""
    return text.encode(errors="backslashreplace").decode()


def _expect(value: Any, kind: type, place: str, noun: str) -> Any:
    if not isinstance(value, kind):
        raise _mismatch(value, place, noun)
    return value


def _mismatch(value: object, place: str, noun: str) -> ValueError:
    return ValueError(f"{place or 'its content'} must be {noun}, not {reprlib.repr(value)}")


def _decode_scalar(value: Any, kind: type, place: str) -> Any:
    """A number may come as any type that holds it exactly: 1.0 is a whole number, and 1 is true."""
    if kind is str:
        if not isinstance(value, str) or value != _as_unicode(value):
            raise _mismatch(value, place, _NOUNS[kind])
        return value
    if type(value) is kind is int:
        return value
    if kind is float and isinstance(value, str) and value in _INFINITIES:
        return _INFINITIES[value]
    is_number = isinstance(value, int | float) and abs(value) <= sys.float_info.max
    if not is_number or (kind is not float and kind(value) != value):
        raise _mismatch(value, place, _NOUNS[kind])
    return kind(value)


def _decode_array(value: Any, place: str) -> Array:
    cells = np.array(_expect(value, list, place, "a list"), object)
    if cells.ndim > 2 or not all(
        type(cell) in (int, float) and abs(cell) <= sys.float_info.max for cell in cells.flat
    ):
        raise _mismatch(value, place, "a row or a table of finite numbers")
    return cells.astype(float)


def _decode_fields(record: dict[str, Any], kind: Any, place: str, readers: Readers) -> Any:
    given = {}
    for field in fields(kind):
        inner = f"{place}.{field.name}".removeprefix(".")
        if field.name in record:
            given[field.name] = decode(record[field.name], _hints(kind)[field.name], inner, readers)
        elif field.default is MISSING and field.default_factory is MISSING:
            raise ValueError(f"an entry is missing or damaged: {inner}")
    return kind(**given)


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)
