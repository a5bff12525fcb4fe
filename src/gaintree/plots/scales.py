"""One column as an axis of a plot of regions.

The axis is divided into bands, within each of which the model treats all values alike: the ranges
between its thresholds, or one band per category. Missing values get a band of their own at the end.
"""

from dataclasses import dataclass
from datetime import UTC

import numpy as np
from matplotlib import dates
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from gaintree.language import _
from gaintree.model.column import MISSING, UNSEEN, Category, Column
from gaintree.model.condition import Interval
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import (
    EPOCH,
    category_text,
    in_full,
    printable,
    show_date,
    show_time,
)
from gaintree.plots.canvas import shortened
from gaintree.table.moments import FIRST, LAST, moment_of

MAX_CATEGORIES = 30
_MAX_BANDS = 600
"""With more thresholds than this, the bands are of equal width: about a pixel each."""
_DAY = 86_400


@dataclass(frozen=True)
class Scale:
    name: str
    edges: np.ndarray
    """The positions of the bands' edges, of shape (n_bands + 1,)."""
    values: np.ndarray
    """An encoded value from each band, for the model to predict."""
    positions: np.ndarray
    """Where each row is drawn; NaN if its category is not shown."""
    ticks: dict[float, str]
    """Labels by position. If there are none, matplotlib chooses them."""
    has_missing: bool
    n_hidden: int = 0
    """The number of categories that are not shown."""

    @property
    def label_width(self) -> int:
        """The length of the longest tick label, in narrow characters."""
        return max((cell_len(shortened(each)) for each in self.ticks.values()), default=0)

    def label(self, axis: Axis) -> list[Text]:
        """Set the name and the ticks of a matplotlib axis, and return their texts."""
        name = axis.set_label_text(printable(self.name))
        if not self.ticks:
            return [name]
        axis.set_ticks(list(self.ticks), [shortened(each) for each in self.ticks.values()])
        labels = axis.get_ticklabels()
        is_crowded = len(labels) * self.label_width > 72
        if is_crowded and axis is axis.axes.xaxis:
            for label in labels:
                label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
        return [name, *labels]


def category_scale(
    column: Column, categories: tuple[Category, ...], codes: np.ndarray, spread: np.ndarray
) -> Scale:
    """A band for each of the commonest categories in `codes`.

    `categories` are those of the model's `column`, followed by any that training did not have.
    `spread` holds a number from -0.5 to 0.5 per row, which moves it aside within its band.
    """
    present, counts = np.unique(codes[codes != MISSING], return_counts=True)
    shown = np.sort(present[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]])
    labels = [printable(category_text(categories[code])) for code in shown]
    n_hidden = len(present) - len(shown)
    if has_missing := bool((codes == MISSING).any()):
        shown, labels = np.append(shown, MISSING), [*labels, _("(missing)")]
    band_of = np.full(len(categories) + 1, np.nan)  # MISSING is -1, and so indexes the last
    band_of[shown] = np.arange(len(shown))
    return Scale(
        column.name,
        np.arange(len(shown) + 1) - 0.5,
        np.where(shown < len(column.categories), shown, UNSEEN).astype(np.int32),
        band_of[codes] + 0.7 * spread,
        dict(enumerate(labels)),
        has_missing,
        n_hidden,
    )


def number_scale(fitted: Fitted, index: int, numbers: np.ndarray, spread: np.ndarray) -> Scale:
    """A band between each two thresholds of a number, date or time. `spread` is as above."""
    column, finite = fitted.schema.columns[index], numbers[np.isfinite(numbers)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    is_number = column.kind == "number"
    margin = 0.04 * (high - low) or (max(0.04 * abs(low), 0.5) if is_number else _DAY / 2)
    low, high = low - margin, high + margin
    cuts = _thresholds(fitted, index)
    edges = np.concatenate([[low], cuts[(low < cuts) & (cuts < high)], [high]])
    if len(edges) > _MAX_BANDS:
        edges = np.linspace(low, high, _MAX_BANDS + 1)
    values = edges[1:]  # a band includes its upper edge
    positions = np.clip(numbers.astype(float), low, high)
    ticks, has_missing = _ticks(column, low, high), bool(np.isnan(numbers).any())
    if has_missing:
        width = 0.14 * (high - low)
        middle = high + width / 2
        edges, values = np.append(edges, high + width), np.append(values, np.nan)
        positions = np.where(np.isnan(numbers), middle + 0.7 * width * spread, positions)
        ticks = {at: text for at, text in ticks.items() if at < high - width / 3 and len(finite)}
        ticks[middle] = _("(missing)")
    if is_number:
        return Scale(
            column.name, edges, values, positions, ticks if has_missing else {}, has_missing
        )
    ticks = {float(_days(at)): text for at, text in ticks.items()}
    return Scale(column.name, _days(edges), values, _days(positions), ticks, has_missing)


def _days(seconds: np.ndarray | float) -> np.ndarray:
    """Moments in matplotlib's own unit, so that a user can add dates to the plot."""
    return np.asarray(seconds / _DAY + dates.date2num(EPOCH))


def _thresholds(fitted: Fitted, index: int) -> np.ndarray:
    """The values with which the model compares a column, in increasing order."""
    shape = fitted.shape
    if not isinstance(shape, RuleList):
        return np.unique(shape.threshold[shape.column == index])
    tests = [c for rule in shape.rules for c in rule if isinstance(c, Interval)]
    return np.unique([(c.low, c.high) for c in tests if c.column == index])


def _ticks(column: Column, low: float, high: float) -> dict[float, str]:
    """Labels for some round values from `low` to `high`, by encoded value."""
    if column.kind == "number":
        numbers = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high)
        return {at: in_full(f"{at:.10g}") for at in numbers if low <= at <= high}
    is_date = column.kind == "date"
    # The locator looks beyond the ends, and fails outside the years 1 to 9999.
    first, last = (FIRST + 400 * _DAY, LAST - 400 * _DAY) if is_date else (0, _DAY - 1)
    low, high = max(low, first), min(high, last)
    ends = (moment_of(end).replace(tzinfo=UTC) for end in (low, high))
    days = dates.AutoDateLocator(UTC, minticks=3, maxticks=9).tick_values(*ends)
    seconds = np.round((np.asarray(days) - _days(0)) * _DAY).tolist()
    return {at: (show_date if is_date else show_time)(at) for at in seconds if low <= at <= high}
