"""Whether a run keeps its time limit, stops on Ctrl-C, survives a kill and keeps its memory flat.

Name the parts to run: limits, interrupts, command_interrupts, kills, many_fits, long_fit.
They need Linux.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from pathlib import Path

import numpy as np

from symcore import FormulaWarning, SymbolicRegressor

CASES = {  # rows, columns, options of the estimator, and whether it has groups
    "1,000 rows": (1000, 4, {}, False),
    "dpo": (1000, 4, {"method": "dpo"}, False),
    "a million rows": (1_000_000, 5, {}, False),
    "200 columns": (2000, 200, {}, False),
    "Huber, a million rows": (1_000_000, 5, {"loss": "huber"}, False),
    "a template": (100_000, 4, {"template": "A*x0*f(x1, x2)/(B + x3)"}, False),
    "groups": (100_000, 4, {}, True),
}


def make_table(rows, columns, seed=0):
    """No formula fits it exactly, so a search spends its whole budget."""
    random = np.random.default_rng(seed)
    X = random.uniform(1, 3, (rows, columns))
    y = X[:, 0] * np.sin(X[:, 1] * X[:, 2]) / (1 + X[:, 3]) + 0.05 * random.standard_normal(rows)
    return X, y


def each_case():
    """Its name, and a function that fits it within a time limit."""
    for name, (rows, columns, options, has_groups) in CASES.items():
        X, y = make_table(rows, columns)
        groups = np.arange(rows) % 4 if has_groups else None
        model = SymbolicRegressor(**options)
        yield name, lambda limit: model.set_params(time_limit=limit).fit(X, y, groups=groups)  # noqa: B023


def limits():
    """The first case loads torch."""
    for name, fit in each_case():
        overruns = []
        for limit in (4, 1, 0.1):
            start = time.perf_counter()
            fit(limit)
            overruns.append(f"{time.perf_counter() - start - limit:+.2f} s at {limit} s")
        print(f"{name}: {', '.join(overruns)}")


def interrupts():
    """At moments from the checks of the data to the last scores."""
    for name, fit in each_case():
        delays = []
        for moment in (0.01, 0.1, 0.5, 1, 2, 3.5, 3.8):
            timer = threading.Timer(moment, os.kill, [os.getpid(), signal.SIGINT])
            start = time.perf_counter()
            with contextlib.suppress(KeyboardInterrupt):
                timer.start()
                fit(4)
                timer.join()
            delays.append(time.perf_counter() - start - moment)
        print(f"{name}: at most {max(delays):.2f} s", np.round(delays, 2))


def command_interrupts():
    """Until the process has ended, with its results printed and saved. Torch loads meanwhile."""
    delays = []
    with tempfile.TemporaryDirectory() as folder:
        data, path = Path(folder, "data.npy"), Path(folder, "law.json")
        np.save(data, np.column_stack(make_table(1000, 4)))
        command = [sys.executable, "-m", "symcore.run", data, "--time-limit", "9", "--save", path]
        for moment in np.arange(0.5, 4.6, 0.25):
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
                time.sleep(moment)
                run.send_signal(signal.SIGINT)
                start = time.perf_counter()
                run.communicate()
            delays.append(time.perf_counter() - start)
            path.unlink()
    print(f"the command: at most {max(delays):.2f} s", np.round(delays, 2))


def kills(count=50):
    """Each kill comes at a random moment, from the command's start to the end of its budget."""
    random = np.random.default_rng(0)
    resumed = early = 0
    while resumed < count:
        with tempfile.TemporaryDirectory() as folder:
            data, path = Path(folder, "data.npy"), Path(folder, "run.json")
            np.save(data, np.column_stack(make_table(1000, 4, resumed)))
            command = [sys.executable, "-m", "symcore.run", data, "--json", "--jobs", "1"]
            command += ["--checkpoint", path, "--time-limit", "1"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
                time.sleep(random.uniform(0, 1.3))
                run.kill()
            if not path.exists():
                early += 1
                continue
            kept = SymbolicRegressor.load(path).get_best().description_length
            after = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            assert after["description_length"] <= kept
            resumed += 1
    print(f"{resumed} resumes, none worse; {early} more kills came before the first checkpoint")


def resident():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def show_memory(sizes):
    print("MiB, at most, in each tenth:", *(round(max(part)) for part in np.array_split(sizes, 10)))


def many_fits():
    """One in ten runs the transformer and tunes it."""
    sizes = []
    for seed in range(500):
        method = "gp" if seed % 10 else "dpo"
        model = SymbolicRegressor(method, max_evals=30_000, settings={"beam_width": 16}, n_jobs=2)
        model.fit(*make_table(500, 4, seed)).sympy()
        sizes.append(resident())
    show_memory(sizes)


def long_fit():
    model = SymbolicRegressor(time_limit=600, n_jobs=1)
    fitting = threading.Thread(target=model.fit, args=make_table(1000, 4))
    fitting.start()
    sizes = []
    while fitting.is_alive():
        sizes.append(resident())
        time.sleep(1)
    show_memory(sizes)


if __name__ == "__main__":
    warnings.simplefilter("ignore", FormulaWarning)
    parts = {
        each.__name__: each
        for each in (limits, interrupts, command_interrupts, kills, many_fits, long_fit)
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
