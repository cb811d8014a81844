"""Finds where a table starts among rows of cells, and its names and units."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from symcore.data.cells import Cell, as_text, is_number, is_word
from symcore.data.rows import Row, count_lines
from symcore.data.units import HEADER, is_unit


@dataclass(frozen=True)
class Layout:
    width: int
    headers: list[str] | None  # with any units, as in `mass [kg]`
    start: int  # the first line that may hold data
    notes: list[str]


def find_layout(sample: list[Row], source: str, header_line: int | None) -> Layout:
    rows = [row for row in sample if not row.is_comment]
    if not rows:
        raise ValueError(f"{source} has no rows")
    shape = _Shape([row for row in rows if row.line > (header_line or 0)] or rows)
    if header_line is None:
        header = _guess_header(shape, sample, source)
    else:
        header = _given_header(shape, sample, source, header_line)

    if header is None:
        top = next((row for row in rows if any(map(is_number, row.cells))), rows[0]).line
        note = f"Line {top} is read as data, so the columns are x0, x1, ...; see --header."
        layout = Layout(shape.width, None, top, [note])
    else:
        top, layout = header.line, _under_header(shape, sample, header)
    if header_line is None:
        if skipped := [row for row in rows if row.line < top]:
            layout.notes.append(f"Skipped {count_lines(skipped)} above the table; see --header.")
        if header and all(row.line != top for row in rows):
            layout.notes.append(f"The columns are named by the comment on line {top}.")
        elif header and not any(map(is_word, header.cells)):
            layout.notes.append(f"Line {top} is read as names; give --header 0 if it is data.")
    return layout


class _Shape:
    """What the rows with numbers have in common."""

    def __init__(self, rows: list[Row]) -> None:
        numbers = [[k for k, cell in enumerate(row.cells) if is_number(cell)] for row in rows]
        self.rows = [row for row, found in zip(rows, numbers, strict=True) if found] or rows
        counts = Counter(k for found in numbers for k in found)
        most = max(counts.values(), default=0)
        # Of lengths that are as common, the longest: a row is more often cut short than too long.
        lengths = Counter(len(row.cells) for row in self.rows)
        self.length = max(lengths, key=lambda length: (lengths[length], length))
        usual = (row for row in self.rows if len(row.cells) == self.length)
        self.width = max(_used_width(row.cells) for row in usual)
        self.numeric = [k for k, count in counts.items() if 2 * count >= most and k < self.width]

    def cells(self, row: Row) -> list[Cell]:
        """Those in the columns of numbers."""
        return [row.cells[k] for k in self.numeric] if len(row.cells) >= self.width else []

    def spans(self, row: Row) -> bool:
        """Whether it is as wide as the table, whose last columns may be empty."""
        return len(row.cells) >= self.width and _used_width(row.cells) <= self.length

    def first_full_row(self) -> Row:
        """The first that is surely data."""
        fitting = [row for row in self.rows if row.fits(self.width)]
        full = (row for row in fitting if all(map(is_number, self.cells(row))))
        first = next(full, self.rows[-1])
        # pandas names columns 0, 1, 2, ...
        names = list(filter(None, map(as_text, first.cells)))
        is_header = first is self.rows[0] and names == [str(k) for k in range(max(len(names), 2))]
        return next(full, first) if is_header else first

    def find_header(self, above: list[Row], words_only: bool = False) -> Row | None:
        """The last row with a word over each column of numbers, unless it holds units; failing
        that, the first that has something over each."""
        named = [
            row
            for row in above
            if self.spans(row)
            and all(as_text(row.cells[k]) for k in self.numeric if k or len(self.numeric) == 1)
        ]
        wordy = [
            row
            for row in named
            if any(map(is_word, self.cells(row))) and not any(map(is_number, self.cells(row)))
        ]
        if wordy:
            *before, last = wordy
            is_second = before and before[-1].line == last.line - 1
            return before[-1] if is_second and self.holds_units(last) else last
        mixed = (row for row in named if self._is_mixed_header(row))
        return None if words_only else next(mixed, None)

    def _is_mixed_header(self, row: Row) -> bool:
        return any(map(is_word, self.cells(row))) or all(map(is_number, self.cells(row)))

    def holds_units(self, row: Row) -> bool:
        """Whether it has no number but 1, and at least half of its words are units."""
        texts = [as_text(cell) for cell in self.cells(row) if as_text(cell)]
        words = [text for text in texts if is_word(text)]
        if not words:
            return len(texts) == len(self.numeric) and set(texts) == {"-"}
        if any(is_number(text) and text != "1" for text in texts):
            return False
        return 2 * sum(_unbracket(word) != word or is_unit(word) for word in words) >= len(words)

    def uncomment(self, row: Row) -> Row:
        """numpy.savetxt writes its header as a comment, and a column may be named #."""
        if not row.is_comment:
            return row
        first, *rest = map(as_text, row.cells)
        bare = first.lstrip("# ")
        spellings = [[bare, *rest]] if bare else [rest, [first, *rest]]
        if not rest:
            spellings.append(bare.split())
        spellings.append(_join_units(spellings[0]))
        rows = [Row(row.line, cells) for cells in spellings]
        return next((each for each in rows if self.spans(each)), rows[0])


def _guess_header(shape: _Shape, sample: list[Row], source: str) -> Row | None:
    rows = [row for row in sample if not row.is_comment]
    if not shape.numeric:
        return rows[0]
    end = shape.first_full_row().line
    above = [row for row in rows if row.line < end]
    comments = (shape.uncomment(row) for row in sample if row.is_comment and row.line < end)
    return (
        shape.find_header(above)
        or _odd_header(shape, rows, above, source)
        or shape.find_header(list(comments), words_only=True)
    )


def _under_header(shape: _Shape, sample: list[Row], header: Row) -> Layout:
    width = max(shape.width, _used_width(header.cells))
    names, start = [*map(as_text, header.cells), *[""] * width][:width], header.line + 1
    for row in sample:
        if row.line == start and shape.holds_units(units := shape.uncomment(row)):
            note = f"Line {start} is read as the columns' units."
            return Layout(width, _with_units(names, units.cells), start + 1, [note])
    return Layout(width, names, start, [])


def _given_header(shape: _Shape, sample: list[Row], source: str, line: int) -> Row | None:
    for row in sample:
        if row.line == line:
            return shape.uncomment(row)
    if line:
        raise ValueError(f"--header is {line}, but no table starts on that line of {source}")
    return None


def _odd_header(shape: _Shape, rows: list[Row], above: list[Row], source: str) -> Row | None:
    """Several words right above the data are its header, even if they do not name each column."""
    if not above:
        return None
    line, cells = header = above[-1]
    if sum(map(is_word, cells)) < 2 or any(map(is_number, shape.cells(header))):
        return None
    if shape.spans(header):
        return header
    texts = list(map(as_text, cells))
    if len(joined := _join_units(texts)) == shape.width:
        return Row(line, joined)
    if shape.width == 1:
        return Row(line, [" ".join(texts)])
    first_column = [as_text(row.cells[0]) for row in rows[len(above) :]]
    counts_rows = first_column[:3] == ["1", "2", "3"]
    if len(cells) == shape.width - 1 and (counts_rows or 0 not in shape.numeric):
        return Row(line, ["", *cells])  # R does not name its column of row names
    raise ValueError(
        f"line {line} of {source} has {len(cells)} names, but the rows under it have {shape.width}"
        " values; see --delimiter and --decimal, or give --header 0 if it is a title"
    )


def _used_width(cells: Sequence[Cell]) -> int:
    return next((k for k in range(len(cells), 0, -1) if as_text(cells[k - 1])), 0)


def _unbracket(text: str) -> str:
    return text[1:-1].strip() if text[:1] + text[-1:] in ("[]", "()") else text


def _join_units(words: Sequence[str]) -> list[str]:
    """Spaces split `mass [kg]` in two."""
    names: list[str] = []
    for word in words:
        if names and _unbracket(word) != word:
            names[-1] += f" {word}"
        else:
            names.append(word)
    return names


def _with_units(names: list[str], cells: Sequence[Cell]) -> list[str]:
    """A unit in the name itself comes first. Dashes alone are no units."""
    units = [_unbracket(as_text(cell)) for cell in cells] + [""] * len(names)
    if set(units) <= {"", "-"}:
        return names
    return [
        f"{name} [{unit}]" if name and unit and not HEADER.fullmatch(name) else name
        for name, unit in zip(names, units, strict=False)
    ]
