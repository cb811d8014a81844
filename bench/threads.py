"""The work of one search on two threads, against that of two processes and of two Dask workers."""

import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median

import numpy as np
from distributed import Client
from runs import make_table

from symcore import Settings
from symcore.data.arrays import as_dataset
from symcore.options import Options
from symcore.search.budget import Budget
from symcore.search.driver import Search, make_worker
from symcore.search.task import Task

SECONDS = 10


def start_search(threads, seed, client=None, islands=16):
    options = Options(
        time_limit=SECONDS, n_jobs=threads, random_state=seed, settings=Settings(islands)
    )
    return Search(
        Task(as_dataset(*make_table(1000, 4, seed)), options),
        Budget.of(options),
        seed,
        client=client,
    )


def evaluations(*arguments):
    search = start_search(*arguments)
    search.run()
    search.close()
    return search.engine.evaluations


def compare():
    threaded, apart, spread = [], [], []
    with (
        ProcessPoolExecutor(2) as pool,
        Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client,
    ):
        for seed in range(3):
            threaded.append(evaluations(2, seed))
            apart.append(sum(pool.map(evaluations, [1, 1], [seed, seed])))
            spread.append(evaluations(1, seed, client))
    print(f"two threads: {median(threaded) / SECONDS:,.0f} evaluations a second")
    print(f"their share of two processes' work: {median(np.divide(threaded, apart)):.0%}")
    print("two workers' share of theirs:", *(f"{each:.0%}" for each in np.divide(spread, threaded)))


def dissect(islands=16, epochs=65):
    """What a model of a larger cluster needs, from the last ten epochs, one island at a time."""
    engine = start_search(1, 0, None, islands).engine
    records, workers = [], [make_worker(Options()) for _ in range(islands)]
    for _ in range(epochs):
        began = time.perf_counter()
        orders = engine.plan_epoch(2**62, np.inf, 1)
        reports, times = [], []
        for island in range(islands):
            start = time.perf_counter()
            reports.append(workers[island].work(orders, island, islands, np.inf, 1))
            times.append(time.perf_counter() - start)
        engine.conclude_epoch(reports)
        serial = time.perf_counter() - began - sum(times)
        report = np.mean(list(map(len, reports)))
        records.append(
            [1e3 * np.mean(times), 1e3 * np.std(times), 1e3 * serial / islands, len(orders), report]
        )
    print(
        "for each island and epoch: {:.1f} ms of work, with a deviation of {:.1f}; {:.3f} ms of"
        " serial work; {:,.0f} bytes of orders, and {:,.0f} of report".format(
            *np.mean(records[-10:], axis=0)
        )
    )


if __name__ == "__main__":
    compare()
    dissect()
