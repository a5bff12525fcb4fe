"""What the training rows say at each node of a tree, or under each rule of a list."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaintree.kernels.impurity import list_costs
from gaintree.kernels.records import Criterion
from gaintree.model.ragged import owners, spans, starts_of

CLASS_TIE = 1e-6
"""Classes whose merits differ by less are tied. The favoured one wins, or else the earlier."""
_CELLS_TO_SOLVE = 1 << 22


def choose_classes(
    probabilities: np.ndarray, merits: np.ndarray | None = None, favoured: int | None = None
) -> np.ndarray:
    """The class to answer for each row of probabilities. See `Fitted.merits`."""
    merit = probabilities if merits is None else probabilities @ merits
    is_best = merit >= merit.max(axis=-1, keepdims=True) - CLASS_TIE
    first = is_best.argmax(axis=-1)
    return first if favoured is None else np.where(is_best[..., favoured], favoured, first)


def above_zero(probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
    """The row, the class and the value of each."""
    places, classes = probabilities.nonzero()
    return places, classes, probabilities[places, classes]


@dataclass(frozen=True, eq=False)
class ClassOutcomes:
    """Class weights per node. Only the classes present are stored, since most nodes have few."""

    n_classes: int
    rows: np.ndarray
    """Training rows, whatever their weight. Fractional where C4.5 spread rows over branches."""
    start: np.ndarray
    """Node i's classes, rising, and their weights are at start[i]:start[i + 1]. Never empty."""
    classes: np.ndarray
    amounts: np.ndarray
    estimates: np.ndarray | None = None
    """Nodes by classes: shrunk probabilities, which answer in place of the observed rates."""

    @classmethod
    def of_counts(
        cls, counts: np.ndarray, rows: np.ndarray, estimates: np.ndarray | None = None
    ) -> "ClassOutcomes":
        present = counts > 0
        classes = present.nonzero()[1].astype(np.int32)
        start = starts_of(present.sum(axis=1))
        return cls(counts.shape[1], rows, start, classes, counts[present], estimates)

    @cached_property
    def weight(self) -> np.ndarray:
        return np.add.reduceat(self.amounts, self.start[:-1])

    @cached_property
    def errors(self) -> np.ndarray:
        """The weight outside each node's largest class."""
        return self.weight - np.maximum.reduceat(self.amounts, self.start[:-1])

    @cached_property
    def largest(self) -> np.ndarray:
        """Each node's class of most weight; of equals, the earlier."""
        most = np.maximum.reduceat(self.amounts, self.start[:-1]).repeat(np.diff(self.start))
        candidates = np.where(self.amounts == most, self.classes, self.n_classes)
        return np.minimum.reduceat(candidates, self.start[:-1])

    def costs(self, criterion: Criterion) -> np.ndarray:
        """Weight times impurity at each node."""
        return list_costs(criterion, self.start, self.amounts)

    def counts(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """Class weights of the given nodes, or of all: nodes by classes."""
        picked = self if nodes is None else self.take(nodes)
        counts = np.zeros((len(picked.rows), self.n_classes))
        counts[owners(picked.start), picked.classes] = picked.amounts
        return counts

    def probabilities(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """What the given nodes, or all, answer: nodes by classes."""
        chosen = slice(None) if nodes is None else nodes
        if self.estimates is not None:
            return self.estimates[chosen]
        return self.counts(nodes) / self.weight[chosen, None]

    def sparse_probabilities(self, nodes: np.ndarray) -> tuple[np.ndarray, ...]:
        """Those above zero: each one's place in `nodes`, its class and its value."""
        if self.estimates is not None:
            return above_zero(self.estimates[nodes])
        picked = self.take(nodes)
        places = owners(picked.start)
        return places, picked.classes, picked.amounts / picked.weight[places]

    def without_factors(self, factors: np.ndarray) -> "ClassOutcomes":
        """Undo class weights, so that counts and probabilities describe the rows as they are."""
        estimates, factors = self.estimates, np.where(factors > 0, factors, 1)
        if estimates is not None:
            estimates = estimates / factors
            estimates /= estimates.sum(axis=1, keepdims=True)
        amounts = self.amounts / factors[self.classes]
        whole = np.round(amounts)
        amounts = np.where(np.isclose(amounts, whole, rtol=1e-9, atol=0), whole, amounts)
        return replace(self, amounts=amounts, estimates=estimates)

    def solved_factors(self) -> np.ndarray | None:
        """The class weights by which these weights come to these rows, if just one set does."""
        counts = self.counts(np.arange(min(len(self.rows), _CELLS_TO_SOLVE // self.n_classes)))
        rows, is_present = self.rows[: len(counts)], counts.any(axis=0)
        inverse, _, rank, _ = np.linalg.lstsq(counts, rows)
        is_solved = rank == is_present.sum() and np.allclose(counts @ inverse, rows)
        if not (is_solved and (inverse[is_present] > 0).all()):
            return None
        return 1 / np.where(is_present, inverse, 1)

    def take(self, nodes: np.ndarray) -> "ClassOutcomes":
        first = self.start[nodes]
        start, items = spans(first, self.start[nodes + 1] - first)
        estimates = None if self.estimates is None else self.estimates[nodes]
        classes, amounts = self.classes[items], self.amounts[items]
        return ClassOutcomes(self.n_classes, self.rows[nodes], start, classes, amounts, estimates)


@dataclass(frozen=True, eq=False)
class MeanOutcomes:
    """Weighted means per node."""

    rows: np.ndarray
    weight: np.ndarray
    mean: np.ndarray
    errors: np.ndarray
    """The weighted sum of squared differences from `mean`."""
    estimates: np.ndarray | None = None
    """Shrunk means, which answer in place of the observed ones."""

    def costs(self, criterion: Criterion) -> np.ndarray:
        """Weight times impurity at each node. A kind of numeric target has only one criterion."""
        return self.errors

    def take(self, nodes: np.ndarray) -> "MeanOutcomes":
        estimates = None if self.estimates is None else self.estimates[nodes]
        return MeanOutcomes(
            self.rows[nodes], self.weight[nodes], self.mean[nodes], self.errors[nodes], estimates
        )


Outcomes = ClassOutcomes | MeanOutcomes


def expected_of(outcomes: Outcomes) -> np.ndarray:
    """Per node, the probabilities or the number that it answers with."""
    if isinstance(outcomes, ClassOutcomes):
        return outcomes.probabilities()
    return outcomes.mean if outcomes.estimates is None else outcomes.estimates
