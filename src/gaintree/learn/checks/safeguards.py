"""Giving a fitted model its cautions and its training ranges.

A caution warns that the model may not generalise: a column leaks the target (see `leakage.py`), or
the model depends on a date, which new rows will lie beyond. A range records the lowest and highest
training value of a tested column, rounded outward, so that prediction can warn of extrapolation.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gaintree.learn.checks.leakage import find_leaks
from gaintree.learn.rows.dependence import rows_per_observation
from gaintree.learn.rows.repeats import counts_observations
from gaintree.model import float32
from gaintree.model.cautions import Caution, Range
from gaintree.model.column import Kind
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.tree import Tree
from gaintree.threads import Threads

_LEAST_DATE_SHARE = 0.1
"""A date gets a caution if at least this share of the training weight passes a split on it."""
_VALUES_FOR_STEP, _ROWS_ABREAST, _CELLS_FOR_THREADS = 1000, 64, 1 << 21
_DAY, _DECADE = 86_400, 3653 * 86_400
_CLOCK_STEPS = np.array([_DAY, 60, 1], np.float64)
_MOST_DECIMALS = 3, 6  # of a float32 and of a float64


def with_cautions_and_ranges(fitted: Fitted, rows: Dataset, n_threads: int = 1) -> Fitted:
    """The model with its cautions and ranges, found from its training `rows` in memory."""
    fitted = replace(
        fitted,
        has_counts=counts_observations(rows),
        rows_per_observation=rows_per_observation(rows),
    )
    values = values_for_ranges(rows.cells, ranged_columns(fitted), n_threads)
    return with_safeguards(fitted, lambda suspects: find_leaks(rows, suspects), values)


def with_safeguards(
    fitted: Fitted,
    leaks_among: Callable[[Sequence[int]], list[Caution]],
    values: Mapping[int, np.ndarray],
) -> Fitted:
    """The model with its cautions and ranges, for a table in memory or in parts.

    - `leaks_among`: given the indices of the tested columns, from the root down, it finds the
      leaks.
    - `values`: for each of the `ranged_columns`, some of its values, including its finite extremes.
    """
    shape, columns = fitted.shape, fitted.schema.columns
    if isinstance(shape, RuleList):
        tested = [condition.column for rule in shape.rules for condition in rule]
    else:
        tested = shape.column[shape.n_children > 0].tolist()
    if not tested:  # even a single leaf claims an effect
        is_trial = fitted.schema.companion_role == "treatment"
        return replace(fitted, cautions=tuple(leaks_among([]))) if is_trial else fitted
    cautions = leaks_among(list(dict.fromkeys(tested)))
    named = {caution.column for caution in cautions}
    cautions += [
        Caution("date", columns[index].name)
        for index in values
        if columns[index].kind == "date"
        and fitted.schema.extra("time") is None  # with which the score is already for later rows
        and columns[index].name not in named
        and (isinstance(shape, RuleList) or _share_tested(shape, index) >= _LEAST_DATE_SHARE)
    ]
    ranges = {index: _range_of(own, columns[index].kind) for index, own in values.items()}
    found = {index: each for index, each in ranges.items() if each}
    for index, each in found.items():
        if values[index].dtype == np.float32 and each.step != 1:  # whole numbers may be narrowed
            found[index] = each._replace(precision="float32")
        elif each.step < float32.FINEST_STEP and isinstance(shape, Tree):
            cuts = shape.threshold[shape.column == index]
            if float32.merges_across(values[index], cuts):
                found[index] = each._replace(precision="float64")
    return replace(fitted, cautions=tuple(cautions), ranges=found)


def ranged_columns(fitted: Fitted) -> list[int]:
    """The indices of the numbers, dates and times that the model tests."""
    return [i for i in fitted.used_columns if not fitted.schema.columns[i].has_categories]


def _share_tested(tree: Tree, column: int) -> float:
    """The share of the training weight whose path compares this column with a threshold."""
    is_tested = (tree.column == column) & np.isfinite(tree.threshold)
    for generation in tree.generations[1:]:
        is_tested[generation] |= is_tested[tree.parent[generation]]
    weight = tree.outcomes.weight
    return float(weight[is_tested & (tree.n_children == 0)].sum() / weight[0])


def values_for_ranges(
    cells: Cells, columns: list[int], n_threads: int = 1
) -> dict[int, np.ndarray]:
    """For each of `columns`, enough values to find its range: an even sample and the extremes.

    A short column, or one without finite extremes, is given whole.
    """
    if cells.n_rows <= _VALUES_FOR_STEP:
        return {index: cells.columns[index] for index in columns}
    matrix, step, found = cells.matrix, cells.n_rows // _VALUES_FOR_STEP, {}
    candidates = cells.columns
    if matrix is not None and matrix.flags.c_contiguous and len(columns) > 1:
        # One pass along long rows, where a pass per column would read the whole matrix each time.
        whole = len(matrix) - len(matrix) % _ROWS_ABREAST
        abreast = matrix[:whole].reshape(-1, _ROWS_ABREAST * matrix.shape[1])
        with Threads(min(n_threads, 2) if matrix.size > _CELLS_FOR_THREADS else 1) as threads:
            ends = threads.map(lambda pick: pick.reduce(abreast), (np.fmin, np.fmax))
        ends = [each.reshape(_ROWS_ABREAST, -1) for each in ends]
        candidates = list(np.vstack([*ends, matrix[whole:]]).T)
    for index in columns:
        values = cells.columns[index]
        extremes = np.array([np.fmin.reduce(candidates[index]), np.fmax.reduce(candidates[index])])
        is_finite = np.isfinite(extremes).all()
        found[index] = np.append(values[::step], extremes) if is_finite else values
    return found


def _range_of(values: np.ndarray, kind: Kind) -> Range | None:
    """The range of the finite values, rounded outward, and their step; None if there are none.

    Dates and times are in seconds. Times are rounded to hours, and dates to days or months.
    """
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    low, high, some = float(values.min()), float(values.max()), values[-2 * _VALUES_FOR_STEP :]
    if kind == "number":
        return Range(*_round_numbers_around(low, high), _decimal_step(some))
    steps = _CLOCK_STEPS[kind == "time" :]
    step = float(steps[~(some % steps[:, None]).any(axis=1)].max(initial=0))
    if kind == "time":
        return Range(low // 3600 * 3600, min(math.ceil(high / 3600) * 3600.0, _DAY - 1), step)
    # So long a range may be of birthdays, which the month hides.
    unit = "datetime64[M]" if high - low > _DECADE else "datetime64[D]"
    periods = np.floor([low, high]).astype(np.int64).astype("datetime64[s]").astype(unit)
    first, after = (periods + np.arange(2)).astype("datetime64[s]").astype(np.int64).tolist()
    return Range(float(first), max(after - (step if step == _DAY else 1.0), high), step)


def _round_numbers_around(low: float, high: float) -> tuple[float, float]:
    """Round `low` down and `high` up, at the second significant digit of `high - low`."""
    width = high - low or abs(high) or 1.0
    if not 1e-300 < width < 1e300:
        return low, high
    digits = 1 - math.floor(math.log10(width))
    below, above, unit = round(low, digits), round(high, digits), 10.0**-digits
    below = below if below <= low else round(below - unit, digits)
    above = above if above >= high else round(above + unit, digits)
    return min(below, low) + 0.0, max(above, high) + 0.0


def _decimal_step(values: np.ndarray) -> float:
    """The largest of 1, 0.1, 0.01 and so on of which every value is a multiple; 0 if none is.

    The first few values rule out most steps, so the whole array is seldom read more than once.
    """
    few = [float(str(value)) for value in values[:4]]
    for digits in range(_MOST_DECIMALS[values.dtype == np.float64] + 1):
        if all(round(value, digits) == value for value in few):
            rounded = values.astype(np.float64).clip(-1e15, 1e15).round(digits)
            if (rounded.astype(values.dtype) == values).all():
                return float(1 / 10**digits)
    return 0.0
