"""Dates, clock times and durations, as the time elapsed since an origin."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from symcore.data.arrays import Array
from symcore.data.names import as_text

if TYPE_CHECKING:
    import pandas as pd

DATES, CLOCK, DURATIONS = "dates", "clock times", "durations"
HOUR, DAY = 3600, 86_400
SECONDS = {"ms": 1e-3, "s": 1, "min": 60, "h": HOUR, "day": DAY, "year": 365.25 * DAY}
FEWEST_UNITS = 3  # in a column's span, of the unit that it is measured in
ORDERS = ("dmy", "mdy", "ymd")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_IN_DOUBT = re.compile(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d),?")
_DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-(?:0[1-9]|1[0-2])|{_IN_DOUBT.pattern}"
    rf"|(?:[a-z]{{3}},? )?(?:\d{{1,4}}[- /]{_MONTH}[- /]\d{{2,4}}|{_MONTH}(?: \d\d?,?)? \d{{4}}))"
    r"(?:(?:T|,? )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
    r"(?P<zone> ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(?:(?P<days>-?\d+) days?,? \+?)?(?P<minus>-)?(?P<fields>\d+(?::[0-5]\d){1,2}(?:[.,]\d+)?)"
    r"(?: ?(?P<half>[ap])m)?|(?P<whole_days>-?\d+) days",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Timescale:
    """How a column of times becomes numbers. A model keeps it, to measure new rows alike."""

    kind: str  # DATES, CLOCK or DURATIONS
    origin: str = "00:00:00"  # in ISO 8601
    unit: str = "s"
    span: float = 0.0  # the seconds from the origin to the last row that was fitted
    order: str | None = None  # of day, month and year, where a file's dates needed one

    def __post_init__(self) -> None:
        if self.kind not in (DATES, CLOCK, DURATIONS) or self.unit not in SECONDS:
            raise ValueError(f"there is no scale of {self.kind!r} in {self.unit!r}")
        (datetime if self.kind == DATES else time).fromisoformat(self.origin)

    def __str__(self) -> str:
        since = "" if self.kind == DURATIONS else f" since {self.origin}"
        unit = {"ms": "millisecond", "s": "second", "min": "minute", "h": "hour"}
        return f"the time in {unit.get(self.unit, self.unit)}s{since.replace('+00:00', ' UTC')}"

    def fitted(self, seconds: Array, unit: str | None = None) -> Timescale:
        """For `seconds` on this scale, one that starts at the earliest and has a handy unit."""
        start, origin = 0.0, self.origin
        if self.kind == DATES:
            start = seconds.min()
            origin = str(datetime.fromisoformat(origin) + timedelta(seconds=start))
        elif self.kind == CLOCK:
            seconds = _across_midnight(seconds)
            start = 0.0 if 0 <= seconds.min() < HOUR else seconds.min()  # as on a stopwatch
            origin = str((datetime.min + timedelta(seconds=start % DAY)).time())
        span = float(np.abs(seconds - start).max())
        handy = [
            each for each, size in SECONDS.items() if size >= 1 and FEWEST_UNITS * size <= span
        ]
        return replace(self, origin=origin, unit=unit or ["s", *handy][-1], span=span)

    def measure(self, seconds: Array, given: Timescale, name: str) -> Array:
        """From `seconds` on the `given` scale to numbers on this one."""
        if given._family != self._family:
            raise ValueError(f"{name} holds {given._family}, but the model has {self._family}")
        if self.kind == DATES:
            lag = datetime.fromisoformat(given.origin) - datetime.fromisoformat(self.origin)
            seconds = seconds + lag.total_seconds()
        elif self.kind == given.kind == CLOCK:
            seconds = self._since_origin(seconds)
        elif self.kind == CLOCK:
            seconds = seconds - _read_clock(self.origin)
        return np.asarray(seconds / SECONDS[self.unit])

    @property
    def _family(self) -> str:
        """Scales of one family can be compared."""
        if self.kind != DATES:
            return "clock times or durations"
        has_zone = datetime.fromisoformat(self.origin).tzinfo is not None
        return f"dates {'with' if has_zone else 'without'} a time zone"

    def _since_origin(self, clock: Array) -> Array:
        """Where the fit spanned a day or more, only the order of the rows can tell the day.
        Otherwise each reading is taken to be near the fitted ones."""
        start = _read_clock(self.origin)
        if self.span < DAY:
            slack = min((DAY - self.span) / 2, start)
            return np.asarray(clock - start - DAY * np.floor((clock - start + slack) / DAY))
        seconds, present = clock - start, ~np.isnan(clock)
        seconds[present] = _across_midnight(clock[present]) - start
        return seconds + DAY * (seconds[present][:1] < 0).any()


def _across_midnight(clock: Array) -> Array:
    """In a log, each step back is a new day. Rows out of order are kept on one day, unless they
    all lie within twelve hours of each other across a midnight."""
    steps = np.diff(clock, prepend=clock[:1])
    if not ((steps < 0) & (steps >= -DAY / 2)).any():
        return np.asarray(clock + DAY * np.cumsum(steps < 0))
    near = np.unwrap(clock, period=DAY)
    return near if np.ptp(near) < DAY / 2 else clock


def is_clock(text: str) -> bool:
    return _CLOCK.fullmatch(text) is not None


def is_time(text: str) -> bool:
    return is_clock(text) or _DATE.fullmatch(text) is not None


def read_times(
    column: Any,
    locate: Callable[[int], str],
    orders: Sequence[str] = ORDERS,
    usual: str | None = None,
) -> tuple[Array, Timescale]:
    """Seconds, which are NaN where a value is missing, and their scale. Dates such as 01/02/2024
    must prove one of the `orders`, unless the `usual` one fits. `locate` starts a message about a
    row, as in "line 3 has 'x' in column 't'"."""
    import pandas as pd

    cells, order = pd.Series(column).infer_objects().reset_index(drop=True), None
    if cells.dtype.kind == "m":
        return _as_seconds(cells), Timescale(DURATIONS)
    if cells.dtype.kind != "M":
        texts = pd.Series(list(map(as_text, cells)), dtype=object)
        if is_clock(next(filter(is_time, texts), "")):
            return _read_clocks(texts, locate)
        cells, order = _read_dates(texts, locate, orders, usual)
    if cells.dt.tz is not None:
        cells = cells.dt.tz_convert("UTC")
    origin = cells.min().floor("s") if cells.notna().any() else pd.Timestamp(0, tz=cells.dt.tz)
    return _as_seconds(cells - origin), Timescale(DATES, str(origin), order=order)


def _as_seconds(durations: Any) -> Array:
    return np.array((durations / np.timedelta64(1, "s")).to_numpy(float, na_value=np.nan))


def _read_clock(text: str) -> float:
    """In seconds, or NaN. 1:30 is an hour and a half, and 1:30.0 a minute and a half."""
    if (parts := _CLOCK.fullmatch(text)) is None:
        return math.nan
    fields = (parts["fields"] or "0:0").replace(",", ".").split(":")
    fields = ["0", *fields] if len(fields) == 2 and "." in fields[1] else [*fields, "0"]
    hours, minutes, seconds = map(float, fields[:3])
    if parts["half"]:
        hours = hours % 12 + 12 * (parts["half"].lower() == "p")
    clock = (HOUR * hours + 60 * minutes + seconds) * (-1 if parts["minus"] else 1)
    return DAY * int(parts["days"] or parts["whole_days"] or 0) + clock


def _read_clocks(texts: pd.Series[Any], locate: Callable[[int], str]) -> tuple[Array, Timescale]:
    seconds = np.fromiter(map(_read_clock, texts), float)
    _refuse(np.isnan(seconds) & (texts != ""), locate, "not a time like the column's others")
    is_duration = ((seconds < 0) | (seconds > DAY)).any() or texts.str.contains("day").any()
    return seconds, Timescale(DURATIONS if is_duration else CLOCK)


def _read_dates(
    texts: pd.Series[Any], locate: Callable[[int], str], orders: Sequence[str], usual: str | None
) -> tuple[pd.Series[Any], str | None]:
    """Also the order that they prove, if they need one."""
    found = [_DATE.fullmatch(text) for text in texts]
    is_date = np.fromiter(found, bool) | texts.str.fullmatch(r"\d{8}").to_numpy(bool)
    _refuse(~is_date & (texts != ""), locate, "not a date like the column's others")
    zoned = np.array([bool(parts and parts["zone"]) for parts in found])
    _refuse(is_date & ~zoned & zoned.any(), locate, "it has no time zone, and other rows do")
    in_doubt = any(parts and parts[1] for parts in found)
    readings = {order: _in_order(texts, order) for order in (orders if in_doubt else orders[:1])}
    failures = {order: dates.isna() & is_date for order, dates in readings.items()}
    best = min(failures, key=lambda order: (failures[order].sum(), order != usual))
    _refuse(failures[best], locate, "there is no such date; correct it, or see --dates")
    dates = readings[best]
    rivals = [order for order in readings if order != best and not failures[order].any()]
    for order in rivals if best != usual else ():
        # Nearly any date can be read with its year first, but then the column spans decades.
        is_likely = order != "ymd" or _span(readings[order]) < _span(dates)
        differs = is_date & (readings[order] != dates) & is_likely
        if differs.any():
            row = int(differs.argmax())
            raise ValueError(
                f"{locate(row)}: it is {dates[row]:%Y-%m-%d} with --dates {best}, and"
                f" {readings[order][row]:%Y-%m-%d} with --dates {order}; give one of them, or write"
                " the year first"
            )
    is_proven = in_doubt and not any(readings[order].equals(dates) for order in rivals)
    return dates if zoned.any() else dates.dt.tz_localize(None), best if is_proven else None


def _in_order(texts: pd.Series[Any], order: str) -> pd.Series[Any]:
    """In UTC, with NaT for what is not a date."""
    import pandas as pd

    def year_first(parts: re.Match[str]) -> str:
        year, month, day = (parts[1 + order.index(field)] for field in "ymd")
        century = "" if len(year) > 2 else "20" if year < "69" else "19"  # as POSIX has it
        return f"{century}{year}-{month:0>2}-{day:0>2}"

    texts = texts.str.replace(_IN_DOUBT, year_first, regex=True)
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    # The lenient parser is slow, and would swap a day and a month to make them fit.
    in_words = dates.isna() & texts.str.match(r"(?i)(?!\d{4}-(?!0\d|1[0-2])\d).*(?:[a-z]|:\d+,)")
    words = pd.to_datetime(texts[in_words], format="mixed", utc=True, errors="coerce")
    return pd.concat([dates[~in_words], words]).sort_index() if in_words.any() else dates


def _span(dates: pd.Series[Any]) -> Any:
    return dates.max() - dates.min()


def _refuse(faults: Any, locate: Callable[[int], str], cause: str) -> None:
    if faults.any():
        raise ValueError(f"{locate(int(faults.argmax()))}: {cause}")
