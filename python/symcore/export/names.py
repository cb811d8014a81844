"""The user's names, made fit to be shown."""

from __future__ import annotations

import html
import re
import unicodedata

# Controls, line breaks, changes of the writing's direction, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def _spell(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return name.title() if letter.isupper() else name


GREEK = {_spell(letter): letter for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"}
"""By their names, those letters that do not look like Latin ones."""


def printable(text: str) -> str:
    """On one line, with control characters spelled out as Python spells them."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def as_html(text: str) -> str:
    return html.escape(printable(text))


def as_symbol(name: str) -> tuple[str, str | None] | None:
    """The letter and any subscript of a name such as x1, T_max or theta. Others are words."""
    parts = re.fullmatch(r"([^\W\d_]+)(?:([0-9]+)|_([A-Za-z][A-Za-z0-9]*))?", name)
    if parts is None or name == "pi":
        return None
    letter = GREEK.get(parts[1], parts[1])
    is_letter = len(letter) == 1 and (letter.isascii() or letter in GREEK.values())
    return (letter, parts[2] or parts[3]) if is_letter else None
