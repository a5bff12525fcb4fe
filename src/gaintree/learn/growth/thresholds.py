"""Choosing the number that stands for each cut.

Growth finds only the two neighbouring training values, `low` and `high`, that a cut lies between.
Every threshold t with low <= t < high divides the node's rows alike, and `Learner.thresholds` says
which to use:

- The midpoint, as in CART.
- The largest value in the table that does not exceed the midpoint, as in C4.5.
- The decimal with the fewest digits, which is the easiest to read.

Except under C4.5's rule, dates and times get a round threshold, such as a whole day or hour.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context, Decimal

import numpy as np

from gaintree.learn.growth.assembly import Grown, groups_of
from gaintree.model.learners import Learner
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree

# The units to which each kind of column is rounded, in seconds, from fine to coarse.
_ROUND_SECONDS = {"date": (1, 60, 3600, 86_400), "time": (1, 60, 300, 900, 1800, 3600)}
# Enough digits for decimal arithmetic on any float64 values to be exact.
_EXACT = Context(prec=800)
_POWERS_OF_TEN = np.array([float(10**digits) for digits in range(23)])


def placed(
    grown: Grown,
    learner: Learner,
    schema: Schema,
    is_float32: Sequence[bool],
    columns: Sequence[np.ndarray] = (),
) -> Tree:
    """Return the grown tree with its learner's thresholds.

    - `is_float32`: per column, whether its values are float32.
    - `columns`: the training values of each column, which only C4.5's rule needs.
    """
    if learner.thresholds == "training_value":
        return _at_training_values(grown, columns)
    if learner.thresholds == "shortest_decimal":
        return _at_shortest_decimals(grown, schema, is_float32)
    return _at_midpoints(grown, schema)


def _cuts(grown: Grown) -> np.ndarray:
    """The nodes whose threshold lies between two values. At all others, `low` is NaN."""
    return (grown.low == grown.low).nonzero()[0]


def _with_thresholds(grown: Grown, schema: Schema, cuts: np.ndarray, wanted: np.ndarray) -> Tree:
    """Give each node in `cuts` its `wanted` threshold, or the midpoint if that would move a row.

    A date or time is then rounded down to the coarsest unit that still divides the rows alike.
    """
    tree, low, high = grown.tree, grown.low[cuts], grown.high[cuts]
    middle = tree.threshold[cuts]
    moved = np.where((low <= wanted) & (wanted < high), wanted, middle)
    for kind, units in _ROUND_SECONDS.items():
        is_kind = [column.kind == kind for column in schema.columns]
        for unit in units if any(is_kind) else ():
            rounded = np.floor(np.minimum(moved, middle) / unit) * unit
            is_moved = np.array(is_kind)[tree.column[cuts]] & (rounded >= low)
            moved = np.where(is_moved, rounded, moved)
    threshold = tree.threshold.copy()
    threshold[cuts] = moved
    return replace(tree, threshold=threshold)


def _at_midpoints(grown: Grown, schema: Schema) -> Tree:
    """Use midpoints, without the noise of binary arithmetic: 2.45 and not 2.4499999999999997."""
    cuts = _cuts(grown)
    middle = grown.tree.threshold[cuts]
    # The noise is that of the neighbours, which across zero are larger than their midpoint.
    size = np.maximum(np.abs(grown.low[cuts]), np.abs(grown.high[cuts]))
    size = np.where(np.isfinite(size), size, np.abs(middle))
    digits = 14 - np.floor(np.log10(np.maximum(size, 1e-8)))
    scale = _POWERS_OF_TEN[np.maximum(digits, 0).astype(int)]
    rounded = np.rint(middle * scale) / scale
    is_noise = np.abs(rounded - middle) <= np.spacing(size)
    return _with_thresholds(grown, schema, cuts, np.where(is_noise, rounded, middle))


def _at_training_values(grown: Grown, columns: Sequence[np.ndarray]) -> Tree:
    """Use C4.5's rule: the largest value in the whole table that does not exceed the midpoint."""
    tree, cuts = grown.tree, _cuts(grown)
    threshold = tree.threshold.copy()
    for column, members in groups_of(tree.column[cuts]):
        nodes, values = cuts[members], columns[column]
        is_near = (values >= grown.low[nodes].min()) & (values <= threshold[nodes].max())
        values = np.sort(values[is_near]).astype(np.float64)
        snapped = values[values.searchsorted(threshold[nodes], side="right") - 1]
        threshold[nodes] = np.where(np.isfinite(snapped), snapped, threshold[nodes])
    return replace(tree, threshold=threshold)


def shortest_between(low: float, high: float) -> float:
    """The decimal t with low <= t < high that has the fewest digits, and then is most central."""
    if low <= 0 < high:
        return 0.0
    least, most = Decimal(repr(low)), Decimal(repr(high))
    middle = _EXACT.divide(_EXACT.add(least, most), 2)
    exponent = max(least.adjusted(), most.adjusted())
    while True:
        unit = Decimal(1).scaleb(exponent)
        for near, rounding in ((middle, ROUND_HALF_EVEN), (least, ROUND_CEILING)):
            candidate = float(near.quantize(unit, rounding, _EXACT))
            if low <= candidate < high:
                return candidate
        exponent -= 1


def _within_float32(low: float, high: float) -> tuple[float, float]:
    """Narrow a gap between float32 values so that it also lies between them as they are printed.

    The float32 nearest to 0.2 is slightly above 0.2. A threshold of 0.2 would put that value on one
    side, and the 0.2 that a user types on the other.
    """
    return max(low, float(str(np.float32(low)))), min(high, float(str(np.float32(high))))


def round_between(below: np.floating, above: np.floating, kind: str) -> float:
    """Return a round threshold t with below <= t < above, for a column of this `kind`.

    It is the shortest decimal or, for a date or time, a multiple of the coarsest unit that fits.
    """
    low, high = float(below), float(above)
    if below.dtype == np.float32:
        low, high = _within_float32(low, high)
    if low == -np.inf:
        return 0.0 if high > 0 else float(np.nextafter(above, -np.inf))
    if not low < high < np.inf:
        return float(below)
    if kind not in _ROUND_SECONDS:
        return shortest_between(low, high)
    rounded = ((low + high) / 2 // unit * unit for unit in reversed(_ROUND_SECONDS[kind]))
    return next((each for each in rounded if each >= low), low)


def _at_shortest_decimals(grown: Grown, schema: Schema, is_float32: Sequence[bool]) -> Tree:
    """Use the decimals with the fewest digits. `is_float32` marks the float32 columns."""
    cuts = _cuts(grown)
    wanted = grown.tree.threshold[cuts]
    for place, node in enumerate(cuts):
        low, high = float(grown.low[node]), float(grown.high[node])
        if is_float32[grown.tree.column[node]]:
            low, high = _within_float32(low, high)
        kind = schema.columns[grown.tree.column[node]].kind
        if -np.inf < low < high < np.inf and kind not in _ROUND_SECONDS:
            wanted[place] = shortest_between(low, high)
    return _with_thresholds(grown, schema, cuts, wanted)
