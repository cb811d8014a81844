"""The work of one search on two threads, against that of two one-thread processes side by side."""

from concurrent.futures import ProcessPoolExecutor
from statistics import median

import numpy as np

from symcore.arrays import as_dataset
from symcore.options import Options
from symcore.search import Search

SECONDS = 3


def evaluations(threads, seed):
    random = np.random.default_rng(seed)
    X = random.uniform(1, 3, (1000, 4))
    y = X[:, 0] * np.sin(X[:, 1] * X[:, 2]) / (1 + X[:, 3]) + 0.05 * random.standard_normal(1000)
    search = Search(
        as_dataset(X, y), Options(time_limit=SECONDS, n_jobs=threads, random_state=seed)
    )
    search.run()
    return search.engine.evaluations


def main():
    threaded, apart = [], []
    with ProcessPoolExecutor(2) as pool:
        for seed in range(5):
            threaded.append(evaluations(2, seed))
            apart.append(sum(pool.map(evaluations, [1, 1], [seed, seed])))
    print(f"two threads: {median(threaded) / SECONDS:,.0f} evaluations a second")
    print(f"share of two processes' work: {median(np.divide(threaded, apart)):.0%}")


if __name__ == "__main__":
    main()
