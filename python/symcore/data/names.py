"""Spells names one way, and finds the column or sheet that a user means."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

MOST_LISTED = 10  # names in a note


def as_text(value: object) -> str:
    """One spelling for what looks the same: composed accents, single spaces, and 2 for 2.0. It is
    empty where a value is missing."""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return unicodedata.normalize("NFC", " ".join(value.split()))
    text = str(value)
    return "" if text in ("None", "nan", "NaT", "<NA>") else text.removesuffix(".0")


def list_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(map(repr, names[:MOST_LISTED])) + more


def _fold(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def _drop_unit(name: str) -> str:
    return re.sub(r" ?(\[[^][]*\]|\([^()]*\))$", "", name)


def find_matches(wanted: str, names: Sequence[str]) -> list[str]:
    """By the strictest comparison that finds any, so that `T` is `T [K]` and not `t`."""
    wanted = as_text(wanted)
    tests: list[Callable[[str], bool]] = [
        lambda name: name == wanted,
        lambda name: _drop_unit(name) == wanted,
        lambda name: _fold(name) == _fold(wanted),
        lambda name: _fold(_drop_unit(name)) == _fold(wanted),
    ]
    return next((found for test in tests if (found := list(filter(test, names)))), [])


def suggest(wanted: str, names: Sequence[str]) -> str:
    """The end of a message about a name that is not among `names`."""
    folded = {_fold(name): name for name in names}
    nearest = difflib.get_close_matches(_fold(wanted), folded, n=1, cutoff=0)
    return f"the nearest is {folded[nearest[0]]!r}" if nearest else "there are none"


def find_name(wanted: str, names: Sequence[str], what: str = "column") -> str:
    """Its own name. Case, spaces and a unit in brackets need not be given."""
    alike = find_matches(wanted, names)
    if len(alike) > 1:
        raise ValueError(f"{wanted!r} may mean {alike[0]!r} or {alike[1]!r}; give the whole name")
    if not alike:
        raise ValueError(f"there is no {what} {wanted!r}; {suggest(wanted, names)}")
    return alike[0]


def find_index(name: str, names: Sequence[str], option: str) -> int:
    """Of a name that must be spelled exactly."""
    if name not in names:
        raise ValueError(
            f"{option} names {name!r}, which is not known; {suggest(str(name), names)}"
        )
    return names.index(name)


def find_columns(lists: Iterable[str], names: Sequence[str]) -> list[str]:
    """From lists with commas between names. A comma that is part of a name does not split it."""
    most_pieces = 1 + max(name.count(",") for name in names)
    found = []
    for text in lists:
        pieces = text.split(",")
        while pieces:
            joined = {count: ",".join(pieces[:count]) for count in range(most_pieces, 1, -1)}
            count = next((count for count, name in joined.items() if find_matches(name, names)), 1)
            if (name := ",".join(pieces[:count])).strip():
                found.append(find_name(name, names))
            del pieces[:count]
    return list(dict.fromkeys(found))
