"""How many of the laws in laws/ does symcore recover from 1,000 clean rows?

A formula counts if it is not much longer than the law, and agrees with it to nine digits: on new
rows, and on rows outside the ranges that it saw, where an approximation would drift.
"""

import argparse
import csv
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from symcore import Expression, Settings, SymbolicRegressor, evaluate

LAWS = Path(__file__).with_name("laws")
ROWS = 1000


def draw_rows(law, random):
    columns = []
    for low, high, kind in zip(
        *(law[key].split() for key in ("low", "high", "sampling")), strict=True
    ):
        low, high, share = float(low), float(high), random.random(ROWS)
        if kind == "log":
            columns.append(low * (high / low) ** share)
        elif kind == "int":
            columns.append(np.floor(low + (high + 1 - low) * share))
        else:
            columns.append(low + (high - low) * share)
    return np.column_stack(columns)


def attempt(options, law):
    """Whether the law is recovered, and the seconds that the fit took."""
    random = np.random.default_rng(options.seed)
    truth = Expression.parse(law["formula"], law["variables"].split())
    X = draw_rows(law, random)
    (y,) = evaluate([truth], X)
    model = SymbolicRegressor(
        options.method,
        time_limit=options.seconds,
        n_jobs=1,
        random_state=options.seed,
        settings=Settings(without=options.without),
    )
    start = time.perf_counter()
    formula = model.fit(X[np.isfinite(y)], y[np.isfinite(y)]).expression()
    seconds = time.perf_counter() - start

    def share_that_agrees(rows):
        wanted, found = evaluate([truth, formula], rows)
        close = np.isclose(found, wanted, rtol=1e-9, atol=1e-9 * np.nanmedian(np.abs(y)))
        return close[np.isfinite(wanted)].mean()

    new = draw_rows(law, random)
    return (
        formula.complexity <= 2 * truth.complexity + 8
        and share_that_agrees(new) > 0.99
        and share_that_agrees(new * 4 ** random.uniform(-1, 1, new.shape)) > 0.75
    ), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each law, on one thread")
    parser.add_argument("--method", default="gp")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2, help="laws at a time")
    parser.add_argument(
        "--without", nargs="*", default=[], help="parts of the search to switch off"
    )
    options = parser.parse_args()

    for half in ("tuning", "held_out"):
        with (LAWS / f"{half}.csv").open(newline="") as file:
            laws = list(csv.DictReader(file))
        with ProcessPoolExecutor(options.jobs) as pool:
            found, seconds = np.array(list(pool.map(partial(attempt, options), laws))).T
        print(f"{half}: {found.sum():.0f} of {len(laws)}, median {np.median(seconds):.3f} s")
        if half == "tuning":  # naming the other half's misses would invite tuning on them
            print(
                "  missed:", *(law["name"] for law, ok in zip(laws, found, strict=True) if not ok)
            )


if __name__ == "__main__":
    main()
