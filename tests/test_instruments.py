"""Files laid out in the manner of instruments and archives. All their numbers are invented, and in
each the last two columns that are named hold x and 2*x + 1."""

import numpy as np
import pytest

from symcore.data.sheet import Dialect
from symcore.data.table import read_table


def rows(form, first=1, count=12):
    lines = (form.format(x=x, y=2 * x + 1) for x in range(first, first + count))
    return "".join(line + "\n" for line in lines)


NIST = f"""\
Dataset Name:  Example           (Example.dat)

File Format:   ASCII
               Starting Values   (lines 41 to 42)
               Certified Values  (lines 41 to 47)
               Data              (lines 61 to 66)

Description:   These data are the result of a study of
               adsorption, in 1978.

Data:          1 Response Variable  (y = volume)
               1 Predictor Variable (x = pressure)
               6 Observations
               Lower Level of Difficulty

Model:         Exponential Class
               2 Parameters (b1 and b2)

               y = b1*(1-exp[-b2*x])  +  e

          Starting values                  Certified Values

        Start 1     Start 2           Parameter     Standard Deviation
  b1 =   500         250           2.1000000000E+02  2.7000000000E+00
  b2 =     0.0001      0.0005      5.2000000000E-04  7.2000000000E-06
  b3 =     1           2           5.2000000000E-04  7.2000000000E-06

Residual Sum of Squares:                    1.2000000000E-01
Degrees of Freedom:                                4
Number of Observations:                            6


Data:   y               x
{rows("      {y}.0E0      {x}.0E0", count=6)}"""

SEASONS = "Year   Jan  Feb    J-D  Year\n"
GISTEMP = f"""\
        GLOBAL Temperature Index in 0.01 degrees Celsius   base period: 1951-1980

                    Notes: 1950 DJF = Dec 1949 - Feb 1950 ;  ***** = missing

                   AnnMean
{SEASONS}{rows("19{x:02}   -18  {x:3}    {y:3}  19{x:02}", 1, 4)}
{SEASONS}{rows("19{x:02}  ****  {x:3}    {y:3}  19{x:02}", 5, 5)}
{SEASONS}{rows("19{x:02}    12  {x:3}    {y:3}  19{x:02}", 10, 3)}1913    14 ****   ****  1913
{SEASONS}
Divide by 100 to get changes in degrees Celsius (deg-C).
Multiply that result by 1.8(=9/5) to get changes in degrees Fahrenheit (deg-F).

Example      --      Table Value :      40
        change :    0.40 deg-C  or  0.72 deg-F
"""

NOAA = """\
# --------------------------------------------------------------------
# USE OF THESE DATA
#
# Missing months are denoted by -99.99, and "interpolated" ones by -1.
#
"""

GAMRY = (
    "EXPLAIN\nTAG\tEISPOT\nDATE\tLABEL\t3/9/2024\tDate\nTIME\tLABEL\t10:15:02\tTime\n"
    'NOTES\tNOTES\t1\t&Notes...\n\t"5 mm disc\nVDC\tPOTEN\t0.00000E+000\tT\tDC &Voltage (V)\n'
    "CONDIT\tTWOPARAM\tF\t1.50000E+001\t0.00000E+000\tConditionin&g\tTime(s)\tE(V)\n"
    "OCVCURVE\tTABLE\t4\n\tPt\tT\tVf\tVm\tOver\n\t#\ts\tV vs. Ref.\tV\tbits\n"
    + rows("\t{x}\t{x}.25\t-3.1E-001\t0.3\t...........", count=4)
    + "EOC\tQUANT\t-0.31\tOpen Circuit (V)\nZCURVE\tTABLE\n"
    "\tPt\tTime\tFreq\tZreal\tOver\n\t#\ts\tHz\tohm\tbits\n"
    + rows("\t{x}\t{y}\t{x}\t{y}\t...........")
    + "EXPERIMENTABORTED\tTOGGLE\tT\tExperiment Aborted\n"
)
LABVIEW = (
    "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDecimal_Separator\t.\n"
    "Date\t2024/03/09\nTime\t10:15:02.5\n***End_of_Header***\t\n\t\nChannels\t1\t\nSamples\t12\t\n"
    "Y_Unit_Label\tVolts\t\nX_Dimension\tTime\t\nX0\t0.0E+0\t\nDelta_X\t0.001\t\n"
    "***End_of_Header***\t\t\nX_Value\tVoltage\tComment\n"
)
SETTINGS = ["Record Length,1.2e+01", "Sample Interval,1e-06", "Trigger Point,6", ",", "Source,CH1"]
BESIDE = "".join(
    f"{setting},,{line},\n"
    for setting, line in zip(SETTINGS + [","] * 7, rows("{x},  {y}").splitlines(), strict=True)
)
MANY_SETTINGS = "".join(f"Setting {k},{k}\n" for k in range(30))

FILES = {
    "NIST": (NIST, "x", "y"),
    "GISTEMP's text": (GISTEMP, "Feb", "J-D"),
    "GISTEMP's CSV": (
        "Land-Ocean: Global Means\nYear,Jan,J-D\n" + rows("19{x:02},{x},{y}") + "1913,.2,***\n",
        "Jan",
        "J-D",
    ),
    "NOAA's monthly text": (
        f"{NOAA}#     decimal  monthly\n#      date    average   of days\n"
        + rows(" 1958 3  {x}  {y}")
        + " 1958 4  13  -99.99\n",
        "x2",
        "x3",
    ),
    "NOAA's yearly text": (f"{NOAA}# year  mean  unc\n" + rows("  {x}  {y}  0.12"), "year", "mean"),
    "NOAA's CSV": (
        f"{NOAA}year,decimal date,average\n" + rows("1958,{x},{y}") + "1958,13,-99.99\n",
        "decimal date",
        "average",
    ),
    "VizieR": (
        "#\n#   VizieR Astronomical Server\n#Column\tPer\t(F8.4)\tPeriod\t[ucd=time.period]\n\n"
        'Name\tRA\tPer\tVmag\n \t"h:m:s"\td\tmag\n------\t----------\t----\t----\n'
        + rows("V{x} Cep\t05 34 31.9\t  {x}\t {y}")
        + "V13 Cep\t05 34 31.9\t    \t    \n\n",
        "Per [d]",
        "Vmag [mag]",
    ),
    "Tektronix, with settings beside": (BESIDE, "x0", "x1"),
    "Tektronix, with settings above": (
        "Model,MSO44\nWaveform Type,ANALOG\nHorizontal Units,s\nSample Interval,1e-9\n"
        "Record Length,12\nVertical Units,V\nLabel,\nTIME,CH1\n" + rows("{x},{y}"),
        "TIME",
        "CH1",
    ),
    "Rigol": (
        "X,CH1,Start,Increment,\nSequence,Volt,-1e-03,1e-04\n" + rows("{x},{y},"),
        "X [Sequence]",
        "CH1 [Volt]",
    ),
    "Keysight": (
        "x-axis,1,2\nsecond,Volt,Volt\n+0.0E+00,,\n" + rows("+{x}.0E+00,+{y}.0E+00,-1.0E-03"),
        "x-axis [second]",
        "1 [Volt]",
    ),
    "Gamry": (GAMRY, "Freq [Hz]", "Zreal [ohm]"),
    "CH Instruments": (
        "Mar. 9, 2024   10:15:02\nCyclic Voltammetry\nInstrument Model:  CHI660E\n\n"
        "Init E (V) = -0.2\nScan Rate (V/s) = 0.1\n\nSegment 1:\nEp = 0.25V\n\n"
        "Potential/V, Current/A\n\nSegment 1:\n"
        + rows("{x}, {y}", 1, 5)
        + "Segment 2:\n"
        + rows("{x}, {y}", 6, 7),
        "Potential/V",
        "Current/A",
    ),
    "BioLogic": (
        "EC-Lab ASCII FILE\nNb header lines : 40\n\nCyclic Voltammetry\n\n"
        + "Electrode surface area : 0,001 cm²\nEi (V)              0,000\n" * 17
        + "mode\ttime/s\t<I>/mA\t\n"
        + rows("2\t{x},0E+000\t{y},0E+000"),
        "time/s",
        "<I>/mA",
    ),
    "ZPlot": (
        "ZPLOT2 ASCII\n  Date:  03-09-2024\n  Freq(Hz)\tZ'(a)\nEnd Comments\n" + rows("{x}\t{y}"),
        "Freq(Hz)",
        "Z'(a)",
    ),
    "LabVIEW": (LABVIEW + rows("{x}\t{y}"), "X_Value", "Voltage"),
    "LabVIEW, with a comment": (
        LABVIEW + "1\t3\tcold start\n" + rows("{x}\t{y}", 2, 11),
        "X_Value",
        "Voltage",
    ),
    "a spectrum between markers": (
        "Data from a Node\n\nUser: lab two\nIntegration Time (sec): 1.0E-1\nXAxis: Wavelengths\n"
        ">>>>>Begin Spectral Data<<<<<\n" + rows("{x}\t{y}") + ">>>>>End Spectral Data<<<<<\n",
        "x0",
        "x1",
    ),
    "a spectrum between settings": (
        "TITLE\tfilm\nXUNITS\tNANOMETERS\nFIRSTX\t1\nNPOINTS\t12\nXYDATA\n"
        + rows("{x}\t{y}")
        + "\n##### Extended Information\nBand width\t2\nSample name\tfilm\nSpeed\t400\n",
        "x0",
        "x1",
    ),
    "a spectrum under its sample": (
        "film 1,,\nWavelength (nm),Abs,\n"
        + rows("{x},{y},")
        + "\nfilm 1,\nCollection Time: 3/9/2024 10:15:02 AM\nStart (nm)  800.0\n",
        "Wavelength (nm)",
        "Abs",
    ),
    "a logger": (
        '"TOA5","Roof","CR1000","1234"\n"TIMESTAMP","RECORD","Wind","Temp"\n'
        '"TS","RN","m/s","Deg C"\n"","","Smp","Avg"\n'
        + rows('"2024-03-09 10:{x:02}:00",{x},{x},{y}'),
        "Wind [m/s]",
        "Temp [Deg C]",
    ),
    "names, units and samples": (
        "Time\tSignal\ns\tmV\nclock A\tfilm B\n" + rows("{x}\t{y}"),
        "Time [s]",
        "Signal [mV]",
    ),
    "more settings than rows": (f"{MANY_SETTINGS}t,V\n" + rows("{x},{y}"), "t", "V"),
    "settings and no names": (f"Model,A\n{MANY_SETTINGS}" + rows("{x},{y}"), "x0", "x1"),
    "a simulation": (
        "% Model: plate\n% Nodes: 12\n% x    T (K)\n" + rows("{x}  {y}"),
        "x",
        "T (K)",
    ),
    "names with spaces": (
        "Wave length   Net counts\n" + rows("{x} {y}"),
        "Wave length",
        "Net counts",
    ),
    "a marker under names": ("f Z\nEnd Comments\n" + rows("{x} {y}"), "f", "Z"),
    "prose and no names": (
        "Preliminary data\ntime in s, height in m\n" + rows("{x} {y}"),
        "x0",
        "x1",
    ),
    "a ruled table": (
        "+---+---+\n| a | b |\n+===+===+\n" + rows("| {x} | {y} |") + "+---+---+",
        "a",
        "b",
    ),
    "a count of rows first": ("12\n" + rows("{x} {y}"), "x0", "x1"),
    "notes beside the names": (
        "t,V,,mass,5\n1,3,,cell,new\n" + rows("{x},{y},,,", 2, 11),
        "t",
        "V",
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(text, targets=None, columns=None, **dialect):
        (tmp_path / "data").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "data", targets, columns=columns, dialect=Dialect(**dialect))

    return read


@pytest.mark.parametrize("name", FILES)
def test_the_table_and_its_names_are_found(read, name):
    text, x, y = FILES[name]
    assert read(text).targets
    table = read(text, [y], [x])
    assert (table.inputs, table.targets) == ([x], [y])
    np.testing.assert_array_equal(table.X[:, 0], np.arange(1, 7 if name == "NIST" else 13))
    np.testing.assert_array_equal(table.Y, 2 * table.X + 1)


def test_the_notes_say_which_lines_were_taken_and_which_table_was_not(read):
    assert read(GAMRY).notes[:4] == [
        "Line 18 gives the columns' names, and line 19 their units; see --header.",
        "Skipped 17 lines above the table, from 'EXPLAIN' on line 1.",
        "Skipped 1 line below the table, from 'EXPERIMENTABORTED' on line 32.",
        "Another table has numbers from line 12; --header can choose it.",
    ]
    other = read(GAMRY, header=10)
    assert (other.targets, len(other.X)) == (["Vm [V]"], 4)


def test_of_two_tables_of_one_size_the_user_must_choose(read):
    text = "a,b\n" + rows("{x},{y}") + "\nc,d\n" + rows("{y},{x}")
    with pytest.raises(ValueError, match=r"from lines 2 and 16.*--header"):
        read(text)
    assert [read(text, header=line).targets for line in (1, 15)] == [["b"], ["d"]]


def test_a_table_under_other_names_is_not_joined_to_the_first(read):
    table = read("a,b\n" + rows("{y},{x}", count=5) + "\nc,d\n" + rows("{x},{y}"))
    assert (table.targets, len(table.X)) == (["d"], 12)


@pytest.mark.parametrize("stray", ["restarted", "ERR,ERR", "low,high"])
def test_words_amid_the_rows_do_not_cut_the_table_short(read, stray):
    with pytest.raises(ValueError, match="line 5 "):
        read("a,b\n" + rows("{x},{y}", 1, 3) + f"{stray}\n" + rows("{x},{y}", 4))


def test_a_row_with_only_its_label_is_a_gap(read):
    table = read("run,a,b\n" + rows("A,{x},{y}", 1, 3) + "B,,\nC,,\n\n" + rows("D,{x},{y}", 4, 3))
    assert table.X[:, 0].tolist() == [1, 2, 3, 4, 5, 6]


def test_rows_that_are_taken_for_comments_are_counted(read):
    table = read("a,b\n#0,1\n" + rows("{x},{y}") + "# that is all\n# 13,27\n")
    assert table.notes == ["Skipped 2 lines of numbers marked as comments, from '#0' on line 2."]


@pytest.mark.parametrize(
    ("column", "kept"),
    [
        ([3, 5, -99.99, 7], 3),
        ([0, 500, 30, 80, 120, 40, 9, 260, 14, 2, 7, *range(100, 150), -99.9], 61),
        ([-3, 5, -9999, 7, -999], 3),
        ([3, 5, 9999, 7], 3),
        ([0.1, -0.2, 9.9e37, 0.3], 3),
        ([0.1, -0.99, -0.99, 0.3], 2),
        ([-99.99, -80, -50, 20], 4),
        ([9, 99, 999, 9999], 4),
        ([-999, 0, 999, 1998], 4),
        ([1, 2, 3, 99], 4),
        ([1e18, 2e18, 3e18, 1e20], 4),
        ([0.1, 0.2, 0.3, 9.99], 4),
    ],
)
def test_only_a_code_far_from_its_column_is_a_missing_value(read, column, kept):
    text = "a,y\n" + "".join(f"{k},{value}\n" for k, value in enumerate(column))
    table = read(text)
    assert len(table.X) == kept
    assert any("--missing" in note for note in table.notes) == (kept < len(column))
    assert len(read(text, missing=[]).X) == len(column)


def test_the_user_may_name_the_codes(read):
    assert read("a,y\n1,-1\n2,-999\n3,4\n", missing=[-1]).Y.tolist() == [[-999], [4]]
