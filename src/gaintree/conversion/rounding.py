"""Where scikit-learn must put our thresholds, given that it first rounds each value to float32.

A threshold nearly always lies among several float64s that round alike, and all of those must then
go one way. They go the way of the values that the column is known to hold.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model import float32
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import show
from gaintree.model.text.wording import show_threshold
from gaintree.model.tree import Tree
from gaintree.predict import Router

_FINEST_SHARE = 1e-5
"""Of a column's range: values that lie closer, and have no step, need not be told apart."""
_MOST_STEPS = 2.0**52


class _Known(NamedTuple):
    """Per node, what training told of its column."""

    step: np.ndarray
    width: np.ndarray
    was_float32: np.ndarray
    needs_float64: np.ndarray

    @classmethod
    def of(cls, fitted: Fitted, tree: Tree) -> "_Known":
        known = np.tile([0, np.inf, 0, 0], (len(fitted.schema.columns) + 1, 1))
        for index, (low, high, step, precision) in fitted.ranges.items():
            width = high - low or np.inf
            known[index] = step, width, precision == "float32", precision == "float64"
        step, width, narrow, wide = known[tree.column].T
        return cls(step, width, narrow > 0, wide > 0)


def rounded_thresholds(fitted: Fitted, tree: Tree, cells: Cells | None) -> np.ndarray:
    """Per node. Refused if a likely value would change sides, or with `cells` one of those."""
    ours, known = tree.threshold, _Known.of(fitted, tree)
    below, above = _neighbours(ours, known.step)
    # A value on a threshold may round up past it, as 0.1 does, and the next one down to it.
    theirs = np.maximum(ours, float32.nearest(ours))
    theirs = np.where(
        float32.nearest(above) <= theirs, float32.before(float32.nearest(above)), theirs
    )
    is_exact = known.was_float32 | ~np.isfinite(ours)
    is_exact |= float32.last_rounding_to(float32.at_or_below(ours)) == ours
    theirs = np.where(is_exact, ours, theirs)
    if cells is not None:
        _check_rows(fitted, tree, theirs, cells)
        return theirs
    with np.errstate(invalid="ignore"):
        drift = float32.last_rounding_to(float32.at_or_below(theirs)) - ours
    is_coarse = known.needs_float64 | (drift >= np.minimum(_FINEST_SHARE * known.width, 1) / 2)
    is_lost = np.where(np.isnan(below), is_coarse, float32.nearest(below) > theirs) & ~is_exact
    if is_lost.any():
        node = int(np.where(is_lost, np.abs(ours), -1).argmax())  # where rounding is coarsest
        advice = _(
            "Or call to_sklearn(data), which converts the tree if rounding affects none of those "
            "rows."
        )
        raise GaintreeError(f"{_too_fine(fitted, tree, node)} {advice}")
    return theirs


def _neighbours(thresholds: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last multiple of the step that goes left, and the next. NaN where no step counts."""
    per_unit = np.rint(1 / np.where(step > 0, step, np.nan))
    is_countable = np.abs(thresholds) < _MOST_STEPS / per_unit
    count = np.rint(np.where(is_countable, thresholds, np.nan) * per_unit)
    count -= count / per_unit > thresholds
    below, above = count / per_unit, (count + 1) / per_unit
    is_moot = (step < float32.FINEST_STEP) & (float32.nearest(below) == float32.nearest(above))
    return np.where(is_moot, np.nan, below), np.where(is_moot, np.nan, above)


def _check_rows(fitted: Fitted, tree: Tree, thresholds: np.ndarray, cells: Cells) -> None:
    rounded = [float32.nearest(v) if v.dtype.kind == "f" else v for v in cells.columns]
    ours = Router(tree).route(cells).nodes
    theirs = Router(replace(tree, threshold=thresholds)).route(Cells(cells.n_rows, rounded)).nodes
    if len(strays := (ours != theirs).nonzero()[0]):
        paths = (set(tree.path_to(int(nodes[strays[0]]))) for nodes in (ours, theirs))
        raise GaintreeError(_too_fine(fitted, tree, max(set.intersection(*paths))))


def _too_fine(fitted: Fitted, tree: Tree, node: int) -> str:
    column = fitted.schema.columns[tree.column[node]]
    return _(
        "scikit-learn rounds numbers to float32 (about 7 digits), so it cannot distinguish some "
        "values of {column}, such as those around {threshold}. Shift, rescale or round that "
        "column, and fit again."
    ).format(column=show(column.name), threshold=show_threshold(column, tree.threshold[node]))
