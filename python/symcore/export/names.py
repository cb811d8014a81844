"""The user's names, made fit to be shown."""

from __future__ import annotations

import html
import re
import unicodedata

# Controls, line breaks, changes of the writing's direction, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def _latex_letter(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return rf"\ensuremath{{\{name.title() if letter.isupper() else name}}}"


_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {letter: _latex_letter(letter) for letter in _GREEK}  # pdflatex has them in maths alone
)


def printable(text: str) -> str:
    """On one line, with control characters spelled out as Python spells them."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def as_html(text: str) -> str:
    return html.escape(printable(text))


def as_latex_text(text: str) -> str:
    return rf"\text{{{printable(text).translate(_LATEX_ESCAPES)}}}"
