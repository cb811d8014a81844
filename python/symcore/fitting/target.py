"""From a table to its formulas: the one function that the estimator and the command call."""

from __future__ import annotations

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from symcore import _core
from symcore.arrays import Dataset
from symcore.expression import Expression, count_threads
from symcore.fitting.direct import search_once, search_reweighted, with_likelier_noise
from symcore.fitting.fit import Fit
from symcore.fitting.form import Form
from symcore.fitting.groups import check_groups, share_shape
from symcore.fitting.rounds import LEAST_SECONDS, Outcome, Rounds
from symcore.fitting.template import Template
from symcore.front import Front, Lineage, build_front
from symcore.options import Options
from symcore.search import Progress
from symcore.task import make_task

USUAL_HOLDOUT = 0.2
MOST_MERGED_ROWS = 10_000

Report = Callable[[Progress], None] | None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a search. `fronts` has the best that it had found, for each target."""

    def __init__(self, fronts: list[Front]) -> None:
        super().__init__()
        self.fronts = fronts


def find_formulas(
    targets: Sequence[Dataset],
    options: Options,
    report: Report = None,
    earlier: Sequence[Front] = (),
) -> list[Front]:
    """A front for each target. They share any time limit. A search goes on from an `earlier` front,
    none of whose formulas it loses."""
    if earlier and len(earlier) != len(targets):
        raise ValueError(f"a warm start needs {len(earlier)} targets, as the last fit had")
    deadline = time.monotonic() + (options.time_limit or math.inf)
    fronts: list[Front] = []
    interrupted = False
    while len(fronts) < len(targets):
        own, number = options, len(fronts)
        if interrupted:
            own = replace(options, method="gp", time_limit=LEAST_SECONDS)
        elif options.time_limit is not None:
            left = (deadline - time.monotonic()) / (len(targets) - number)
            own = replace(options, time_limit=max(left, LEAST_SECONDS))
        try:
            front, was_interrupted = _find_front(
                targets[number], own, report, earlier[number] if earlier else None
            )
            fronts.append(front)
        except KeyboardInterrupt:  # before this target had a result, so it gets a hurried one
            if interrupted:
                raise
            was_interrupted = True
        interrupted |= was_interrupted
    if interrupted:
        raise Interrupted(fronts)
    return fronts


def _find_front(
    data: Dataset, options: Options, report: Report, earlier: Front | None
) -> tuple[Front, bool]:
    lineage = Lineage(options.random_state or 0) if earlier is None else earlier.lineage.next()
    data, held_out = _hold_out(data, options, lineage.holdout_seed)
    data = check_groups(data)
    lineage = replace(lineage, fingerprint=_fingerprint(data, options))
    if options.random_state is not None:  # so that a warm start does not repeat itself
        options = replace(options, random_state=options.random_state + 1000 * lineage.generation)
    old = [] if earlier is None else _carried_over(earlier, data, options)
    rounds = Rounds(options, report)
    outcome = _search(_merge_copies(data), rounds, [fit.form.bind(fit.values, 0) for fit in old])

    if earlier is not None and earlier.lineage.fingerprint == lineage.fingerprint:
        outcome.fits += _obedient(old, data, options)  # their descriptions still hold
    if not outcome.fits:
        raise ValueError(
            "no formula that was found is finite and obeys the constraints;"
            " loosen them, or search longer"
        )
    threads = count_threads(options.n_jobs)
    (front,) = rounds.each(
        lambda found: build_front(found, data, held_out, lineage, threads), [outcome]
    )
    return front, rounds.interrupted


def _search(data: Dataset, rounds: Rounds, earlier: list[Expression]) -> Outcome:
    options = rounds.options
    make_task(data, options)  # which checks the options against the columns
    guesses = [_read_guess(text, data, options) for text in options.guesses or ()]
    if options.template is not None:
        if guesses:
            raise ValueError("a template is fitted in place of guesses; give one or the other")
        outcome = Template(data, rounds).fill()
    elif data.groups is not None:
        outcome = share_shape(data, rounds, guesses, earlier)
    elif options.loss in ("absolute", "huber", "poisson"):
        outcome = search_reweighted(data, rounds, guesses, earlier)
    else:
        return search_once(data, rounds, guesses, earlier)
    if options.loss == "auto" and data.unit_error is None and outcome.fits:
        outcome = with_likelier_noise(outcome, rounds)
    return replace(outcome, fits=_obedient(outcome.fits, data, options))


def _obedient(fits: list[Fit], data: Dataset, options: Options) -> list[Fit]:
    """Of fits that were made outside the engine. A template is the user's own word, so it need not
    keep to the operators, nor to the units if it cannot."""
    task, has_template = make_task(data, options), options.template is not None

    def obeys(fit: Fit) -> bool:
        return task.obeys(fit.form.bind_each(fit.values), with_rules=not has_template)

    kept = [fit for fit in fits if math.isfinite(fit.length) and obeys(fit)]
    if not kept and has_template and data.units is not None:
        return _obedient(fits, replace(data, units=None), options)
    return kept


def _fingerprint(data: Dataset, options: Options) -> str:
    """Of all that a description length depends on. X is only sampled, since it may be huge."""
    with np.errstate(all="ignore"):
        arrays = [data.y, data.X[:: 1 + len(data.y) // 1000], data.X.sum(), data.weights]
    digest = hashlib.sha256(
        repr([options.loss, options.template, options.constants, data.units]).encode()
    )
    for array in (*arrays, data.groups and data.groups.codes):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def _merge_copies(data: Dataset) -> Dataset:
    """If inputs that recur always come with the same y, those rows are copies and not new evidence.
    Each then counts as weight, or a few rows would pass for many and be interpolated."""
    if (
        data.groups is not None
        or len(data.y) > MOST_MERGED_ROWS
        or len(np.unique(data.y)) == len(data.y)
    ):
        return data
    _, firsts, copy_of = np.unique(data.X, axis=0, return_index=True, return_inverse=True)
    if len(firsts) == len(data.y) or (data.y != data.y[firsts[copy_of.ravel()]]).any():
        return data
    weights = np.zeros(len(data.y))
    weights[firsts] = np.bincount(copy_of.ravel(), data.weights)
    return replace(data, weights=None).reweighted(weights)


def _hold_out(data: Dataset, options: Options, seed: int) -> tuple[Dataset, Dataset | None]:
    """The same rows on every warm start, and for every target."""
    if options.holdout is None and data.batches is None:
        return data, None
    codes = np.arange(len(data.y)) if data.batches is None else data.batches.codes
    batches = np.random.default_rng(seed).permutation(np.unique(codes))
    fewest = 2 if data.batches is None else 1  # one row has no R²
    if len(batches) <= fewest:
        raise ValueError(
            f"there are too few {'rows' if data.batches is None else 'groups'} to hold some out"
        )
    count = np.clip(
        round((options.holdout or USUAL_HOLDOUT) * len(batches)), fewest, len(batches) - 1
    )
    held = np.isin(codes, batches[:count])
    if data.groups is not None and (
        lost := set(data.groups.codes[held]) - set(data.groups.codes[~held])
    ):
        raise ValueError(
            f"the group {data.groups.labels[min(lost)]!r} would be held out whole,"
            " and then has no constants to be scored with"
        )
    return data.take(~held), data.take(held)


def _read_guess(text: str, data: Dataset, options: Options) -> Expression:
    """A name that is not a column is a number to fit, and starts at 1."""
    try:
        formula, holes = _core.parse_template(text, data.names, options.definitions())
    except ValueError as error:
        raise ValueError(f"in the guess {text!r}: {error}") from None
    if holes:
        raise ValueError(f"the guess {text!r} has an unknown function, {next(iter(holes))!r}")
    ones = dict.fromkeys(formula.variables[len(data.names) :], 1.0)
    form, values = Form.of(_core.substitute(formula, ones, data.names))
    # Numbers in a simple ratio would be taken for one number.
    return form.bind(values * (1 + 1e-6 * np.sqrt(np.arange(len(values)) + 0.3)))


def _carried_over(earlier: Front, data: Dataset, options: Options) -> list[Fit]:
    if earlier.variables != data.names or earlier.operators != options.definitions():
        raise ValueError("warm_start needs the same columns and own operators as the last fit")
    labels = () if data.groups is None else data.groups.labels
    fits = [each.fit for each in (*earlier.equations, *earlier.alternatives)]
    return [fit for fit in fits if fit.form.groups in ((), labels)]
