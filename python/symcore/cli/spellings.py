"""How lists, dicts and marks are written on the command line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from symcore.data.cells import MARKS
from symcore.data.sheet import Dialect
from symcore.data.times import ORDERS
from symcore.settings import require_choice

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def operators(
    text: str | None, definitions: Sequence[str], usual: Sequence[str]
) -> list[str] | None:
    """Names split by commas or spaces, and then the user's own."""
    if text is None and not definitions:
        return None
    return [*(usual if text is None else text.replace(",", " ").split()), *definitions]


def pairs(given: Sequence[str] | None, option: str) -> dict[str, str]:
    """From NAME=VALUE. The name may hold anything."""
    split = [text.rpartition("=") for text in given or ()]
    for text, (name, _, _) in zip(given or (), split, strict=True):
        if not name:
            raise ValueError(f"{option} takes NAME=VALUE, not {text!r}")
    return {name.strip(): value.strip() for name, _, value in split}


def number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{option} needs a number in place of {text!r}") from None


def interval(text: str, option: str) -> list[float | None]:
    """From LOW:HIGH, where either may be left out."""
    if text.count(":") != 1:
        raise ValueError(f"{option} takes LOW:HIGH, such as 0:1 or 0:, not {text!r}")
    return [number(end, option) if end.strip() else None for end in text.split(":")]


def nestings(given: Sequence[str] | None) -> dict[str, dict[str, int]] | None:
    """From OUTER:INNER=DEPTH."""
    limits: dict[str, dict[str, int]] = {}
    for text in given or ():
        if not (parts := re.fullmatch(r"\s*(\S+?)\s*:\s*(\S+?)\s*=\s*(\d+)\s*", text)):
            raise ValueError(f"--nest takes OUTER:INNER=DEPTH, such as sin:cos=0, not {text!r}")
        limits.setdefault(parts[1], {})[parts[2]] = int(parts[3])
    return limits or None


def constants(given: Sequence[str] | None) -> dict[str, Any] | None:
    """From NAME=FIELD,FIELD,... A field is a start, LOW:HIGH, fixed, shared or separate."""
    result: dict[str, dict[str, Any]] = {}
    for name, text in pairs(given, "--constant").items():
        fields = result[name] = {}
        words = [word.strip() for word in text.split(",")]
        for word in words:
            if word in ("shared", "separate"):
                fields["shared"] = word == "shared"
            elif ":" in word:
                fields["bounds"] = interval(word, "--constant")
            elif word != "fixed":
                fields["fixed" if "fixed" in words else "start"] = number(word, "--constant")
        if "fixed" in words and "fixed" not in fields:
            raise ValueError(f"--constant {name} is fixed, but has no value")
    return result or None


def dialect(
    sheet: str | None,
    header: int | None,
    delimiter: str | None,
    decimal: str | None,
    encoding: str,
    dates: str | None,
    missing: str | None,
) -> Dialect:
    """A mark is given as itself, or by its name."""
    if delimiter is not None:
        delimiter = DELIMITER_NAMES.get(delimiter, delimiter)
        if len(delimiter.encode()) != 1 or delimiter.isalnum() or delimiter in '"\r\n._#':
            raise ValueError(
                f"--delimiter takes a mark such as ';', tab or space, not {delimiter!r}"
            )
    if decimal is not None:
        decimal = next((mark for mark, name in MARKS.items() if name == decimal), decimal)
        if decimal not in MARKS:
            raise ValueError(f"--decimal takes point or comma, not {decimal!r}")
    require_choice("--dates", dates or ORDERS[0], ORDERS)
    words = [] if missing is None or missing == "none" else re.split(r"[,\s]+", missing.strip())
    codes = None if missing is None else [number(word, "--missing") for word in words]
    return Dialect(sheet, header, delimiter, decimal, encoding, dates, codes)
