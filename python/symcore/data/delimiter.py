"""Tells which mark a text file has between its cells."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from typing import NamedTuple

from symcore.data.cells import is_number, is_word
from symcore.data.lines import BLOCK_CHARACTERS, COMMENT, SPACE, Lines, split_line
from symcore.data.rows import MOST_LINES_ABOVE

DELIMITERS = ("\t", ";", "|", ",")  # a later one may be part of a cell that an earlier one ends
TRIAL_LINES = 100
TRIAL_CELLS = 100  # of each

_DECIMAL_COMMA = re.compile(r"(?<!\S)[-+\u2212]?\d+,\d+([DdEe][-+]?\d+)?(?!\S)")


class _Trial(NamedTuple):
    """How well a delimiter splits the first lines."""

    split: int  # lines that it splits
    with_numbers: int  # of those
    regular: int  # lines with the usual number of cells
    is_even: bool  # whether all with numbers have as many cells
    numbers: int
    words: int

    @classmethod
    def of(cls, lines: list[str], delimiter: str) -> _Trial:
        rows = [split_line(line, delimiter) for line in lines]
        split = [cells for cells in rows if len(cells) > 1]
        data = [cells[:TRIAL_CELLS] for cells in split if any(map(is_number, cells[:TRIAL_CELLS]))]
        return cls(
            len(split),
            len(data),
            max(Counter(map(len, split)).values(), default=0),
            len(set(map(len, data))) == 1,
            sum(is_number(cell) for cells in data for cell in cells),
            sum(is_word(cell) for cells in data for cell in cells),
        )


def find_delimiter(file: Lines) -> str:
    """The first that sets numbers apart in most lines, unless spaces do it better."""
    start = itertools.islice(file, MOST_LINES_ABOVE)
    candidates = (line for line in start if line.strip() and not COMMENT.match(line))
    lines = [line[:BLOCK_CHARACTERS] for line in itertools.islice(candidates, TRIAL_LINES)]
    spaces = _Trial.of(lines, SPACE)
    text = "\n".join(lines)
    if 2 * spaces.split > len(lines):
        text = _DECIMAL_COMMA.sub("", text)  # between spaces, 1,5 is one number
    trials = {mark: _Trial.of(lines, mark) for mark in DELIMITERS if mark in text}
    most = max((trial.with_numbers for trial in trials.values()), default=0)
    usable = (
        mark
        for mark, trial in trials.items()
        if (2 * trial.with_numbers > most if most else 2 * trial.split > len(lines))
    )
    if (mark := next(usable, None)) is None:
        return SPACE
    best = trials[mark]
    if spaces.numbers < max(best.numbers, 1):
        return mark
    tabs_align = mark == "\t" and spaces.is_even and spaces.regular > best.regular
    is_tidier = tabs_align or spaces.words < best.words
    return SPACE if is_tidier or spaces.with_numbers > 2 * best.split else mark
