import bz2
import datetime
import gzip
import io
import itertools
import lzma
import sys
import zipfile
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcore.data.grid import Grid
from symcore.data.sheet import Dialect
from symcore.data.table import read_table
from symcore.data.text import TextPage

CLEAN = "größe,t,y\n1.5,2,3\n2.5,4,10\n"
VALUES = [[1.5, 2, 3], [2.5, 4, 10]]
HEADER, BODY = CLEAN.split("\n", 1)
LONG = 12_000  # rows: more than the sample, and several blocks


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def read(path):
    def read(content, targets=None, columns=None, labels=None, **dialect):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, targets, None, labels, columns, Dialect(**dialect))

    return read


def names(table):
    return table.inputs + table.targets


def values(table):
    return np.hstack([table.X, table.Y]).tolist()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def archive(**parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        for name, text in parts.items():
            file.writestr(name, text)
    return content.getvalue()


ROWS = [HEADER.split(","), *VALUES]
FRAME = pd.DataFrame(VALUES, columns=ROWS[0])
SAVED_FORMS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "gz": gzip.compress(CLEAN.encode()),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": archive(data=CLEAN),
    "zip, from a Mac": archive(**{"lab/": "", "lab/data": CLEAN, "__MACOSX/lab/._data": "x"}),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "spaces and tabs": " größe\tt y\n 1.5 2\t3 \n2.5\t\t4  10\n",
    "aligning tabs": "größe\tt\ty\n1.5\t\t2\t3\n2.5\t\t4\t\t10\n",
    "spaces around values": CLEAN.replace(",", " , "),
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "bars and decimal commas": CLEAN.replace(",", "|").replace(".", ","),
    "spaces, decimal commas and text": "größe run t y\n1,5 a 2 3\n2,5 b 4 10\n",
    "quoted decimal commas": f'{HEADER}\n"1,5",2,3\n"2,5",4,10\n',
    "comments": f'# a 5" comment\n\n{HEADER}\n1.5,2,3\n# 7,8,9\n2.5,4,10\n#end\n',
    "a title": f"Run 7, on the roof\n\n{CLEAN}",
    "a title as wide as the table": f"Report,,\n,,\nDate,2024-01-05,\nTemperature,25,\n{CLEAN}",
    "a title over spaces": "My first run\n" + CLEAN.replace(",", " "),
    "groups over the names": f"Inputs,,Result\n{CLEAN}",
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "a stray quotation mark below": f'{CLEAN}"',
    "a code fence": f"```csv\n{CLEAN}```\n",
    "savetxt's header": f"# {CLEAN}",
    "savetxt's header over spaces": "# from the lab\n# " + CLEAN.replace(",", " "),
    "a header with spaces over commas": f"# größe t y\n{BODY}",
    "a header right after the mark": f"#{CLEAN}",
    "dashes for units": f"{HEADER}\n-,-,-\n{BODY}",
    "empty rows": f"\n{HEADER}\n\n1.5,2,3\n,,\n  \n2.5,4,10\n,,\n\n",
    "empty columns": ",größe,,t,y,\n,1.5,,2,3,\n,2.5,,4,10,\n",
    "a delimiter after each row": f"{HEADER}\n1.5,2,3,\n2.5,4,10,\n",
    "pandas' index": FRAME.to_csv(),
    "pandas' index, saved twice": FRAME.to_csv(index_label="Unnamed: 0"),
    "R's row names": '"größe" "t" "y"\n"a" 1.5 2 3\n"b" 2.5 4 10\n',
    "a last cell of two lines": f'{HEADER},remark\n1.5,2,3,\n2.5,4,10,"two\nlines"\n',
    "totals": f"run,{HEADER}\na,1.5,2,3\nb,2.5,4,10\nTotal,4,6,13\nSource: ours\n",
    "Fortran's exponents": f"{HEADER}\n0.15D+01,2.d0,3\n25D-1,4,1.0E+01\n",
    "xlsx": workbook(data=ROWS),
    "xlsx, off the corner": workbook(data=[[], ["Title"], [], *([None, *row] for row in ROWS)]),
    "xlsx, numbers as text": workbook(data=[ROWS[0], ["1,5", "2", 3], [2.5, " 4 ", 10]]),
    "xlsx, with notes": workbook(notes=[["Version", 3], ["By", "us"]], data=ROWS, empty=[]),
    "Parquet": FRAME.to_parquet(),
    "Parquet, with an index": FRAME.set_axis([7, 3]).to_parquet(),
    "Parquet, with an input as its index": FRAME.set_index("größe").to_parquet(),
    "structured npy": npy(FRAME.to_records(index=False)),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, form):
    table = read(SAVED_FORMS[form])
    assert (names(table), values(table)) == (["größe", "t", "y"], VALUES)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "mac_roman"])
def test_another_encoding_than_utf_8_must_be_named(read, encoding):
    with pytest.raises(ValueError, match=r"line 1 .* is not UTF-8 text.*--encoding"):
        read(CLEAN.encode(encoding))
    table = read(CLEAN.encode(encoding), encoding=encoding)
    assert (names(table), values(table)) == (["größe", "t", "y"], VALUES)


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        f"# numbers from our lab\n{BODY}",
        f"Results\n{BODY}",
        workbook(data=VALUES),
        npy(np.array(VALUES)),
        npy(np.asfortranarray(VALUES, ">f4")),
    ],
    ids=itertools.count(),
)
def test_columns_without_a_header_are_numbered(read, content):
    table = read(content)
    assert (names(table), values(table), table.has_header) == (["x0", "x1", "x2"], VALUES, False)


@pytest.mark.parametrize(
    ("content", "inputs"),
    [
        ("id,a,y\n#1,1,2\n# a comment\n#2,3,4\n", ["a"]),
        ("#,y\n1,2\n3,4\n", ["#"]),
        ("0,1\n1,2\n3,4\n", ["0"]),
        ("x,400\n1,2\n3,4\n", ["x"]),
        ("one,1,2\ntwo,3,4\n", ["x1"]),
        ("Na,K\n1,2\n3,4\n", ["Na"]),
        ("PAR1,y\n1,2\n3,4\n", ["PAR1"]),
        ("Operator,Bob\nspeed,height\n1,2\n3,4\n", ["speed"]),
        ("Gain: 12\nT s\n1 2\n3 4\n", ["T"]),
        ('"a; m",y\n1,2\n3,4\n', ["a; m"]),
        ("a (m)  y (s)\n1 2\n3 4\n", ["a (m)"]),
        ('note,a,y\n"two\nlines, too, or more",1,2\nx,3,4\n', ["a"]),
        ("note,a,y\nrun 1 of 2 at 5 K,1,2\nrun 2 of 2 at 7 K,3,4\n", ["a"]),
    ],
)
def test_no_row_is_taken_for_a_header_or_a_comment(read, content, inputs):
    table = read(content)
    assert (table.inputs, values(table)) == (inputs, [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    "top", ["d,n,v\nm,1,m/s", "d,n,v\n[m],[1],(m/s)", "# d,n,v\n# m,1,m/s", "d [m],n,v\n,1,m/s"]
)
def test_a_row_of_units_joins_the_names(read, top):
    table = read(f"{top}\n{BODY}")
    assert (names(table), values(table)) == (["d [m]", "n [1]", "v [m/s]"], VALUES)


@pytest.mark.parametrize(
    ("cells", "dialect", "expected"),
    [
        (["\u22121.5", "2e\u22123"], {}, [-1.5, 0.002]),
        (["\uff11\uff0e\uff15", "+2"], {}, [1.5, 2]),
        (["1.5-", "2"], {}, [-1.5, 2]),
        (["1,234.5", "9,378"], {}, [1234.5, 9378]),
        (["1.070.400", "9.378"], {}, [1070400, 9378]),
        (["1\u00a0234,5", "12 345"], {}, [1234.5, 12345]),
        (["1'234.5", "2"], {}, [1234.5, 2]),
        (["1,234", "0,125"], {}, [1.234, 0.125]),
        (["1.234", "2.345"], {}, [1.234, 2.345]),
        (["1,234", "2"], {"decimal": "."}, [1234, 2]),
        (["1,234", "2"], {"decimal": ","}, [1.234, 2]),
    ],
)
def test_numbers_are_read_as_they_are_written(read, cells, dialect, expected):
    table = read("a\ty\n" + "".join(f"{cell}\t7\n" for cell in cells), **dialect)
    assert table.X[:, 0].tolist() == expected


def test_what_is_left_out_is_said(read):
    table = read("No.,planet,a,y,remarks\n1,Venus,1,2,fine\n2,Earth,#DIV/0!,3,5\n3,Mars,3,4,late\n")
    assert (names(table), values(table)) == (["a", "y"], [[1, 2], [3, 4]])
    assert table.notes == [
        "Left out 'No.': row numbers (--columns can bring it back).",
        "Left out 'planet', 'remarks': text.",
        "Left out 1 of 3 rows: missing values in 'a'.",
    ]


def test_only_its_name_makes_a_counter_a_row_number(read):
    rows = "\n1,5,2\n2,7,4\n3,6,8\n"
    assert read("n,a,y" + rows).inputs == ["n", "a"]
    assert "Kept 'n'" in read("n,a,y" + rows).notes[0]
    assert read("index,a,y" + rows).inputs == ["a"]
    assert read("index,a,y" + rows, columns=["index,a"]).inputs == ["index", "a"]
    assert read("index,a,y\n1.33,5,2\n1.5,7,4\n").inputs == ["index", "a"]
    assert read("t,a,number\n5,1,120\n7,3,340\n9,2,900\n").targets == ["number"]
    assert read("index,y\n1,2\n2,4\n").inputs == ["index"]


def test_names_are_forgiving_and_may_hold_commas(read):
    content = '"Flow, total",T [K],t,bad,Heat Loss\n1,2,3,x,4\n5,6,7,1,8\n'
    table = read(content, [" heatloss"], ["T, flow,total", "t"])
    assert names(table) == ["T [K]", "Flow, total", "t", "Heat Loss"]
    assert values(table) == [[2, 1, 3, 4], [6, 5, 7, 8]]
    with pytest.raises(ValueError, match="no column 'heat los'; the nearest is 'Heat Loss'"):
        read(content, ["heat los"])


def test_options_settle_the_layout(read):
    assert values(read("first,second\na,y\n1,2\n", header=2)) == [[1, 2]]
    assert names(read("400,500\n1,2\n", header=1)) == ["400", "500"]
    assert values(read("0,1\n1,2\n", header=0)) == [[0, 1], [1, 2]]
    assert values(read("a:y\n1:2\n", delimiter=":")) == [[1, 2]]


def test_typed_columns_keep_their_kinds(read):
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024-01-05", periods=3, freq="min"),
            "run": pd.Categorical(["a", "b", "b"]),
            "on": [True, False, True],
            "y": pd.array([1, None, 3], "Int64"),
        },
        pd.RangeIndex(10, 16, 2, name="n"),
    )
    table = read(frame.to_parquet(), labels={"groups": "run"})
    assert names(table) == ["n", "when", "on", "y"]
    assert values(table) == [[10, 0, 1, 1], [14, 120, 1, 3]]
    assert (table.labels, list(table.times)) == ({"groups": ["a", "b"]}, ["when"])


def test_a_workbooks_dates_are_times_and_its_sheet_is_chosen(read):
    dated = [["when", "a", "y"], *([datetime.date(2024, 1, day), day, 7] for day in (5, 9))]
    content = workbook(first=ROWS, second=dated)
    with pytest.raises(ValueError, match="'first', 'second'; choose one with --sheet"):
        read(content)
    table = read(content, sheet="Second")
    assert (values(table), list(table.times)) == ([[0, 5, 7], [4 * 86_400, 9, 7]], ["when"])


def test_a_long_file_is_read_by_the_same_rules_to_its_end(read):
    lines = [f"{k},{k}.5,," for k in range(LONG)]
    lines[4000:4003] = ["# a pause", '\u22121,1.5D0,"two\nlines",', ",,,"]
    lines[9000] = "NA,1,,"
    text = "a,y,remark,\n" + "\n".join(lines)
    table = read(text)
    expected = [[k, k + 0.5] for k in range(LONG) if k != 9000]
    expected[4000:4003] = [[-1, 1.5]]
    assert (names(table), values(table)) == (["a", "y"], expected)
    assert table.X.base is table.Y.base
    for last, cause in [("oops,1,,", "'oops'"), ("1,2,,4", "4 values"), ('"1,234",1,,', "'1,234'")]:
        with pytest.raises(ValueError, match=f"line {LONG + 3} .*has {cause}"):
            read(f"{text}\n{last}\n")


@pytest.mark.parametrize("delimiter", ",\t ")
def test_far_down_a_long_file_a_line_is_still_told_from_a_row(read, delimiter):
    lines = ["tag,a,y", *(f"{k * 7919:x},{k},{-k}" for k in range(LONG))]
    lines[5000:5000] = ["tag,a,y", "", "---"]
    lines.insert(7000, "#x,1,2,3")
    table = read("\n".join(lines).replace(",", delimiter), columns=["a"])
    assert values(table) == [[k, -k] for k in range(LONG)]
    with pytest.raises(ValueError, match=f"line {LONG + 6} has '2nd'"):
        read("\n".join([*lines, "x,1,2nd"]).replace(",", delimiter), columns=["a"])


CELLS = ["1", "-2.5", "2,5", "1e3", " 7 ", '"8"', ' "9"', "nan", "NA", "", "1_0", "inf", "True"]


@settings(max_examples=200)
@given(
    st.sampled_from(";\t"),
    st.sampled_from(".,"),
    st.lists(st.sampled_from(CELLS) | st.floats().map(repr), min_size=1, max_size=3),
)
def test_pandas_reads_a_long_table_by_the_rules_of_a_short_one(delimiter, mark, cells):
    text = "a;y\n" + "1;2\n" * 5 + "".join(f"3;{cell}\n" for cell in cells)
    page = TextPage(text.replace(";", delimiter).encode(), "file", delimiter)

    def outcome():
        try:
            return Grid(page, Dialect(header=1, decimal=mark), False).read(["a", "y"]).numbers
        except ValueError as error:
            return str(error).partition(" has ")[0]

    short = outcome()
    with mock.patch("symcore.data.page.SAMPLE_ROWS", 5):
        np.testing.assert_array_equal(outcome(), short)


BAD_FILES = {
    "no rows": "",
    "no rows of numbers": "a,y\n",
    "line 3 has 'oops' in column 'a'": "a,y\n1,2\noops,3\n",
    "line 2 has 'oops' in column 'a'": "a,y\noops,3\n1,2\n",
    "line 3 has 'oops' in column 'y'": workbook(data=[["a", "y"], [1, 2], [3, "oops"]]),
    "line 2 has '5 km' in column 'a'": "a,b,y\n5 km,1,2\n6 km,3,4\n",
    "line 3 has '10²'": "a,y\n1,2\n10²,3\n",
    "line 3 has 'inf'": "a,y\n1,2\ninf,3\n",
    "row 2 .* has 'inf' in column 'x0'": npy(np.array([[1, 2], [np.inf, 3]])),
    "line 2 has '1,234' .* 1234 with --decimal point, and 1.234": 'a,b,y\n"1,234",1.5,2\n',
    "line 2 has '1.234' .* --decimal comma": "a;y\n1.234;2\n",
    "line 4 has '2.5' .* like 1234,5": "a;y\n1,5;2\n0,5;2\n2.5;3\n",
    "line 3 .* has 1 values": "a,y\n1,2\n3\n",
    "2 names, but the rows under it have 3": "a,y\n1,5,2\n2,5,3\n",
    "2 columns are named 'a'": "a,a\n1,2\n",
    "line 2 .* quotation mark": 'a,y,note\n1,2,"5 inch\n3,4,x\n',
    "the target 'y' holds no values": "a,b,y\n1,2,\n",
    "every row .* missing value, in 'a', 'b'": "a,b,y\n1,,2\n,3,4\n",
    "is not UTF-8 text": bytes(range(256)) * 4,
    "no rows of numbers; see .*--encoding": "a,y\n1,2\n".encode("utf-16-le"),
    "cannot unpack": gzip.compress(CLEAN.encode())[:-9],
    "not of one file": archive(a="1,2", b="3,4"),
    "not a zip file": workbook(data=ROWS)[:-50],
    "as Parquet": FRAME.to_parquet()[:-50],
    "pickles, which are never loaded": npy(np.array([[1, None]])),
    r"the shape \(2, 2, 2\)": npy(np.ones((2, 2, 2))),
    "single real numbers": npy(np.ones((2, 2), complex)),
    "10,001 inputs; the limit is 10,000": npy(np.ones((2, 10_002))),
    "20,001 columns; the limit": "1," * 20_000 + "1\n",
    "line 2 .* the limit is 1,000,000 bytes": "a,y\n" + "1" * 1_000_001,
    "no table within the limit of 100,000 lines": "\n" * 100_001,
    "no table within the limit": "some words\n" * 100_001 + BODY,
    "line 2 .* the limit is 131,072 characters": "a,y\n1," + "x" * 200_000,
    "the limit is 10,000,000 cells": workbook(data=[[1], *[[]] * 999, {"XFD": 2}]),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_explained(read, cause):
    with pytest.raises(ValueError, match=cause):
        read(BAD_FILES[cause])


def test_a_workbook_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("symcore.data.looks.MOST_BYTES", 1000)
    with pytest.raises(ValueError, match="the limit is 1,000"):
        read(workbook(data=ROWS))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr("symcore.data.formats.MOST_UNPACKED", 1000)
    with pytest.raises(ValueError, match="the limit of 1,000 bytes"):
        read(pack(b"1,2\n" * 251))


def test_a_shared_text_counts_once_for_each_cell_that_has_it(read):
    parts = {
        "xl/workbook.xml": '<workbook><sheets><sheet name="a" id="1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": '<all><one Id="1" Target="worksheets/sheet1.xml"/></all>',
        "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 30_000}</t></si></sst>",
        "xl/worksheets/sheet1.xml": '<row><c t="s"><v>0</v></c></row>' * 20_000,
    }
    with pytest.raises(ValueError, match="the limit is 500,000,000"):
        read(archive(**parts))


def test_parquet_without_its_library_names_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ValueError, match=r"symcore with \[parquet\]"):
        read(SAVED_FORMS["Parquet"])
