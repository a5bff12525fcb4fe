"""What every learner starts from: weighted rows, settings, threads, and a way to grow trees."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn.growth.assembly import Grown, assemble
from gaintree.learn.growth.grower import criterion_for, grow, growth_params
from gaintree.learn.growth.presort import Presorted, presort
from gaintree.learn.pruning import best_first, cut_grown
from gaintree.learn.settings import Settings
from gaintree.learn.weights import class_totals, cost_factors, cost_matrix, weighted
from gaintree.model.dataset import Dataset
from gaintree.threads import Result, Threads, count_threads

_LARGEST_TARGET = 1e140  # whose squares can still be summed
MIN_CELLS_FOR_POOL = 20_000
N_FOLDS = 5
MIN_ROWS_TO_VALIDATE = 30
ROWS_FOR_ONE_HOLD_OUT = 15_000


@dataclass(frozen=True)
class Training:
    dataset: Dataset
    settings: Settings
    threads: Threads
    cost_factors: np.ndarray | None = None
    """The class weights that stand in for costs. They are already in the rows' weights."""
    notes: list[str] = field(default_factory=list)

    def presort(self) -> Presorted:
        return presort(self.dataset, self.settings, self.threads)

    def grow(self, presorted: Presorted | None = None, **own_rule: float) -> Grown:
        rule = growth_params(self.dataset.schema, self.settings, **own_rule)
        shops = grow(presorted or self.presort(), criterion_for(self.settings), rule, self.threads)
        return assemble(shops, self.settings)

    def within_max_leaves(self, grown: Grown) -> Grown:
        max_leaves = self.settings.options["max_leaves"]
        if max_leaves is None or grown.tree.n_leaves <= max_leaves:
            return grown
        return cut_grown(grown, best_first(grown.tree, criterion_for(self.settings), max_leaves))

    def validate(
        self, presorted: Presorted, trial: "Callable[[Training, Presorted, Dataset], Result]"
    ) -> list[Result]:
        """Run a trial without each fold, a thread to each; on a large table, without just one."""
        n_rows = self.dataset.n_rows
        folds = deal_folds(self.dataset.target, N_FOLDS, self.settings.options["random_state"])
        n_parts = 1 if n_rows > ROWS_FOR_ONE_HOLD_OUT else min(N_FOLDS, n_rows)
        parts = [folds == fold for fold in range(n_parts)]
        inner = self if len(parts) == 1 else replace(self, threads=Threads(1))

        def run(is_held: np.ndarray) -> Result:
            return trial(inner, presorted.select(~is_held), self.dataset.take(is_held.nonzero()[0]))

        return self.threads.map(run, parts) if inner is not self else [run(parts[0])]


@contextmanager
def training_on(dataset: Dataset, settings: Settings) -> Iterator[Training]:
    """Weigh the rows and start the threads. Costs become class weights while a tree is learned."""
    schema, dataset = dataset.schema, weighted(dataset, settings)
    if schema.is_regression:
        check_target_size(max(dataset.target.max(), -dataset.target.min()))
    factors = None
    if settings.options["costs"] is not None:
        factors = cost_factors(
            cost_matrix(schema, settings.options["costs"]), class_totals(dataset)
        )
        weights = factors[dataset.target] * (1.0 if dataset.weights is None else dataset.weights)
        dataset = replace(dataset, weights=weights)
    count = count_threads(settings.options["n_jobs"])
    is_small = dataset.n_rows * len(schema.columns) < MIN_CELLS_FOR_POOL
    with Threads(1 if is_small else count) as threads:
        yield Training(dataset, settings, threads, factors)


def check_target_size(largest: float) -> None:
    if largest > _LARGEST_TARGET:
        raise GaintreeError(f"The target has numbers beyond {_LARGEST_TARGET:g}; rescale it.")


def deal_folds(target: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold for each row, dealt like cards so that every fold has the same mix of targets."""
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(target))
    is_class = target.dtype.kind == "i"
    keys = target[shuffled].astype(np.int16) if is_class else target[shuffled]  # for a radix sort
    folds = np.empty(len(target), np.int32)
    folds[shuffled[keys.argsort(kind="stable")]] = np.arange(len(target)) % n_folds
    return folds
