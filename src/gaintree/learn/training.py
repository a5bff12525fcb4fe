"""The rows that a learner trains on, with the operations that every learner needs.

`Training` is the interface: it holds weighted rows and settings, and can grow a tree on them,
cross-validate, sample and recount. `MemoryTraining` implements it for a table in memory, and
`partitioned/growth/context.py` for a table in parts. `training_on` is the usual way to get one.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.learn.growth import thresholds
from gaintree.learn.growth.assembly import Grown, assemble
from gaintree.learn.growth.grower import grow, search_root
from gaintree.learn.growth.params import AS_SET, Overrides, criterion_for, growth_params
from gaintree.learn.growth.presort import Presorted, presort
from gaintree.learn.growth.recounting import recounted_on
from gaintree.learn.monotone.settings import with_directions
from gaintree.learn.rows.dependence import (
    ROWS_SAMPLED,
    column_design_effects,
)
from gaintree.learn.rows.repeats import (
    counts_observations,
    effective_sample_size,
    find_repeats,
    hash_predictors,
    hash_rows,
)
from gaintree.learn.rows.screening import Bounds, altered
from gaintree.learn.rows.weights import Totals, is_unweighted, weighted, with_leaf_weight
from gaintree.learn.settings import Settings
from gaintree.learn.validation.folds import (
    assign_folds,
    dependent_folds,
    divide_counts,
    each_observation,
    fold_sides,
    folds_by_hash,
    is_sampled,
    stratified_folds,
)
from gaintree.learn.validation.held_out import Trial, arrivals
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.notes import Note
from gaintree.model.outcomes import Outcomes
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree
from gaintree.predict import Router
from gaintree.threads import Result, Threads, count_threads

LARGEST_TARGET = 1e140
"""The largest target value allowed, so that a sum of squares cannot overflow."""
MIN_CELLS_FOR_POOL = 20_000
"""A table with fewer cells (rows × columns) is learned on one thread."""
N_FOLDS = 5
MIN_ROWS_TO_VALIDATE = 30
MAX_ROWS_IN_FOLDS = 15_000
"""Above this size, `as_observations` assigns folds by hash, and by default only one is held out."""
_ROWS_FOR_A_FIRST_LOOK = 100_000
"""From this many rows on, a quick test on two columns precedes the full search for copies."""
_FEW_REPEATS = 0.05
"""If less than this share of a large table's rows are repeats, they are not merged."""

Unpruned = tuple[Tree, np.ndarray]
"""An unpruned tree, and each node's cost as a leaf, by which its learner prunes it."""


class RootSearch(NamedTuple):
    """Each column's best split of all the rows. Both arrays have shape (n_columns,)."""

    net_bits: np.ndarray
    """The gain of that split in bits, less its penalty; at least 0."""
    n_cuts: np.ndarray
    """How many splits were tried."""


class Training(Protocol):
    """A learner's view of a table. A learner that uses only this works in memory and in parts."""

    settings: Settings
    notes: list[Note]
    """A learner appends here what it has to tell the user. The model keeps these notes."""
    cost_factors: np.ndarray | None
    """Per class, the weight that stands in for `costs`. The rows' weights already include it."""
    class_factors: np.ndarray | None
    """Per class, the factor by which `class_weight` multiplied its rows' weights."""
    unpruned: list[Unpruned] | None
    """If this is a list, a learner that chooses its own size appends its unpruned tree to it."""
    weight_unit: float
    """See `Fitted.weight_unit`."""
    design_effects: np.ndarray | float
    """Per column, how many rows are worth one independent row as evidence of its effect: see
    `rows/dependence.py`. It is just 1 without groups, and before `as_observations`."""

    @property
    def schema(self) -> Schema: ...

    @property
    def n_observations(self) -> float:
        """The number of rows or, after `as_observations`, of separate observations."""

    @property
    def root(self) -> Outcomes:
        """The outcomes of all the rows, as if they were a single leaf."""

    def grow(self, overrides: Overrides = AS_SET, *, again: bool = False) -> Grown:
        """Grow an unpruned tree.

        Pass `again` if another tree will be grown on the same rows, so they need not be sorted
        again.
        """

    @property
    def root_search(self) -> RootSearch:
        """What each column's best split gains at the root."""

    def sides(self, stump: Tree) -> "Sequence[Training]":
        """The rows that a tree of one split sends to each branch, for the branches that get any."""

    def for_each(
        self, work: "Callable[[Training], Result]", parts: "Sequence[Training]"
    ) -> list[Result]:
        """Call `work` on each of some `sides`; in memory, at once and with one thread each."""

    def placed(self, grown: Grown) -> Tree:
        """The grown tree, with each threshold moved from its midpoint by this learner's rule."""

    def validate(
        self, grow: "Callable[[Training], Tree]", which: range | None = None
    ) -> list[Trial]:
        """Cross-validate: for each fold, call `grow` on the other folds and route the held-out
        rows.

        `which` gives the folds to hold out. By default those are all `N_FOLDS`, or just one of a
        large table.
        """

    def without_class_weights(self) -> "Training":
        """The same rows with the user's own weights, free of `class_weight` and `costs`."""

    def as_observations(self) -> "Training":
        """The table as separate observations, in a form that does not depend on its row order.

        Copies of a row are merged (see `rows/repeats.py`), and the weights are rescaled to add up
        to the effective sample size.
        """

    def sample(self, share: float) -> "MemoryTraining":
        """A random `share` of the rows, whatever their order. Call `as_observations` first."""

    def can_gather(self, share: float) -> bool:
        """Whether a sample of this share of the rows may be held in memory."""

    def altered(
        self, ignored: frozenset[int] = frozenset(), bounds: Bounds | None = None
    ) -> "Training":
        """The same rows with `ignored` columns all missing, and the target clipped to `bounds`."""

    def skipping(self, columns: frozenset[int]) -> "Training":
        """The same rows, with leave to save time by never splitting on these columns."""

    def excerpt(self, column: int | None) -> Dataset:
        """The target with `column`, or alone if that is None. A table in parts may be sampled."""

    def recounted(self, tree: Tree) -> Tree:
        """The same splits, with every node's outcomes counted on these rows."""


def all_class_factors(training: Training) -> np.ndarray:
    """Per class, what `class_weight` and `costs` together multiplied its rows' weights by."""
    factors = np.ones(len(training.schema.classes))
    for more in (training.class_factors, training.cost_factors):
        factors = factors if more is None else factors * more
    return factors


@dataclass
class MemoryTraining:
    """A `Training` whose rows are in memory. That class describes the shared members."""

    dataset: Dataset
    settings: Settings
    threads: Threads
    cost_factors: np.ndarray | None = None
    notes: list[Note] = field(default_factory=list)
    unpruned: list[Unpruned] | None = None
    given_weights: np.ndarray | None = None
    """The user's own row weights, without the factors for classes and costs."""
    folds: np.ndarray | None = None
    """Each row's fold, if folds have been assigned."""
    hashes: np.ndarray | None = None
    """Each row's hash, after `as_observations`. Without `folds`, these decide the folds."""
    n_observations: float = 0
    is_kept: np.ndarray | None = None
    """A mask of the rows to grow on; None for all of them."""
    sorted_already: Presorted | None = None
    """The cache behind `presorted`."""
    class_factors: np.ndarray | None = None
    design_effects: np.ndarray | float = 1.0
    weight_unit: float = 1.0
    skipped: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        self.n_observations = self.n_observations or self.dataset.n_rows

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    @property
    def kept_rows(self) -> Dataset:
        return (
            self.dataset if self.is_kept is None else self.dataset.take(self.is_kept.nonzero()[0])
        )

    @cached_property
    def root(self) -> Outcomes:
        rows = replace(self.dataset, cells=Cells(self.dataset.n_rows, []))
        rows = rows if self.is_kept is None else rows.take(self.is_kept.nonzero()[0])
        return self.schema.target_kind.root(rows.target, rows.weights)

    @property
    def presorted(self) -> Presorted:
        """The columns as the kernels read them. Cached until growth, which reorders the lists."""
        if self.sorted_already is None:
            whole = presort(self.dataset, self.settings, self.threads, self.skipped)
            self.sorted_already = whole if self.is_kept is None else whole.select(self.is_kept)
        return self.sorted_already

    def _take_presorted(self, again: bool) -> Presorted:
        presorted = self.presorted
        if again:
            return presorted.copy()
        self.sorted_already = None
        return presorted

    def grow(self, overrides: Overrides = AS_SET, *, again: bool = False) -> Grown:
        params = growth_params(self.schema, self.settings, overrides)
        criterion, prior_bits = criterion_for(self.settings), overrides.prior_bits
        workers = grow(self._take_presorted(again), criterion, params, self.threads, prior_bits)
        return assemble(workers, self.settings)

    @cached_property
    def root_search(self) -> RootSearch:
        params = growth_params(self.schema, self.settings)
        worker = search_root(self.presorted, criterion_for(self.settings), params, self.threads)
        if worker is None:
            return RootSearch(*np.zeros((2, len(self.schema.columns))))
        splits = worker.space.buffers.splits
        return RootSearch(splits["net_bits"].clip(0), splits["n_cuts"].copy())

    def sides(self, stump: Tree) -> "list[MemoryTraining]":
        nodes = Router(stump).route(self.dataset.cells, self.threads.count).nodes
        is_here = True if self.is_kept is None else self.is_kept
        masks = [(nodes == child) & is_here for child in stump.children(0)]
        return [
            replace(self, is_kept=mask, sorted_already=self.presorted.select(mask, self.threads))
            for mask in masks
            if mask.any()
        ]

    def for_each(self, work: Callable[[Training], Result], parts: Sequence[Any]) -> list[Result]:
        return self.threads.map(work, [replace(part, threads=Threads(1)) for part in parts])

    def without_class_weights(self) -> "MemoryTraining":
        if is_unweighted(self.settings):
            return self
        weights = None
        if self.given_weights is not None:
            weights = self.dataset.row_weights / all_class_factors(self)[self.dataset.target]
        return replace(self, dataset=replace(self.dataset, weights=weights), sorted_already=None)

    def placed(self, grown: Grown) -> Tree:
        columns = self.dataset.cells.columns
        is_float32 = [column.dtype == np.float32 for column in columns]
        return thresholds.placed(grown, self.settings.learner, self.schema, is_float32, columns)

    def on(self, dataset: Dataset, settings: Settings | None = None) -> "MemoryTraining":
        """The same learner on other rows or columns, which are already weighted."""
        settings = settings or self.settings
        return MemoryTraining(dataset, settings, self.threads, self.cost_factors, self.notes)

    def as_observations(self, merged: np.ndarray | None = None) -> "MemoryTraining":
        """See `Training.as_observations`.

        If equal rows were merged already, `merged` says how many rows each one stands for.
        """
        dataset, seed = self.dataset, self.settings.options["random_state"]
        given = self.given_weights
        if dataset.is_dependent:
            return self._as_dependent_rows()
        if dataset.n_rows >= _ROWS_FOR_A_FIRST_LOOK and (given is None or (given % 1).any()):
            # If a few numbers tell the rows apart, the other columns need not be read.
            numbers = [i for i, each in enumerate(self.schema.columns) if not each.has_categories]
            if self._try_hashes_alone(hash_predictors(dataset.cells, self.threads, numbers[:2])):
                return self if given is None else self._with_effective_weights(given)
        of_predictors = hash_predictors(dataset.cells, self.threads)
        is_plain = dataset.n_rows > MAX_ROWS_IN_FOLDS and self.given_weights is None
        if is_plain and self._try_hashes_alone(of_predictors):
            return self
        repeats = find_repeats(replace(dataset, weights=self.given_weights), of_predictors, merged)
        amounts = np.bincount(repeats.group, dataset.weights)
        if (n_observations := int(repeats.observations.sum())) <= MAX_ROWS_IN_FOLDS:
            distinct, hashes = each_observation(repeats)
            order = hashes.argsort()
            distinct, shares = distinct[order], 1 / repeats.observations[distinct[order]]
            target = dataset.target[repeats.first[distinct]]
            folds = stratified_folds(target, hashes[order], N_FOLDS, seed)
        else:
            distinct, folds, shares = divide_counts(repeats, N_FOLDS, seed)
        weights = amounts[distinct] * shares * (repeats.evidence / amounts.sum())
        rows = dataset.take(repeats.first[distinct])
        rows = replace(rows, weights=None if np.abs(weights - 1).max() < 1e-9 else weights)
        return replace(
            self.on(rows),
            folds=folds,
            hashes=repeats.hashes[distinct],
            n_observations=n_observations,
        )

    def _as_dependent_rows(self) -> "MemoryTraining":
        """`as_observations` for rows with groups or time, which are never merged."""
        rows, given = self, self.given_weights
        if given is not None and not counts_observations(replace(self.dataset, weights=given)):
            rows = self._with_effective_weights(given)
        dataset, seed = rows.dataset, self.settings.options["random_state"]
        hashes = hash_rows(hash_predictors(dataset.cells, self.threads), dataset.target)
        rows = replace(
            self.on(dataset), folds=dependent_folds(dataset, N_FOLDS, seed), hashes=hashes
        )
        share = min(ROWS_SAMPLED / dataset.n_rows, 1.0)
        rows.design_effects = column_design_effects(rows.sample(share).dataset, share)
        return rows

    def _with_effective_weights(self, given: np.ndarray) -> "MemoryTraining":
        """The same rows, with weights that add up to the effective sample size of `given`."""
        weights = self.dataset.weights
        assert weights is not None
        amounts, n_each = given / given.max(), np.ones(len(given))
        scale = (
            effective_sample_size(amounts, n_each, self.dataset.target, self.schema) / weights.sum()
        )
        return replace(self.on(replace(self.dataset, weights=weights * scale)), hashes=self.hashes)

    def _try_hashes_alone(self, of_predictors: np.ndarray) -> bool:
        """Store the rows' hashes and return True, if few rows repeat.

        Such rows need no merging: equal rows have equal hashes, which keeps them in one fold.
        `of_predictors` is each row's hash without its target.
        """
        hashes = hash_rows(of_predictors, self.dataset.target)
        rising = np.sort(hashes.astype(np.uint32) if len(hashes) < 1 << 24 else hashes)
        if np.count_nonzero(rising[1:] == rising[:-1]) < _FEW_REPEATS * len(hashes):
            self.hashes = hashes
        return self.hashes is hashes

    def can_gather(self, share: float) -> bool:
        return True

    def sample(self, share: float) -> "MemoryTraining":
        if share >= 1:
            return self
        assert self.hashes is not None
        seed = self.settings.options["random_state"]
        kept = is_sampled(self.hashes, share, seed).nonzero()[0]
        folds = (
            folds_by_hash(self.hashes[kept], N_FOLDS, seed)
            if self.folds is None
            else self.folds[kept]
        )
        effects = 1 + (self.design_effects - 1) * share  # fewer of each group's rows are left
        return replace(self.on(self.dataset.take(kept)), folds=folds, design_effects=effects)

    def altered(
        self, ignored: frozenset[int] = frozenset(), bounds: Bounds | None = None
    ) -> "MemoryTraining":
        return replace(self, dataset=altered(self.dataset, ignored, bounds), sorted_already=None)

    def skipping(self, columns: frozenset[int]) -> "MemoryTraining":
        lists = self.sorted_already and self.sorted_already.skipping(columns)
        self.sorted_already = None  # they serve one tree
        return replace(self, skipped=columns, sorted_already=lists)

    def excerpt(self, column: int | None) -> Dataset:
        return self.dataset if column is None else self.dataset.only(column)

    def recounted(self, tree: Tree) -> Tree:
        return recounted_on(tree, self.dataset)

    def validate(self, grow: Callable[[Training], Tree], which: range | None = None) -> list[Trial]:
        def trial(part: Training, held_out: Dataset) -> Trial:
            tree = grow(part)
            return tree, arrivals(tree, held_out)

        return self.without_each_fold(trial, which)

    def without_each_fold(
        self, trial: "Callable[[MemoryTraining, Dataset], Result]", which: range | None = None
    ) -> list[Result]:
        """For each fold, call `trial(training rows, held-out rows)`, and list the results.

        The folds run in parallel. `which` is as in `Training.validate`.
        """
        whole, folds, seed = self.presorted, self.folds, self.settings.options["random_state"]
        if folds is None and self.dataset.is_dependent:
            folds = dependent_folds(self.dataset, N_FOLDS, seed)
        elif folds is None and self.hashes is not None:
            folds = folds_by_hash(self.hashes, N_FOLDS, seed)
        elif folds is None:
            folds = assign_folds(replace(self.dataset, weights=self.given_weights), N_FOLDS, seed)
        usual = range(1 if self.dataset.n_rows > MAX_ROWS_IN_FOLDS else N_FOLDS)
        sides = (fold_sides(self.dataset.extras, folds, fold, seed) for fold in which or usual)
        chosen = [masks for masks in sides if all(map(np.any, masks))]
        threads = self.threads if len(chosen) == 1 else Threads(1)

        def run(masks: tuple[np.ndarray, np.ndarray]) -> Result:
            is_kept, is_test = masks
            part = replace(
                self,
                threads=threads,
                is_kept=is_kept,
                sorted_already=whole.select(is_kept, threads),
            )
            return trial(part, self.dataset.take(is_test.nonzero()[0]))

        return [run(chosen[0])] if len(chosen) == 1 else self.threads.map(run, chosen)


@contextmanager
def training_on(dataset: Dataset, settings: Settings) -> Iterator[MemoryTraining]:
    """Weight the rows, complete the settings that depend on them, and start the threads.

    While a tree is learned, `costs` act as class weights. `fitting.finish` takes those out again.
    """
    dataset, given_weights, weighing = weighted(dataset, settings)
    check_target_size(max(dataset.target.max(), -dataset.target.min()))
    totals = partial(Totals.of, dataset.target, dataset.weights, dataset.schema.target_kind)
    if settings.options["min_samples_leaf"] == 1:
        least = dataset.schema.target_kind.least_leaf_rows(dataset.extras)
        settings = settings.changed(min_samples_leaf=least)
    settings = with_leaf_weight(settings, weighing, totals)
    settings = with_directions(settings, dataset.schema, weighing, totals)
    count = count_threads(settings.options["n_jobs"])
    is_small = dataset.n_rows * len(dataset.schema.columns) < MIN_CELLS_FOR_POOL
    with Threads(1 if is_small else count) as threads:
        yield MemoryTraining(
            dataset,
            settings,
            threads,
            weighing.cost_factors,
            given_weights=given_weights,
            class_factors=weighing.scaled_class_factors,
            weight_unit=weighing.unit(dataset.schema),
        )


def check_target_size(largest: float) -> None:
    if largest > LARGEST_TARGET:
        raise GaintreeError(
            _("The target has numbers beyond {limit:g}; rescale it.").format(limit=LARGEST_TARGET)
        )
