"""Noticing that most of the rows being scored lie where training had none."""

from dataclasses import dataclass

import numpy as np

from gaintree.errors import notify
from gaintree.language import _
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import show
from gaintree.model.text.wording import show_threshold

_LEAST_ROWS = 10
_ROWS_SAMPLED = 200
_WORTH_COUNTING = 0.2  # of the sample
_COLUMNS_NAMED = 3


def count_beyond(fitted: Fitted, cells: Cells) -> np.ndarray | int:
    """The rows outside each of the model's ranges, or 0. Where they are few, it is an estimate."""
    columns, low, high = fitted.range_arrays
    if not columns:
        return 0
    sample = cells.stack(columns, slice(None, None, cells.n_rows // _ROWS_SAMPLED | 1))
    is_outside = (sample < low) | (sample > high)
    if not is_outside.any():
        return 0
    counts = is_outside.sum(axis=1) * (cells.n_rows / sample.shape[1])
    for place in (counts > _WORTH_COUNTING * cells.n_rows).nonzero()[0]:
        values = cells.columns[columns[place]]
        counts[place] = np.count_nonzero((values < low[place]) | (values > high[place]))
    return np.asarray(counts)


@dataclass
class Beyond:
    """Adds up those counts, since "most rows" means most of a table and not of one part."""

    fitted: Fitted
    n_rows: int = 0
    counts: np.ndarray | int = 0

    def add(self, cells: Cells) -> None:
        self.add_counts(cells.n_rows, count_beyond(self.fitted, cells))

    def add_counts(self, n_rows: int, counts: np.ndarray | int) -> None:
        self.n_rows, self.counts = self.n_rows + n_rows, self.counts + counts

    def notify(self) -> None:
        if self.n_rows < _LEAST_ROWS or isinstance(self.counts, int):
            return
        places = (self.counts > self.n_rows / 2).nonzero()[0]
        for place in sorted(places, key=self.counts.take, reverse=True)[:_COLUMNS_NAMED]:
            index = self.fitted.range_arrays[0][place]
            column, ends = self.fitted.schema.columns[index], self.fitted.ranges[index][:2]
            low, high = (show_threshold(column, end).removesuffix(" 23:59:59") for end in ends)
            share = f"{self.counts[place] / self.n_rows:.0%}"
            message = _(
                "In {share} of the rows, {column} lies beyond its training range, {low} to "
                "{high}. A tree cannot extrapolate: it treats such values like the nearest one "
                "seen in training, so these predictions may be unreliable. Fit the model again on "
                "rows like these."
            ).format(share=share, column=show(column.name), low=low, high=high)
            notify(message, column=column.name)


def check_ranges(fitted: Fitted, cells: Cells) -> None:
    """For a table that is scored whole."""
    if cells.n_rows >= _LEAST_ROWS:
        Beyond(fitted, cells.n_rows, count_beyond(fitted, cells)).notify()
