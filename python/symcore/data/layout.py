"""Finds the table on a page: the longest run of rows with numbers, and the line that names them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from symcore.data.cells import is_value, is_word, quote
from symcore.data.header import Header, Shape
from symcore.data.names import as_text
from symcore.data.page import LONE_NUMBER, Page, Rows
from symcore.data.sheet import require_width

WORDY_ROW = 0.5  # the weight of a row that has words too, in the size of a run
LEAST_SIZE = 2  # of another table that is worth a note
AS_LIKELY = 0.9  # the size of another table, beside the largest, at which the user must choose

_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median|std\.? ?dev\.?) ?:?", re.I)


class Run(NamedTuple):
    size: float
    length: int  # of most of its rows
    rows: Rows


class Layout:
    """`body` has the rows of data, and `headers` the name at each position, which may be empty."""

    def __init__(self, page: Page, header_line: int | None, keeps_empty: bool) -> None:
        self.page, self.header_line, self.outlines = page, header_line, page.outlines
        counts = ~page.outlines["comment"] & (page.lines > (header_line or 0))
        self.is_data = counts & (page.outlines["values"] > 0)
        self.is_text = counts & ~self.is_data & (page.outlines["words"] > 0)
        self.is_skipped = np.zeros(len(counts), bool)  # amid the table
        if not self.is_data.any():
            raise ValueError(
                f"{page.source} has no rows of numbers; see --delimiter and --encoding"
            )
        runs = self._runs()
        if header_line:  # the first rows under it, unless they are a setting or two
            main = next((run for run in runs if run.size >= WORDY_ROW), runs[0])
        else:
            main = max(runs, key=lambda run: run.size)
        usual = main.rows[page.outlines["length"][main.rows] == main.length]
        require_width(len(page.cells(usual[0])), page.source)
        has_several = page.outlines["values"][usual] > 1  # unlike a setting
        self.shape = Shape(page, usual[has_several] if has_several.any() else usual)
        if self._pass_over_text(main.rows):
            runs = self._runs()
            main = next(run for run in runs if run.rows[-1] >= main.rows[0])
        self.rivals = [run for run in runs if run is not main and run.size >= LEAST_SIZE]
        for rival in self.rivals if header_line is None else ():
            if rival.size >= AS_LIKELY * main.size:
                first, second = sorted(page.lines[[main.rows[0], rival.rows[0]]])
                raise ValueError(
                    f"{page.source} has tables of about one size, with numbers from lines {first}"
                    f" and {second}; give the line of your table's names with --header"
                )
        self.header, self.start = self._find_start(main.rows)
        self.end = self._find_end(main.rows)
        names = self.header.names if self.header else []
        self.width = max([self.shape.width, *(k + 1 for k, name in enumerate(names) if name)])
        self.body, self.comments = self._check_rows(max(self.width, len(names)), keeps_empty)
        every = enumerate([*names, *[""] * self.width][: self.width])
        self.headers = {
            k: name for k, name in every if name is not None and k not in self.shape.beside
        }

    def _runs(self) -> list[Run]:
        """Only a row of text ends one."""
        data, outlines = np.flatnonzero(self.is_data), self.outlines
        weights = np.where(outlines["words"] > 0, WORDY_ROW, 1)
        weights = np.where(outlines["values"] > 1, weights, LONE_NUMBER)[data]
        cuts = np.unique([0, *np.searchsorted(data, np.flatnonzero(self.is_text)), len(data)])
        runs = []
        for start, end in pairwise(cuts):
            sizes = np.bincount(outlines["length"][data[start:end]], weights[start:end])
            length = np.flatnonzero(sizes == sizes.max())[-1]  # a row is more often cut short
            runs.append(Run(sizes.max(), int(length), data[start:end]))
        return runs

    def _pass_over_text(self, run: Rows) -> bool:
        """Some rows of text do not end the table. Returns whether there are any."""
        page, shape, rows = self.page, self.shape, np.flatnonzero(self.is_text)
        header, _ = self._find_start(run)
        heading = {page.text(row).strip(): row for row in (header.rows if header else ())}
        seen = {text for text, row in heading.items() if not self.is_text[row]}
        data = np.flatnonzero(self.is_data)
        for row, place in zip(rows.tolist(), np.searchsorted(data, rows), strict=True):
            cells, text = shape.pick(row), page.text(row).strip()
            sides = [each for each in data[max(place - 1, 0) : place + 1] if shape.is_full(each)]
            is_amid = len(sides) == 2 and all(is_value(x) for k in sides for x in shape.pick(k))
            is_label = is_amid and text.endswith(":")  # Segment 2:
            is_repeat = len(sides) == 2 and text in heading and text in seen
            seen.add(text)
            self.is_skipped[row] = is_label or is_repeat
            is_gap = cells and not any(map(is_word, cells))
            is_mistake = is_amid and sides == [row - 1, row + 1]  # which is then reported
            self.is_text[row] = not (self.is_skipped[row] or is_gap or is_mistake)
        return not self.is_text[rows].all()

    def _find_start(self, run: Rows) -> tuple[Header | None, int]:
        """The header, and the first row that is data or must be reported."""
        page, shape = self.page, self.shape
        first = next((k for k, row in enumerate(run) if shape.is_full(row)), 0)
        after = np.flatnonzero(self.is_data[: run[0]]).max(initial=-1) + 1
        text = after + np.flatnonzero(self.outlines["words"][after : run[0]])
        top = list(filter(None, map(as_text, page.cells(run[0]))))
        if self.header_line:
            if self.header_line not in page.lines[self.outlines["used"] > 0]:
                raise ValueError(
                    f"--header is {self.header_line}, but that line of {page.source} is empty"
                )
            header = shape.header(int(np.searchsorted(page.lines, self.header_line)))
        elif self.header_line == 0:
            header = None
        elif not len(text) and top == [str(k) for k in range(max(len(top), 2))]:
            header = shape.header(run[0])  # pandas names columns 0, 1, 2, ...
        else:
            header = shape.find_header(text, run[:first])
        if header is None:
            return None, run[first]
        start = header.rows.stop
        for row in range(start, run[first]):
            is_setting = self.is_data[row] and shape.is_setting(row) and not shape.pick(row)
            is_extra = self.is_text[row] or set(page.cells(row)) == {"-"}
            if (is_setting or is_extra) and not self.is_data[start:row].any():
                start = row + 1
        return header, start

    def _find_end(self, run: Rows) -> int:
        """Totals and remarks come after it, and rows of missing values before."""
        end, shape = run[-1] + 1, self.shape
        for above, row in zip(run[-2::-1], run[::-1], strict=False):
            first = next(filter(None, map(as_text, self.page.cells(row))))
            is_apart = first.endswith(":") or not self.outlines["used"][above:row].all()
            is_remark = shape.is_setting(row) and (is_apart or not shape.pick(row))
            if is_remark or _SUMMARY.fullmatch(first):
                end = row
            elif shape.is_full(row):
                break
        return int(end + np.append(self.is_text[end:] | self.is_data[end:], True).argmax())

    def _check_rows(self, room: int, keeps_empty: bool) -> tuple[Rows, Rows]:
        """The rows of data, and the comments that look like them. A row has `room` for so many
        values; past an empty cell, it may go on with a remark."""
        rows = np.arange(self.start, self.end)
        own, numeric = self.outlines[self.start : self.end], self.shape.numeric
        is_wide, is_long = own["length"] >= self.width, own["used"] > room
        is_comment = own["comment"] | (own["marked"] & (~is_wide | is_long | (0 in numeric)))
        is_row = ~is_comment & ~self.is_skipped[self.start : self.end]
        is_row &= (own["used"] > 0) | (is_wide & keeps_empty)
        for row in map(int, rows[is_row & (is_long | ~is_wide)]):
            cells = self.page.cells(row)
            if (
                len(cells) < self.width
                or as_text(cells[room])
                or not (self.shape.beside or any(map(is_word, cells[room:])))
            ):
                raise ValueError(
                    f"{self.page.place(row)} has {len(cells)} values, but the table has"
                    f" {self.width} columns; correct it, or see --delimiter and --header"
                )
        if not is_row.any():
            raise ValueError(f"{self.page.source} has a header, but no rows")
        is_whole = is_wide & (own["used"] <= room + 1) & (own["values"] >= min(len(numeric), 2))
        return rows[is_row], rows[is_comment & is_whole]

    def notes(self) -> Iterator[str]:
        lines, heading = self.page.lines, self.header.rows if self.header else range(0)
        if not heading:
            line = lines[self.start]
            yield f"Line {line} is read as data, so the columns are x0, x1, ...; see --header."
        elif heading != range(1) or self.outlines["values"][0] or self.outlines["comment"][0]:
            units = f", and line {lines[heading[-1]]} their units" * (len(heading) > 1)
            yield f"Line {lines[heading[0]]} gives the columns' names{units}; see --header."
        filled = np.flatnonzero((self.outlines["used"] > 0) & ~self.outlines["comment"])
        for where, rows in {
            "above the table": np.setdiff1d(filled[filled < self.start], heading),
            "amid the table": self.start + np.flatnonzero(self.is_skipped[self.start : self.end]),
            "below the table": filled[filled >= self.end],
            "of numbers marked as comments": self.comments,
        }.items():
            if len(rows):
                count = f"{len(rows):,} line{'s' * (len(rows) > 1)}"
                first = quote(next(filter(as_text, self.page.cells(rows[0])), ""))
                yield f"Skipped {count} {where}, from {first} on line {lines[rows[0]]}."
        if self.shape.beside:
            yield "Skipped the settings beside the table."
        if self.rivals:
            line = lines[self.rivals[0].rows[0]]
            yield f"Another table has numbers from line {line}; --header can choose it."
