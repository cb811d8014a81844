"""Tells the line that names a table's columns from titles, settings, units and prose."""

from __future__ import annotations

import re
from itertools import groupby, product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from symcore.data.cells import is_value, is_word
from symcore.data.names import as_text
from symcore.data.page import SPACE, Page, Rows, used_length
from symcore.data.times import is_clock
from symcore.data.units import HEADER, looks_like_unit

REACH = 4  # lines of text above the data, among which its names are sought
MOST_BAD_ROWS = 2  # that start with a word, at the top of the data; more are settings

_MARKER = re.compile(r"(?i)\W*(begin|start|end)[\W_].*(data|header|comments?|table)\W*|.*:")
_PROSE = re.compile(r"the|of|is|are|and|for|with|by|was|were|this|.*[:=]")
_LEAD = re.compile(r"(?i)^\s*([#%!;/]+\s*)?((data|columns?|fields?|variables?)\s*:\s+)?")
_REMARKS = re.compile(r"(?i)comments?|remarks?|notes?")
_GAPS = (r"\s{2,}|\t", r"\s++(?![\[(]|[^\[(]{0,50}[\])])", r"[,;](?=\S)")  # between names


class Header(NamedTuple):
    rows: range  # that of the names, and any of units
    names: list[str | None]  # None for a name that has no column, such as a setting's


class Shape:
    """What the `rows` of a table, which are all of one length, say of the lines around them."""

    def __init__(self, page: Page, rows: Rows) -> None:
        self.page, self.is_spaced = page, page.delimiter == SPACE
        sample = np.array(page.sample(rows), object)
        values, words = np.vectorize(is_value)(sample), np.vectorize(is_word)(sample)
        filled, dense = values | words, 2 * values.sum(axis=0) >= values.sum(axis=0).max()
        self.length, self.numeric = len(dense), np.flatnonzero(dense).tolist()
        self.has_labels = not dense[0] and filled[:, 0].any()
        self.beside: list[int] = []  # settings, which an empty column sets apart from the table
        for _, block in groupby(range(self.length), lambda k: filled[:, k].any()):
            own = list(block)
            if values[:, own].any() and words[:, own].any() and not (dense | filled[-1])[own].any():
                self.beside += own
        columns = [k for k in np.flatnonzero(filled.any(axis=0)).tolist() if k not in self.beside]
        self.width = columns[-1] + 1
        # R gives its row names no name, and a date may share one with the clock time after it.
        has_row_names = not dense[0] or list(map(as_text, sample[:3, 0])) == ["1", "2", "3"]
        nameless = [0] if has_row_names else []
        nameless += [k - 1 for k in self.numeric if k and is_clock(as_text(sample[-1, k]))]
        # The ways in which a line's names may be laid over the columns.
        self.slots = [columns, *([k for k in columns if k != each] for each in nameless)]

    def pick(self, row: int) -> list[str]:
        """Its cells in the columns of numbers, if it is as wide as the table."""
        cells = self.page.cells(row)
        fits = len(cells) >= self.width and not any(map(as_text, cells[self.length :][:1]))
        return [as_text(cells[k]) for k in self.numeric if fits]

    def is_full(self, row: int) -> bool:
        """Whether it is surely a row of data."""
        return any(map(is_value, cells := self.pick(row))) and not any(map(is_word, cells))

    def is_setting(self, row: int) -> bool:
        """Whether it starts with a label where the table has none."""
        first = as_text(self.page.cells(row)[0])
        return not self.has_labels and is_word(first) and not re.match(r"\W*\d", first)

    def find_header(self, text: Rows, odd: Rows) -> Header | None:
        """The nearest line that names the columns, which is a comment only if no other does. The
        `odd` rows hold both words and numbers, and lie between the rows of `text` and the data."""
        is_comment = self.page.outlines["comment"][text]
        settings = sum(self.is_setting(row) for row in odd if self.pick(row))
        plain = [*odd[::-1][:REACH], *text[~is_comment][::-1][:REACH]]
        for rows in (plain, list(text[is_comment][::-1][:REACH])):
            for rank, row in enumerate(rows):
                if self._has_units(row, is_nearest=not rank):
                    return self.header(row - 1)
            for row in rows if settings <= MOST_BAD_ROWS else ():
                if self._has_names(row) and not (settings and self._is_stacked(row)):
                    return self.header(row)
                if self.is_spaced and row not in odd and self._is_prose(row):
                    break  # since any short line of it would pass for names
        if len(odd):
            is_apart = settings <= 1 and not self._is_stacked(odd[0])
            return self.header(odd[0]) if is_apart and self._has_names(odd[0], mixed=True) else None
        return self._misfit(plain[0]) if plain else None

    def header(self, row: int) -> Header:
        """With any units from the row below, as in `mass [kg]`."""
        cells = self._split(row) or list(map(as_text, self.page.cells(row)))
        names = self._trim(row, cells)[: max(used_length(cells), self.width)]
        has_units = row + 1 < len(self.page.lines) and self._has_units(row + 1, is_nearest=True)
        units = self._split(row + 1)[: len(names)] if has_units else []
        for k, unit in enumerate(map(_unbracket, units)):
            if (name := names[k]) and unit not in ("", "#", name) and not HEADER.fullmatch(name):
                names[k] = f"{name} [{unit}]"
        return Header(range(row, row + 1 + has_units), names)

    def _split(self, row: int) -> list[str]:
        """Into a name for each column, if there is a way."""
        cells, text = list(map(as_text, self.page.cells(row))) or [""], self.page.text(row).strip()
        cells[0] = re.sub(r"^#++\s*+(?!of\b)(?=.)", "", cells[0])  # numpy.savetxt writes "# x,y"
        if not self.is_spaced and len(cells) >= self.width:
            return cells
        bare = _LEAD.sub("", text)
        gaps = _GAPS if self.is_spaced or bare != text else _GAPS[:1]
        ways = ([cells] if bare == text else []) + [re.split(gap, bare) for gap in gaps]
        for slots, way in product(self.slots, ways):
            if len(slots) == len(way) and (len(way) > 1 or self.width == 1):
                names = dict(zip(slots, way, strict=True))
                return [as_text(names.get(k, "")).rstrip(",") for k in range(self.width)]
        return []

    def _trim(self, row: int, names: list[str]) -> list[str | None]:
        """Past the table's end, a name may be for optional remarks, or for a setting under it."""
        below = self.page.cells(min(row + 1, len(self.page.lines) - 1)) + [""] * len(names)
        return [
            None if k >= self.width and (_REMARKS.fullmatch(name) or is_value(below[k])) else name
            for k, name in enumerate(names)
        ]

    def _has_names(self, row: int, mixed: bool = False) -> bool:
        """Whether it has a word over each column of numbers; or, if `mixed`, over some."""
        if not (names := self._split(row)) or any(self._trim(row, names)[self.length :]):
            return False
        is_wordy = any(map(_PROSE.fullmatch, names)) or _MARKER.fullmatch(" ".join(names))
        is_labelled = names[0].endswith((":", "=")) and not names[-1].endswith(":")
        if is_wordy and (self.is_spaced or is_labelled):
            return False
        own = [names[k] for k in self.numeric if names[k] or (k and k in self.slots[-1])]
        is_varied = all(own) and len(set(own)) >= min(len(own), 2)  # unlike a merged title
        return is_varied and any(map(is_word, own)) and (mixed or not any(map(is_value, own)))

    def _has_units(self, row: int, is_nearest: bool) -> bool:
        """Whether it holds units for names on the line above. The less that line looks like a
        header, the more of its words must be units."""
        comments, cells = self.page.outlines["comment"], self._split(row)
        if not row or not cells or comments[row - 1] != comments[row]:
            return False
        words = [cells[k] for k in self.numeric if cells[k] not in ("", "-", "#", "1")]
        if not words or not all(map(is_word, words)) or not self._has_names(row - 1, mixed=True):
            return False
        share = fmean(_unbracket(word) != word or looks_like_unit(word) for word in words)
        if not self._has_names(row - 1):  # an oscilloscope numbers its channels
            return share == 1 and max(map(len, words)) > 1
        is_likely = share == 0.5 and is_nearest and not self._is_stacked(row - 1)
        return is_likely or share > (0.5 if self._has_names(row) else 0)

    def _is_prose(self, row: int) -> bool:
        text = _LEAD.sub("", self.page.text(row)).strip()
        words = text.split()
        is_wordy = len(words) > self.width or any(map(_PROSE.fullmatch, words))
        return is_wordy and not _MARKER.fullmatch(text)

    def _is_stacked(self, row: int) -> bool:
        """Whether it goes on from a line like it, as in a list of settings."""
        above, own = self.page.outlines[[row - 1, row]]
        return bool(row and above["used"] == own["used"] and not above["comment"])

    def _misfit(self, row: int) -> Header | None:
        """Several words right above the data are its header, even if some column lacks one."""
        cells, text = self.page.cells(row), self.page.text(row).strip()
        if (
            sum(map(is_word, cells)) < 2
            or _MARKER.fullmatch(text)
            or _PROSE.fullmatch(as_text(cells[0]))
            or (self.is_spaced and self._is_prose(row))
        ):
            return None
        if not self.pick(row):
            raise ValueError(
                f"{self.page.place(row)} has {used_length(cells)} names, but the rows under it have"
                f" {self.width} values; see --delimiter and --decimal, or give --header 0 if it is"
                " a title"
            )
        return self.header(row)


def _unbracket(text: str) -> str:
    return text[1:-1].strip() if text[:1] + text[-1:] in ("[]", "()") else text
