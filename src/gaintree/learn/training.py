"""What every learner starts from: weighted rows, settings, and a way to grow trees on them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Protocol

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
from gaintree.learn.rows.repeats import evidence_of, find_repeats, hash_predictors, hash_rows
from gaintree.learn.rows.screening import Bounds, altered
from gaintree.learn.rows.weights import (
    Totals,
    is_unweighted,
    weighted,
    with_leaf_weight,
)
from gaintree.learn.settings import Settings
from gaintree.learn.validation.folds import (
    assign_folds,
    divide_counts,
    each_observation,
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

LARGEST_TARGET = 1e140  # whose squares can still be summed
MIN_CELLS_FOR_POOL = 20_000
N_FOLDS = 5
MIN_ROWS_TO_VALIDATE = 30
MAX_ROWS_IN_FOLDS = 15_000
"""A larger table is dealt into folds by hash, and by default holds out just one."""
_ROWS_FOR_A_FIRST_LOOK = 100_000
"""From so many rows on, copies are sought in a few columns first."""
_FEW_REPEATS = 0.05

Unpruned = tuple[Tree, np.ndarray]
"""A whole tree, and the cost of each node as a leaf by which its learner prunes it."""


class RootSearch(NamedTuple):
    """Per column, what the search for its best split of all the rows found."""

    net_bits: np.ndarray
    """The gain of that split, less its penalty; at least 0."""
    n_cuts: np.ndarray
    """How many splits were tried."""


class Training(Protocol):
    """A table in memory or in parts. A learner that asks for no more than this works on both."""

    settings: Settings
    notes: list[Note]
    cost_factors: np.ndarray | None
    """The class weights that stand in for costs. They are already in the rows' weights."""
    class_factors: np.ndarray | None
    """What `class_weight` multiplied each class's weights by."""
    unpruned: list[Unpruned] | None
    """If it is a list, a learner that sizes itself leaves its whole tree there."""

    @property
    def schema(self) -> Schema: ...

    @property
    def n_observations(self) -> float:
        """Its rows; after `independent`, its separate observations."""

    @property
    def root(self) -> Outcomes:
        """All the rows as one leaf."""

    def grow(self, overrides: Overrides = AS_SET, *, again: bool = False) -> Grown:
        """An unpruned tree. `again` says that another will be grown on the same rows."""

    @property
    def root_search(self) -> RootSearch: ...

    def branch(self, stump: Tree, child: int) -> "Training | None":
        """The rows that a tree of one split sends to node 1 or to node 2; None if it sends none."""

    def placed(self, grown: Grown) -> Tree:
        """The tree with its thresholds where this learner puts them."""

    def validate(
        self, grow: "Callable[[Training], Tree]", which: range | None = None
    ) -> list[Trial]:
        """For each fold in `which`, a tree grown without it and how its rows arrive in that tree.

        By default those are all `N_FOLDS`, or just one of a large table.
        """

    def without_class_weights(self) -> "Training":
        """The same rows with the user's own weights, free of `class_weight` and `costs`."""

    def independent(self) -> "Training":
        """The same table whatever its order, with copies merged and weights in rows of evidence."""

    def sample(self, share: float) -> "MemoryTraining":
        """About this share of a large table's rows, whatever their order. After `independent`."""

    def can_gather(self, share: float) -> bool:
        """Whether a sample of this share of the rows may be held in memory."""

    def altered(
        self, ignored: frozenset[int] = frozenset(), bounds: Bounds | None = None
    ) -> "Training":
        """The same with some columns all missing, or with its target clipped."""

    def excerpt(self, column: int | None) -> Dataset:
        """The target with one column or none; of a table in parts, perhaps only a sample."""

    def recounted(self, tree: Tree) -> Tree:
        """The tree with the outcomes of these rows."""


def all_class_factors(training: Training) -> np.ndarray:
    """Per class, what `class_weight` and `costs` together multiplied its rows' weights by."""
    factors = np.ones(len(training.schema.classes))
    for more in (training.class_factors, training.cost_factors):
        factors = factors if more is None else factors * more
    return factors


@dataclass
class MemoryTraining:
    dataset: Dataset
    settings: Settings
    threads: Threads
    cost_factors: np.ndarray | None = None
    notes: list[Note] = field(default_factory=list)
    unpruned: list[Unpruned] | None = None
    given_weights: np.ndarray | None = None
    """The user's own, without those for classes and costs."""
    folds: np.ndarray | None = None
    """Per row, if they have been dealt."""
    hashes: np.ndarray | None = None
    """Per row, after `independent`. Without `folds`, rows are dealt by these."""
    n_observations: float = 0
    is_kept: np.ndarray | None = None
    """The rows to grow on, if not all."""
    sorted_already: Presorted | None = None
    class_factors: np.ndarray | None = None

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
        """Kept until a tree is grown from it, which reorders its lists."""
        if self.sorted_already is None:
            whole = presort(self.dataset, self.settings, self.threads)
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

    def branch(self, stump: Tree, child: int) -> "MemoryTraining | None":
        is_kept = Router(stump).route(self.dataset.cells, self.threads.count).nodes == child
        is_kept &= True if self.is_kept is None else self.is_kept
        if not is_kept.any():
            return None
        return replace(self, is_kept=is_kept, sorted_already=self.presorted.select(is_kept))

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

    def independent(self, merged: np.ndarray | None = None) -> "MemoryTraining":
        """See `find_repeats` for `merged`."""
        dataset, seed = self.dataset, self.settings.options["random_state"]
        given = self.given_weights
        if dataset.n_rows >= _ROWS_FOR_A_FIRST_LOOK and (given is None or (given % 1).any()):
            # If a few numbers tell the rows apart, the other columns need not be read.
            numbers = [i for i, each in enumerate(self.schema.columns) if not each.has_categories]
            if self._keeps_hashes(hash_predictors(dataset.cells, self.threads, numbers[:2])):
                return self if given is None else self._in_evidence(given)
        of_predictors = hash_predictors(dataset.cells, self.threads)
        is_plain = dataset.n_rows > MAX_ROWS_IN_FOLDS and self.given_weights is None
        if is_plain and self._keeps_hashes(of_predictors):
            return self
        repeats = find_repeats(replace(dataset, weights=self.given_weights), of_predictors, merged)
        amounts = np.bincount(repeats.group, dataset.weights)
        if (n_observations := int(repeats.draws.sum())) <= MAX_ROWS_IN_FOLDS:
            distinct, hashes = each_observation(repeats)
            order = hashes.argsort()
            distinct, shares = distinct[order], 1 / repeats.draws[distinct[order]]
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

    def _in_evidence(self, given: np.ndarray) -> "MemoryTraining":
        """With weights that add up to what a survey's rows are worth."""
        weights = self.dataset.weights
        assert weights is not None
        amounts, draws = given / given.max(), np.ones(len(given))
        scale = evidence_of(amounts, draws, self.dataset.target, self.schema) / weights.sum()
        return replace(self.on(replace(self.dataset, weights=weights * scale)), hashes=self.hashes)

    def _keeps_hashes(self, of_predictors: np.ndarray) -> bool:
        """If few rows repeat, their hashes are enough to keep those in one fold."""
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
        return replace(self.on(self.dataset.take(kept)), folds=folds)

    def altered(
        self, ignored: frozenset[int] = frozenset(), bounds: Bounds | None = None
    ) -> "MemoryTraining":
        return replace(self, dataset=altered(self.dataset, ignored, bounds), sorted_already=None)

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
        """Run a trial without each fold, a thread to each. See `Training.validate`."""
        whole, folds, seed = self.presorted, self.folds, self.settings.options["random_state"]
        if folds is None and self.hashes is not None:
            folds = folds_by_hash(self.hashes, N_FOLDS, seed)
        elif folds is None:
            folds = assign_folds(replace(self.dataset, weights=self.given_weights), N_FOLDS, seed)
        if not folds.any():  # its rows are all copies of one
            return []
        usual = range(1 if self.dataset.n_rows > MAX_ROWS_IN_FOLDS else N_FOLDS)
        chosen = [fold for fold in which or usual if fold <= folds.max()]
        threads = self.threads if len(chosen) == 1 else Threads(1)

        def run(fold: int) -> Result:
            is_kept = folds != fold
            part = replace(
                self, threads=threads, is_kept=is_kept, sorted_already=whole.select(is_kept)
            )
            return trial(part, self.dataset.take((~is_kept).nonzero()[0]))

        return [run(chosen[0])] if len(chosen) == 1 else self.threads.map(run, chosen)


@contextmanager
def training_on(dataset: Dataset, settings: Settings) -> Iterator[MemoryTraining]:
    """Weigh the rows and start the threads. Costs become class weights while a tree is learned."""
    dataset, given_weights, weighing = weighted(dataset, settings)
    check_target_size(max(dataset.target.max(), -dataset.target.min()))
    totals = partial(Totals.of, dataset.target, dataset.weights, dataset.schema.target_kind)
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
        )


def check_target_size(largest: float) -> None:
    if largest > LARGEST_TARGET:
        raise GaintreeError(
            _("The target has numbers beyond {limit:g}; rescale it.").format(limit=LARGEST_TARGET)
        )
