"""A `Training` whose rows are in shards, so that the learners run on it unchanged.

Most methods make one pass over the table: a function runs on each shard, perhaps in another
process, and its results are added up or joined. The functions whose first argument is `shard` do
that work. A subset of the table, such as a training fold, is never copied: it is the same shards
with another `Selection`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from gaintree.language import _
from gaintree.learn.growth import thresholds
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.params import AS_SET, Overrides
from gaintree.learn.growth.recounting import leaf_sums, recounted
from gaintree.learn.monotone.settings import with_directions
from gaintree.learn.rows.dependence import ROWS_SAMPLED, column_design_effects
from gaintree.learn.rows.repeats import effective_sample_size, hash_predictors, hash_rows
from gaintree.learn.rows.screening import Bounds
from gaintree.learn.rows.weights import (
    Totals,
    Weighing,
    is_unweighted,
    weighing_for,
    with_leaf_weight,
)
from gaintree.learn.settings import Settings
from gaintree.learn.training import (
    MAX_ROWS_IN_FOLDS,
    N_FOLDS,
    MemoryTraining,
    RootSearch,
    Training,
    Unpruned,
    check_target_size,
)
from gaintree.learn.validation.folds import (
    dependent_folds,
    folds_by_hash,
    is_sampled,
    period_starts,
)
from gaintree.learn.validation.held_out import Trial, arrivals
from gaintree.model.dataset import Cells, Dataset, concatenated
from gaintree.model.notes import Note
from gaintree.model.outcomes import Outcomes
from gaintree.model.schema import Schema
from gaintree.model.targets.records import LeafSums
from gaintree.model.tree import Tree
from gaintree.partitioned.growth.levelwise import Grower
from gaintree.partitioned.growth.passes import Branch, Selection
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.prepare.column_summaries import MAX_BINS
from gaintree.partitioned.prepare.shards import Coding, Encoded, extras_of
from gaintree.table.inference.extras import ROLES
from gaintree.table.messages import quoted
from gaintree.threads import Result, Threads

_ROWS_IN_AN_EXCERPT = 2_000_000
"""About the most rows that `excerpt` returns."""
_CELLS_TO_GATHER = 1 << 22
"""The size, in rows × columns, of a sample that is brought into memory."""


def _rows_in(shard: Kept, coding: Coding, selection: Selection, held_out: bool = False) -> Dataset:
    """A shard's selected rows with their exact values: the training rows, or the held-out ones."""
    rows, weights = np.flatnonzero(selection.rows(shard, held_out)), selection.weights(shard)
    weights = None if weights is None else weights[rows]
    cells, target = coding.cells(shard, rows), selection.target(shard)[rows]
    return Dataset(coding.schema, cells, target, weights, extras_of(shard, rows))


def _has_rows(shard: Kept, selection: Selection) -> bool:
    return bool(selection.rows(shard).any())


def _arrivals_in(shard: Kept, coding: Coding, selection: Selection, tree: Tree) -> np.ndarray:
    return arrivals(tree, _rows_in(shard, coding, selection, held_out=True))


def _leaf_sums_in(shard: Kept, coding: Coding, selection: Selection, tree: Tree) -> LeafSums:
    return leaf_sums(tree, _rows_in(shard, coding, selection))


def _excerpt_of(
    shard: Kept, selection: Selection, column: int | None, step: int
) -> tuple[np.ndarray, ...]:
    """The category codes in `column`, the targets and the weights of some of a shard's rows.

    It takes every `step`-th row in order of the target, including the smallest and the largest.
    """
    rows, weights = np.flatnonzero(selection.rows(shard)), selection.weights(shard)
    if step > 1 and len(rows):
        rows = rows[shard["target"][rows].argsort()]
        rows = np.append(rows[:-1:step], rows[-1])
    codes = np.zeros(len(rows)) if column is None else shard["codes"][column, rows]
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    return codes.astype(np.int32) - 1, shard["target"][rows], weights


def _sample_in(
    shard: Kept, coding: Coding, selection: Selection, share: float
) -> tuple[Dataset, np.ndarray]:
    """About `share` of a shard's selected rows, chosen by their hashes; and those hashes."""
    rows = _rows_in(shard, coding, selection)
    hashes = hash_rows(hash_predictors(rows.cells), rows.target)
    kept = is_sampled(hashes, share, selection.seed).nonzero()[0]
    return rows.take(kept), hashes[kept]


class _Distinct(NamedTuple):
    """Distinct rows. Each array has an entry per distinct row.

    `sizes` is how often the row occurs in the table, and `given_weights` is the sum of the user's
    weights over those copies.
    """

    columns: list[np.ndarray]
    target: np.ndarray
    hashes: np.ndarray
    sizes: np.ndarray
    given_weights: np.ndarray

    def merged(self) -> "_Distinct":
        """Combine the rows that have the same hash."""
        hashes, first, group = np.unique(self.hashes, return_index=True, return_inverse=True)
        sums = np.bincount(group, self.sizes), np.bincount(group, self.given_weights)
        return _Distinct([own[first] for own in self.columns], self.target[first], hashes, *sums)

    def joined(self, other: "_Distinct") -> "_Distinct":
        columns = [np.concatenate(pair) for pair in zip(self.columns, other.columns, strict=True)]
        return _Distinct(
            columns, *map(np.concatenate, zip(self[1:], other[1:], strict=True))
        ).merged()


def _distinct_in(shard: Kept, coding: Coding, selection: Selection) -> _Distinct:
    rows = _rows_in(shard, coding, selection)
    hashes, ones = hash_rows(hash_predictors(rows.cells), rows.target), np.ones(rows.n_rows)
    given = ones if shard["weights"] is None else shard["weights"][selection.rows(shard)]
    return _Distinct(list(rows.cells.columns), rows.target, hashes, ones, given).merged()


@dataclass
class PartitionedTraining:
    """The rows of `encoded` that `selection` picks. `Training` documents the methods."""

    encoded: Encoded
    settings: Settings
    selection: Selection
    cost_factors: np.ndarray | None = None
    notes: list[Note] = field(default_factory=list)
    unpruned: list[Unpruned] | None = None
    class_factors: np.ndarray | None = None
    design_effects: np.ndarray | float = 1.0
    weight_unit: float = 1.0

    @property
    def schema(self) -> Schema:
        return self.encoded.coding.schema

    @property
    def n_observations(self) -> float:
        return float(self.root.rows[0])

    @cached_property
    def root(self) -> Outcomes:
        return self.grow(Overrides(max_depth=0)).tree.outcomes

    def grow(self, overrides: Overrides = AS_SET, *, again: bool = False) -> Grown:
        grower = Grower(self.encoded, self.settings, self.selection, overrides)
        grown = grower.grow()
        note = Note(
            "on_bins", {"bins": f"{MAX_BINS:,}", "names": binned_names(self.encoded.coding)}
        )
        if grower.used_bins and note not in self.notes:
            self.notes.append(note)
        return grown

    @cached_property
    def root_search(self) -> RootSearch:
        """The search of the root's columns, estimated from a sample that fits in memory."""
        n_cells = self.encoded.n_rows * (len(self.schema.columns) + 1)
        share = min(_CELLS_TO_GATHER / n_cells, 1.0)
        sample = self.sample(share)
        if not sample.dataset.n_rows:
            return RootSearch(*np.zeros((2, len(self.schema.columns))))
        return sample.root_search._replace(net_bits=sample.root_search.net_bits / share)

    def sides(self, stump: Tree) -> list[Training]:
        branches = (Branch(stump, child, self.encoded.coding) for child in stump.children(0))
        both = (replace(self.selection, branches=(*self.selection.branches, b)) for b in branches)
        return [
            replace(self, selection=selection)
            for selection in both
            if any(list(self._map(_("Counting"), _has_rows, selection)))
        ]

    def for_each(
        self, work: Callable[[Training], Result], parts: Sequence[Training]
    ) -> list[Result]:
        return [*map(work, parts)]

    def without_class_weights(self) -> Training:
        if is_unweighted(self.settings):
            return self
        weighing = self.selection.weighing.without_class_weights()
        return replace(self, selection=replace(self.selection, weighing=weighing))

    def placed(self, grown: Grown) -> Tree:
        is_float32 = self.encoded.coding.typing.is_float32
        return thresholds.placed(grown, self.settings.learner, self.schema, is_float32)

    def validate(self, grow: Callable[[Training], Tree], which: range | None = None) -> list[Trial]:
        """By default only the first fold is held out. Its statistics are summed over the shards."""
        trials = []
        for fold in which or range(1):
            selection = replace(self.selection, held_fold=fold)
            if not any(list(self._map(_("Counting"), _has_rows, selection))):
                continue  # there are fewer periods or groups than folds
            tree = grow(replace(self, selection=selection))
            arguments = self.encoded.coding, selection, tree
            statistics = sum(self._map(_("Validating"), _arrivals_in, *arguments))
            trials.append((tree, np.asarray(statistics)))
        return trials

    def as_observations(self) -> Training:
        """Merge copies of rows into a table in memory, if the distinct rows are few enough.

        Otherwise the rows stay in their shards, where equal rows still share a fold.
        """
        if any(map(self.schema.extra, ROLES)):
            return self._as_dependent_rows()
        most = min(MAX_ROWS_IN_FOLDS, _CELLS_TO_GATHER // (len(self.schema.columns) + 1))
        found: _Distinct | None = None
        for more in self._map(
            _("Collecting rows"), _distinct_in, self.encoded.coding, self.selection
        ):
            found = found.joined(more) if found else more
            if len(found.hashes) > most:
                return self._with_effective_weights() if self.selection.has_weights else self
        assert found
        weights = self.selection.weighing.weights(found.target, found.given_weights)
        rows = Dataset(self.schema, Cells(len(found.target), found.columns), found.target, weights)
        gathered = MemoryTraining(rows, self.settings, Threads(1), self.cost_factors, self.notes)
        gathered.given_weights = found.given_weights
        return gathered.as_observations(found.sizes.astype(np.int64))

    def _as_dependent_rows(self) -> Training:
        """`as_observations` for rows with groups or time. What that needs is found in a sample."""
        rows = self._with_effective_weights() if self.selection.has_weights else self
        share = min(ROWS_SAMPLED / self.encoded.n_rows, 1.0)
        sample = self.sample(share).dataset
        rows = replace(rows, design_effects=column_design_effects(sample, share))
        if "time" in sample.extras:
            starts = period_starts(sample.extras["time"], N_FOLDS)
            rows = replace(rows, selection=replace(rows.selection, period_starts=starts))
        return rows

    def _with_effective_weights(self) -> "PartitionedTraining":
        """Rescale the weights to add up to the effective sample size, estimated from an excerpt."""
        rows, weighing = self.excerpt(None), self.selection.weighing
        weights, draws = rows.row_weights, np.ones(rows.n_rows)
        effective_size = effective_sample_size(
            weights / weights.max(), draws, rows.target, self.schema
        )
        weighing = replace(weighing, mean=weighing.mean * float(weights.sum()) / effective_size)
        return replace(self, selection=replace(self.selection, weighing=weighing))

    def can_gather(self, share: float) -> bool:
        return share * self.encoded.n_rows * (len(self.schema.columns) + 1) <= 2 * _CELLS_TO_GATHER

    def sample(self, share: float) -> MemoryTraining:
        arguments = self.encoded.coding, self.selection, share
        parts, hashes = zip(*self._map(_("Collecting rows"), _sample_in, *arguments), strict=True)
        rows, seed = concatenated(parts), self.selection.seed
        gathered = MemoryTraining(rows, self.settings, Threads(1), self.cost_factors)
        gathered.design_effects = 1 + (self.design_effects - 1) * share
        if rows.is_dependent and rows.n_rows:
            gathered.folds = dependent_folds(rows, N_FOLDS, seed)
        else:
            gathered.folds = folds_by_hash(np.concatenate(hashes), N_FOLDS, seed)
        return gathered.altered(self.selection.ignored)

    def skipping(self, columns: frozenset[int]) -> "Training":
        return self  # a pass over the shards reads every column anyway

    def altered(
        self, ignored: frozenset[int] = frozenset(), bounds: Bounds | None = None
    ) -> Training:
        ignored |= self.selection.ignored
        return replace(self, selection=replace(self.selection, ignored=ignored, bounds=bounds))

    def excerpt(self, column: int | None) -> Dataset:
        step = -(-self.encoded.n_rows // _ROWS_IN_AN_EXCERPT)
        parts = self._map(_("Screening"), _excerpt_of, self.selection, column, step)
        codes, target, weights = map(np.concatenate, zip(*parts, strict=True))
        columns = () if column is None else (self.schema.columns[column],)
        cells = Cells(len(target), [codes][: len(columns)])
        return Dataset(replace(self.schema, columns=columns), cells, target, weights)

    def recounted(self, tree: Tree) -> Tree:
        arguments = self.encoded.coding, self.selection, tree
        parts = self._map(_("Counting"), _leaf_sums_in, *arguments)
        return recounted(tree, parts, self.schema.target_kind)

    def _map(self, label: str, work: Callable[..., Any], *shared: Any) -> Iterator[Any]:
        """Yield `work(shard, *shared)` for each shard. `label` is shown with the progress."""
        return self.encoded.runner.map(label, work, self.encoded.shards, *shared)


def binned_names(coding: Coding) -> str:
    """The quoted names of the first five columns whose numbers were put in bins, for a note."""
    pairs = zip(coding.schema.columns, coding.typing.is_binned, strict=True)
    names = [column.name for column, is_binned in pairs if is_binned]
    return ", ".join([*map(quoted, names[:5]), *["..."] * (len(names) > 5)])


def _totals_in(shard: Kept, weighing: Weighing, schema: Schema) -> Totals:
    return Totals.of(shard["target"], Selection(weighing).weights(shard), schema.target_kind)


def _largest_target_in(shard: Kept, selection: Selection) -> float:
    return float(np.abs(shard["target"][selection.rows(shard)]).max(initial=0))


def training_on_shards(encoded: Encoded, settings: Settings) -> PartitionedTraining:
    """Prepare a table for a learner: work out the row weights, and the settings that need them."""
    schema, run, shards = encoded.coding.schema, encoded.runner.map, encoded.shards
    selection = Selection(seed=settings.options["random_state"])

    def totals_under(weighing: Weighing) -> Totals:
        return Totals.sum_of(run(_("Weighting rows"), _totals_in, shards, weighing, schema))

    has_weights = encoded.coding.typing.weights_at is not None or schema.target_kind.has_exposure
    if has_weights or not is_unweighted(settings):
        weighing = weighing_for(schema, settings, encoded.n_rows, totals_under)
        selection = replace(selection, weighing=weighing, has_weights=True)
    totals = partial(totals_under, selection.weighing)
    settings = with_leaf_weight(settings, selection.weighing, totals)
    settings = with_directions(settings, schema, selection.weighing, totals)
    check_target_size(max(run(_("Weighting rows"), _largest_target_in, shards, selection)))
    return PartitionedTraining(
        encoded,
        settings,
        selection,
        selection.weighing.cost_factors,
        class_factors=selection.weighing.scaled_class_factors,
        weight_unit=selection.weighing.unit(schema),
    )
