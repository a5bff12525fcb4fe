"""Each column's histogram over the whole table, with numbers cut by description length."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.errors import notify
from gaintree.learn.growth.assembly import midpoints
from gaintree.learn.mdl import cut_settings, mdl_cuts
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Column
from gaintree.partitioned.growth.context import bins_phrase, training_on_shards
from gaintree.partitioned.growth.passes import Selection
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.prepare.shards import Coding, Encoded


class Counted(NamedTuple):
    """The fields of a ranking's tally."""

    column: Column
    table: np.ndarray
    cuts: list[float]
    is_constant: bool


def _tables_of(shard: Kept, coding: Coding, selection: Selection, mean: float) -> list[np.ndarray]:
    """Per column and code: class weights, or the sums of 1, y and y² about the mean."""
    target, weights, width = shard["target"], selection.weights(shard), len(coding.schema.classes)
    weights = np.ones(len(target)) if weights is None else weights
    powers = [] if width else [weights * (target - mean) ** power for power in range(3)]
    tables = []
    for codes, n_categories in zip(shard["codes"], coding.typing.n_categories, strict=True):
        if width:
            counts = np.bincount(
                codes * np.int64(width) + target, weights, (n_categories + 1) * width
            )
            tables.append(counts.reshape(-1, width).astype(float))
        else:
            tables.append(
                np.stack([np.bincount(codes, p, n_categories + 1) for p in powers], 1) * 1.0
            )
    return tables


def count_columns(encoded: Encoded) -> list[Counted]:
    coding = encoded.coding
    training = training_on_shards(encoded, cut_settings(coding.schema))
    asked = coding, training.selection, float(training.dataset.target.mean())
    tables: list[np.ndarray] = []
    for more in encoded.runner.map("Counting", _tables_of, encoded.shards, *asked):
        tables = [*map(np.add, tables, more)] if tables else more
    if any(coding.typing.is_binned):
        notify(f"Cuts were sought among {bins_phrase(coding)}.")
    return [_counted(coding, index, table) for index, table in enumerate(tables)]


def _counted(coding: Coding, index: int, table: np.ndarray) -> Counted:
    column, spans = coding.schema.columns[index], coding.spans[index]
    if spans is None:
        return Counted(column, table, [], False)
    codes = np.flatnonzero(table[1:].any(axis=1)) + 1
    least, greatest = spans[codes].T
    cuts = mdl_cuts(_like_rows(coding, column, greatest, table[codes]))
    above = greatest.searchsorted(cuts, side="right")
    if coding.typing.is_binned[index]:
        cuts = midpoints(greatest[above - 1], least[above])
    merged = np.vstack([table[:1], np.add.reduceat(table[1:], [0, *(codes[above] - 1)])])
    is_constant = len(codes) == 1 and bool(least[0] == greatest[0])
    return Counted(column, merged, cuts.tolist(), is_constant)


def _like_rows(coding: Coding, column: Column, values: np.ndarray, table: np.ndarray) -> Dataset:
    """A few weighted rows with the same statistics at each value."""
    schema = replace(coding.schema, columns=(column,))
    if schema.is_regression:
        weights, means = table[:, 0], table[:, 1] / table[:, 0]
        spreads = np.sqrt((table[:, 2] / weights - means**2).clip(0))
        target = np.concatenate([means - spreads, means + spreads])
        values, weights = np.tile(values, 2), np.tile(weights / 2, 2)
    else:
        places, target = table.nonzero()
        values, weights, target = values[places], table[places, target], target.astype(np.int32)
    return Dataset(schema, Cells(len(values), [values]), target, weights)
