"""What calamine does not tell of a workbook: what is hidden, merged or shown as a percentage, and
how large it is. A small file can describe a vast sheet, and calamine ends the whole process if it
runs out of memory, so this comes first."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

MOST_BYTES = 500_000_000  # once unpacked, with each shared text in every cell that has it
MOST_XLS_BYTES = 50_000_000  # since xlrd must load a sheet to measure it
MOST_CELLS = 10_000_000  # from A1 to a sheet's last row and column with a value
CHUNK_BYTES = 1 << 22

Area = tuple[slice, slice]

_IMAGE = re.compile("xl/media|Pictures")  # which is never unpacked
_PLACE = re.compile(rb' r="([A-Z]{1,3})(\d{1,10})"[^<>/]*>')  # of a cell that is not empty
_SHARED_TEXT = re.compile(rb't="s"[^<>]*><v>(\d{1,10})')
_HIDDEN = re.compile(rb'<(?:row|col) [^<>]*hidden="(?:1|true)"[^<>]*')
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]{1,3})(\d{1,10}):([A-Z]{1,3})(\d{1,10})"')


@dataclass
class Looks:
    hidden: tuple[list[slice], list[slice]] = field(default_factory=lambda: ([], []))  # by axis
    merged: list[Area] = field(default_factory=list)
    percentages: list[Area] = field(default_factory=list)


def survey(file: IO[bytes], source: str) -> dict[str, Looks]:
    """Of each sheet."""
    if not is_zipfile(file):
        file.seek(0)
        return dict(_survey_xls(file.read(MOST_XLS_BYTES + 1), source))
    with ZipFile(file) as archive:
        size = sum(part.file_size for part in archive.infolist() if not _IMAGE.match(part.filename))
        _require_modest(source, size)
        if "xl/workbook.xml" in archive.namelist():
            return dict(_survey_xlsx(archive, size, source))
        if "content.xml" in archive.namelist():
            return dict(_survey_ods(archive.open("content.xml"), size, source))
    raise ValueError(f"{source} is an archive, but not of one file, nor an xlsx or ods workbook")


def _require_modest(source: str, size: int, cells: int = 0, most_bytes: int | None = None) -> None:
    limits = [(size, most_bytes or MOST_BYTES, "bytes"), (cells, MOST_CELLS, "cells")]
    for count, limit, noun in limits:
        if count > limit:
            raise ValueError(
                f"{source} unpacks to at least {count:,} {noun}; the limit is {limit:,} {noun}, so"
                " clear any stray cells, or save it as CSV"
            )


def _area(row: int, column: int, rows: int = 1, columns: int = 1) -> Area:
    return slice(row, row + rows), slice(column, column + columns)


def _is_percentage(number_format: str) -> bool:
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format)  # and not just a sign after the number


def _survey_xlsx(archive: ZipFile, size: int, source: str) -> Iterator[tuple[str, Looks]]:
    def find(part: str, path: str) -> list[dict[str, str]]:
        if part not in archive.namelist():
            return []
        return list(map(_attributes, ElementTree.fromstring(archive.read(part)).iterfind(path)))

    links = find("xl/_rels/workbook.xml.rels", "*")
    parts = {each["Id"]: "xl/" + re.sub("^/?xl/", "", each["Target"]) for each in links}
    codes = {each["numFmtId"]: each["formatCode"] for each in find("xl/styles.xml", "{*}numFmts/*")}
    percent = {"9", "10", *(number for number in codes if _is_percentage(codes[number]))}
    formats = [each.get("numFmtId") for each in find("xl/styles.xml", "{*}cellXfs/*")]
    styles = b"|".join(b"%d" % k for k, number in enumerate(formats) if number in percent)
    texts = _chunks(archive, "xl/sharedStrings.xml", b"</si>")
    lengths = [len(text) for chunk in texts for text in chunk.split(b"</si>")[:-1]]
    for sheet in find("xl/workbook.xml", "{*}sheets/*"):
        looks, filled, rows, columns = Looks(), 0, 0, 0
        for chunk in _chunks(archive, parts.get(sheet["id"], ""), b"</row>"):
            # Cells need not say where they are, so they are counted as well.
            widths = [row.count(b"</c>") for row in chunk.split(b"</row>")]
            filled += sum(map(bool, widths))
            places = _PLACE.findall(chunk)
            rows = max(rows, filled, *map(int, {row for _, row in places}))
            columns = max(columns, *widths, *map(_column_number, {name for name, _ in places}))
            shared = map(int, _SHARED_TEXT.findall(chunk))
            size += sum(lengths[k] for k in shared if k < len(lengths))
            _require_modest(source, size, rows * columns)
            _note_xlsx_looks(chunk, styles, looks)
        yield sheet["name"], looks


def _note_xlsx_looks(xml: bytes, percent_styles: bytes, looks: Looks) -> None:
    for tag in _HIDDEN.findall(xml) if b"hidden=" in xml else ():
        if ends := [int(end) for end in re.findall(rb' (?:r|min|max)="(\d+)"', tag)]:
            looks.hidden[tag.startswith(b"<col")].append(slice(min(ends) - 1, max(ends)))
    for left, top, right, bottom in _MERGED.findall(xml):
        columns = slice(_column_number(left) - 1, _column_number(right))
        looks.merged.append((slice(int(top) - 1, int(bottom)), columns))
    if percent_styles:
        styled = rb'<c (?=[^<>]*\bs="(?:%s)")[^<>]*?\br="([A-Z]+)(\d+)"' % percent_styles
        places = re.findall(styled, xml)
        looks.percentages += (_area(int(row) - 1, _column_number(name) - 1) for name, row in places)


def _chunks(archive: ZipFile, name: str, end_tag: bytes) -> Iterator[bytes]:
    """Each ends with the tag, unless an element is longer than a chunk."""
    rest = b""
    with archive.open(name) if name in archive.namelist() else io.BytesIO() as xml:
        while chunk := xml.read(CHUNK_BYTES):
            whole, tag, part = chunk.rpartition(end_tag)
            yield rest + whole + tag
            rest = part
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**k for k, letter in enumerate(reversed(letters)))


def _survey_ods(xml: IO[bytes], size: int, source: str) -> Iterator[tuple[str, Looks]]:
    """calamine loads all the sheets at once, so their cells count together."""
    looks, cells = Looks(), 0
    ends, last = [0, 0], [0, 0]  # the next row and column, and the last ones that are filled
    for _, node in ElementTree.iterparse(xml):
        tag = node.tag.rpartition("}")[2]
        if tag == "table":
            yield _attributes(node).get("name", ""), looks
            looks, cells, ends, last = Looks(), cells + last[0] * last[1], [0, 0], [0, 0]
        if tag not in ("table-row", "table-column"):
            continue
        axis, own = int(tag == "table-column"), _attributes(node)
        count = int(own.get("number-rows-repeated") or own.get("number-columns-repeated") or 1)
        row, column = ends[axis], 0
        ends[axis] += count
        if own.get("visibility", "visible") != "visible":
            looks.hidden[axis].append(slice(row, row + count))
        for cell in node:
            own = _attributes(cell)
            repeats = int(own.get("number-columns-repeated", 1))
            spans = [int(own.get(f"number-{each}-spanned", 1)) for each in ("rows", "columns")]
            if spans != [1, 1]:
                looks.merged.append(_area(row, column, *spans))
            if own.get("value-type") == "percentage":
                looks.percentages.append(_area(row, column, count, repeats))
            column += repeats
            if len(cell) or own.keys() & {"value-type", "value", "formula"}:
                last = [row + count, max(last[1], column)]
                text = "".join(cell.itertext()) + own.get("string-value", "")
                size += (count * repeats - 1) * len(text)
        _require_modest(source, size, cells + last[0] * last[1])
        node.clear()


def _attributes(node: ElementTree.Element) -> dict[str, str]:
    """Without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in node.items()}


def _survey_xls(content: bytes, source: str) -> Iterator[tuple[str, Looks]]:
    """calamine loads all the sheets at once, so their cells count together."""
    import xlrd

    _require_modest(source, size := len(content), most_bytes=MOST_XLS_BYTES)
    options: Any = {"formatting_info": True, "on_demand": True, "ragged_rows": True}
    try:
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), **options)
        codes = [book.format_map[each.format_key].format_str or "" for each in book.xf_list]
    except Exception as error:  # xlrd raises many kinds
        raise ValueError(f"{source} is damaged or has a password: {error}") from None
    styles, cells = {k for k, code in enumerate(codes) if _is_percentage(code)}, 0
    for sheet in book:
        cells += sheet.nrows * sheet.ncols
        _require_modest(source, size, cells)
        values = (value for row in range(sheet.nrows) for value in sheet.row_values(row))
        size += sum(len(value) for value in values if isinstance(value, str))
        _require_modest(source, size)
        looks = Looks(merged=[(slice(*each[:2]), slice(*each[2:])) for each in sheet.merged_cells])
        for hidden, lines in zip(looks.hidden, (sheet.rowinfo_map, sheet.colinfo_map), strict=True):
            hidden += (slice(k, k + 1) for k, line in lines.items() if line.hidden)
        for row in range(sheet.nrows if styles else 0):
            styled = (k for k, cell in enumerate(sheet.row(row)) if cell.xf_index in styles)
            looks.percentages += (_area(row, k) for k in styled)
        yield sheet.name, looks
