"""How often is the true shape among the transformer's guesses: given its data, or another's?

The problems are generated, from a seed that training does not use. Bare monomials are left out.
"""

import time
from itertools import count, islice

import numpy as np

from symcore import Settings, _core
from symcore.data.arrays import as_dataset
from symcore.neural.guide import Guide

SEED = 2**62
PROBLEMS = 100


def main():
    generator = _core.Generator([], [])
    tables = (generator.table(SEED, index) for index in count())
    problems = list(islice((table for table in tables if table[2][0] != "c"), PROBLEMS))
    for label, control, sample in [
        ("beam search", None, False),
        ("sampling", None, True),
        ("beam search on another problem's data", "other data", False),
    ]:
        settings, random = Settings(control=control), np.random.default_rng(0)
        hits, seconds = 0, []
        for X, y, shape in problems:
            start = time.perf_counter()
            guesses = Guide(as_dataset(X, y), settings, random).propose(settings.beam_width, sample)
            seconds.append(time.perf_counter() - start)
            hits += _core.respell(shape, X.shape[1]) in (
                _core.respell(each, X.shape[1]) for each in guesses
            )
        print(f"{label}: {hits} of {PROBLEMS}, median {np.median(seconds):.2f} s")


if __name__ == "__main__":
    main()
