"""Each column's contingency table over the whole table, with numbers cut by description length."""

from dataclasses import replace

import numpy as np

from gaintree.errors import notify
from gaintree.language import _
from gaintree.learn.contingency import Contingency
from gaintree.learn.growth.assembly import midpoints
from gaintree.learn.mdl import cut_settings, find_cuts
from gaintree.model.column import Column
from gaintree.model.dataset import Cells, Dataset
from gaintree.options.calls import RankCuts
from gaintree.partitioned.growth.context import MAX_BINS, binned_names, training_on_shards
from gaintree.partitioned.growth.passes import Selection
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.prepare.shards import Coding, Encoded


def _tables_of(
    shard: Kept, coding: Coding, selection: Selection, origin: float
) -> list[np.ndarray]:
    """Per column, the target's statistics by code."""
    rows = shard["target"], selection.weights(shard), origin
    pairs = zip(shard["codes"], coding.typing.n_categories, strict=True)
    return [coding.schema.target_kind.statistics(codes, n + 1, *rows) for codes, n in pairs]


def count_columns(encoded: Encoded, rule: RankCuts) -> list[Contingency]:
    coding = encoded.coding
    training = training_on_shards(encoded, cut_settings(coding.schema))
    origin = coding.schema.target_kind.origin_at_root(training.root)
    asked = coding, training.selection, origin
    tables: list[np.ndarray] = []
    for more in encoded.runner.map(_("Counting"), _tables_of, encoded.shards, *asked):
        tables = [*map(np.add, tables, more)] if tables else more
    if any(coding.typing.is_binned):
        notify(
            _(
                "Thresholds were chosen among up to {bins:,} quantile bins of {names}, not among "
                "all values."
            ).format(bins=MAX_BINS, names=binned_names(coding))
        )
    return [_counted(coding, index, table, rule) for index, table in enumerate(tables)]


def _counted(coding: Coding, index: int, table: np.ndarray, rule: RankCuts) -> Contingency:
    column, spans = coding.schema.columns[index], coding.spans[index]
    if spans is None:
        return Contingency(column, table)
    codes = np.flatnonzero(table[1:].any(axis=1)) + 1
    least, greatest = spans[codes].T
    cuts, best_of = find_cuts(_like_rows(coding, column, greatest, table[codes]), rule)
    above = greatest.searchsorted(cuts, side="right")
    if coding.typing.is_binned[index]:
        cuts = midpoints(greatest[above - 1], least[above])
    merged = np.vstack([table[:1], np.add.reduceat(table[1:], [0, *(codes[above] - 1)])])
    is_constant = len(codes) == 1 and bool(least[0] == greatest[0])
    return Contingency(column, merged, cuts.tolist(), is_constant, best_of)


def _like_rows(coding: Coding, column: Column, values: np.ndarray, table: np.ndarray) -> Dataset:
    """A few weighted rows with the same statistics at each value."""
    schema = replace(coding.schema, columns=(column,))
    places, target, weights = schema.target_kind.rows_like(table)
    return Dataset(schema, Cells(len(places), [values[places]]), target, weights)
