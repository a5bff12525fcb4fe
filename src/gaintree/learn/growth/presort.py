"""Preparing a table for growth, so that no node has to sort anything.

Each column is stored in one of two ways:

- Coded: a column with few categories, or with whole numbers in a narrow range, becomes one-byte bin
  numbers. A node searches it through a histogram.
- Presorted: any other column is sorted once, into a list of entries. Splitting a node keeps each
  child's part of the list in order.

Neither way loses a possible cut. `kernels/records.py` describes the arrays, and
`kernels/presort.py` the sort.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.kernels.presort import MISSING_KEY, pack_keys, select_rows, unpack_keys
from gaintree.kernels.records import FLAG_BITS, ColumnInfo, Predictors
from gaintree.language import _
from gaintree.learn.growth.params import directions_of
from gaintree.learn.settings import Settings
from gaintree.model.column import Column
from gaintree.model.dataset import Dataset
from gaintree.threads import Threads

NO_FLOATS = np.empty(0)
NO_INTS = np.empty(0, np.int32)

# The size of an entry. Its class is left out if the row, class and flags would not fit.
ENTRY_BITS = 32
# The limit on bins times classes, over all coded columns.
MAX_HISTOGRAM_CELLS = 1 << 29
# The most values that a coded column may have. A histogram beats a sorted list while it is not much
# longer than a node's rows, so the second limit applies if `max_depth` keeps nodes large.
MAX_CODED_VALUES, MAX_CODED_VALUES_IN_LARGE_NODES = 48, 254
# In a smaller table, numeric columns are always presorted.
MIN_ROWS_TO_COUNT_NUMBERS = 2000

_CELLS_PER_JOB = 1 << 18
# C4.5 calls a column many-valued if its categories number at least this share of the total weight.
MANY_VALUED_SHARE = 0.3


@dataclass(frozen=True)
class Presorted:
    """A table that is ready for growth.

    Growing reorders `lists`, so they serve one tree. To grow several, call `copy`, `select` or
    `taken` first.
    """

    dataset: Dataset
    predictors: Predictors
    lists: np.ndarray  # see `NodeBuffers.lists`
    n_rows: int  # the entries in each list, which after `select` are fewer than the dataset's rows
    shift: int  # see `Targets.shift`
    class_mask: int  # see `Targets.class_mask`
    lowest: np.ndarray  # (n_columns,) the value of a coded column's bin 1; 0 for other columns
    has_missing: bool  # whether any predictor has a missing value
    directions: np.ndarray  # (n_columns,) see `SplitInfo.direction`

    def row_numbers(self) -> np.ndarray:
        """The dataset's rows that the lists hold, in rising order. Valid only before growth."""
        return self.lists[-1, : self.n_rows] >> self.shift

    def copy(self) -> "Presorted":
        return replace(self, lists=self.lists.copy())

    def skipping(self, skipped: frozenset[int]) -> "Presorted":
        """The same lists, for trees that may not split on these columns."""
        columns = self.predictors.columns.copy()
        columns["is_skipped"][list(skipped)] = True
        return replace(self, predictors=self.predictors._replace(columns=columns))

    def select(self, is_kept: np.ndarray, threads: Threads | None = None) -> "Presorted":
        """Keep the rows in the mask `is_kept`, without sorting again. They keep their numbers."""
        return self._moved(is_kept.astype(np.uint32), int(np.count_nonzero(is_kept)), threads)

    def _moved(self, moves: np.ndarray, n_rows: int, threads: Threads | None = None) -> "Presorted":
        """Keep `n_rows` rows, as `moves` says: see `kernels.presort.select_rows`."""
        lists = np.empty((len(self.lists), n_rows + 1), np.uint32)
        select = select_rows.for_work(self.lists.size / 4)
        step = max(_CELLS_PER_JOB // self.n_rows, 1)

        def job(first: int) -> None:
            some = slice(first, first + step)
            select(self.lists[some], self.n_rows, self.shift, moves, lists[some])

        (threads or Threads(1)).map(job, range(0, len(lists), step))
        return replace(self, lists=lists, n_rows=n_rows)

    def taken(self, rows: np.ndarray, dataset: Dataset) -> "Presorted":
        """Keep these `rows`, which must be rising, and renumber them from 0 without sorting again.

        `dataset` holds just these rows, perhaps with new weights.
        """
        moves = np.zeros(self.n_rows, np.uint32)
        moves[rows] = (rows - np.arange(len(rows))) << self.shift | 1
        lists = self._moved(moves, len(rows)).lists
        predictors = self.predictors._replace(
            columns=self.predictors.columns.copy(),
            codes=self.predictors.codes.take(rows, axis=0),
            values=self.predictors.values.take(rows, axis=1),
            weights=NO_FLOATS if dataset.weights is None else own(dataset.weights, np.float64),
        )
        return replace(self, dataset=dataset, predictors=predictors, lists=lists, n_rows=len(rows))


def own(array: np.ndarray, dtype: type) -> np.ndarray:
    """Return the array with this dtype, contiguous, aligned and writable, copying only if needed.

    Numba would compile a kernel again for any other kind of array.
    """
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable and array.flags.aligned else array.copy()


def presort(
    dataset: Dataset, settings: Settings, threads: Threads, skipped: frozenset[int] = frozenset()
) -> Presorted:
    """Code or sort every predictor column of a dataset, except those that are `skipped`."""
    schema, n_rows = dataset.schema, dataset.n_rows
    row_bits = (n_rows - 1).bit_length()
    if row_bits + FLAG_BITS > 32:
        raise GaintreeError(
            _(
                "A table in memory can have at most {limit:,} rows. Set memory_limit, so that the "
                "table is read one part at a time."
            ).format(limit=1 << 30)
        )
    class_bits = max(len(schema.classes) - 1, 0).bit_length()
    if row_bits + class_bits + FLAG_BITS > ENTRY_BITS:
        class_bits = 0
    shift = class_bits + FLAG_BITS

    wanted = [index for index in range(len(schema.columns)) if index not in skipped]
    coded = _code_few_valued(dataset, wanted, settings, threads)
    listed = [index for index in wanted if index not in coded]
    lists = np.empty((len(listed) + 1, n_rows), np.uint32)
    lists[-1] = np.arange(0, n_rows << shift, 1 << shift, dtype=np.uint32)
    if class_bits:
        lists[-1] |= dataset.target.astype(np.uint32) << FLAG_BITS
    per_job = max(1, _CELLS_PER_JOB // n_rows)

    def sort_job(first: int) -> bool:
        indices = listed[first : first + per_job]
        target = lists[first : first + len(indices)]
        return _sort(dataset, indices, lists[-1], row_bits, class_bits, target, lists.size)

    has_missing = any(threads.map(sort_job, range(0, len(listed), per_job)))
    lowest = np.zeros(len(schema.columns))
    for index, (codes, least, _size) in coded.items():
        lowest[index] = least
        has_missing = has_missing or not codes.min()
    predictors = _describe(dataset, settings, coded, listed, threads)
    mask, directions = (1 << class_bits) - 1, directions_of(schema, settings.options)
    return Presorted(
        dataset, predictors, lists, n_rows, shift, mask, lowest, has_missing, directions
    )


def column_kinds(
    columns: Sequence[Column], settings: Settings, total_weight: float
) -> list[tuple[bool, bool]]:
    """Return `(is_categorical, is_many_valued)` for each column, as `ColumnInfo` defines them.

    A column with ordered categories may be split like a number, depending on the learner. If every
    column is many-valued, none is marked so, or C4.5 would have no gains to average.
    """
    is_multiway = settings.learner.is_multiway
    many = MANY_VALUED_SHARE * total_weight - 1e-6
    kinds = [
        (
            column.has_categories and (is_multiway or not settings.keeps_order(column)),
            len(column.categories) > many,
        )
        for column in columns
    ]
    if all(is_categorical and is_many for is_categorical, is_many in kinds):
        return [(True, False)] * len(kinds)
    return [(is_categorical, is_categorical and is_many) for is_categorical, is_many in kinds]


ByteCodes = tuple[np.ndarray, float, int]  # one-byte codes, the lowest value, the number of bins


def _code_few_valued(
    dataset: Dataset, wanted: list[int], settings: Settings, threads: Threads
) -> dict[int, ByteCodes]:
    """Return the codes of the `wanted` columns that have few enough values, by column index."""
    cells, columns = dataset.cells, dataset.schema.columns
    is_shallow = (
        settings.options["max_depth"] is not None
        and cells.n_rows >> settings.options["max_depth"] >= 128
    )
    few = MAX_CODED_VALUES_IN_LARGE_NODES if is_shallow else MAX_CODED_VALUES
    candidates = [i for i in wanted if 0 < len(columns[i].categories) <= few]
    if cells.n_rows >= MIN_ROWS_TO_COUNT_NUMBERS and not settings.options["min_gap"]:
        # A sample of about 64 rows rules out most numeric columns cheaply. `code` checks the others
        # in full.
        numbers = [i for i in wanted if not columns[i].has_categories]
        sample = cells.stack(numbers, slice(None, None, max(1, cells.n_rows // 64)))
        with np.errstate(invalid="ignore"):
            spread = np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1)
        is_whole = ~(sample > np.floor(sample)).any(axis=1)
        candidates += [numbers[place] for place in np.flatnonzero(is_whole & (spread < few))]
    candidates.sort()

    def code(index: int) -> ByteCodes | None:
        values = cells.columns[index]
        if columns[index].has_categories:
            return values.astype(np.uint8) + np.uint8(1), 0.0, len(columns[index].categories)
        values = np.ascontiguousarray(values)
        least, greatest = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if not greatest - least < few or (values > np.floor(values)).any():
            return None
        steps = values - values.dtype.type(least)
        steps += 1
        return np.fmax(steps, 0, out=steps).astype(np.uint8), least, int(greatest - least) + 1

    run = threads.map if cells.n_rows > _CELLS_PER_JOB // 2 else map
    return {i: coded for i, coded in zip(candidates, run(code, candidates), strict=True) if coded}


def _sort(
    dataset: Dataset,
    indices: list[int],
    tags: np.ndarray,
    row_bits: int,
    class_bits: int,
    lists: np.ndarray,
    cells_in_all: int,
) -> bool:
    """Fill the `lists` of the columns at `indices`, and return whether any has a missing value.

    - `tags`: (n_rows,) each row's entry, without flags.
    - `row_bits`, `class_bits`: the bits that the row and the class take in an entry.
    - `cells_in_all`: the size of the whole job, which decides whether the kernels are compiled.
    """
    values = dataset.cells.stack(indices)
    for place, index in enumerate(indices):
        if dataset.schema.columns[index].has_categories:
            values[place, values[place] < 0] = np.nan
    keys, is_exact = np.empty(values.shape, np.int64), np.empty(len(values), np.bool_)
    tag_bits = row_bits + class_bits
    pack_keys.for_work(cells_in_all)(values.view(np.int64), tags, tag_bits, keys, is_exact)
    keys.sort(axis=1)
    unpack, place = unpack_keys.for_work(cells_in_all), 0
    while (place := unpack(keys, values, tag_bits, class_bits, is_exact, lists, place)) < len(keys):
        order = values[place].argsort(kind="stable")  # numbers too close for their keys to tell
        keys[place] = np.isnan(values[place, order]) * MISSING_KEY + (tags[order] >> FLAG_BITS)
    return bool(keys[:, -1].max() >= MISSING_KEY)


def _describe(
    dataset: Dataset,
    settings: Settings,
    coded: dict[int, ByteCodes],
    listed: list[int],
    threads: Threads,
) -> Predictors:
    """Build `Predictors`, given the codes of the coded columns and the indices of the presorted."""
    schema, n_rows = dataset.schema, dataset.n_rows
    weights = NO_FLOATS if dataset.weights is None else own(dataset.weights, np.float64)
    kinds = column_kinds(schema.columns, settings, weights.sum() or n_rows)
    coded_at = {index: place for place, index in enumerate(coded)}
    sorted_at = {index: place for place, index in enumerate(listed)}
    valued = [i for i in listed if kinds[i][0] or settings.options["min_gap"]]
    valued_at = {index: place for place, index in enumerate(valued)}
    records, bins_so_far = [], {True: 0, False: 0}  # of coded columns, and of the others
    for index, (is_categorical, is_many) in enumerate(kinds):
        n_bins = min(len(schema.columns[index].categories), n_rows) if is_categorical else 0
        n_bins = coded[index][2] if index in coded else n_bins
        places = coded_at.get(index, -1), sorted_at.get(index, -1), valued_at.get(index, -1)
        bins, is_skipped = (bins_so_far[index in coded], n_bins), max(places) < 0
        records.append((is_categorical, is_many, *places, *bins, is_skipped))
        bins_so_far[index in coded] += n_bins + 1
    if bins_so_far[True] * len(schema.classes) > MAX_HISTOGRAM_CELLS:
        raise GaintreeError(
            _(
                "The columns have {categories:,} categories in all, and the target has "
                "{classes:,} classes. That is too many: their product must not exceed {limit:,}. "
                "Leave some columns out with `ignore`."
            ).format(
                categories=bins_so_far[True], classes=len(schema.classes), limit=MAX_HISTOGRAM_CELLS
            )
        )
    codes = np.empty((n_rows, len(coded)), np.uint8)
    step = max(1024, _CELLS_PER_JOB // max(len(coded), 1))

    def transpose(start: int) -> None:
        rows = slice(start, start + step)
        codes[rows] = np.stack([column[rows] for column, *__ in coded.values()]).T

    threads.map(transpose, range(0, n_rows if coded else 0, step))
    histogram_starts = np.array([records[index][-3] for index in coded], np.int64)
    values = dataset.cells.stack(valued)
    return Predictors(np.array(records, ColumnInfo.dtype), codes, histogram_starts, values, weights)
