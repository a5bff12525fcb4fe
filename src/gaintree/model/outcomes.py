"""What the training rows show at each node of a tree, or under each rule of a list.

`ClassOutcomes` holds class weights, and `MeanOutcomes` the mean of a numeric target. Both have the
same methods, so most code need not know which it has: a numeric target simply has no classes.
Every array has one entry per node, unless it says otherwise. A "rate" is a class's share of a
node's weight, or the mean. `estimates` are rates that were shrunk toward those of the nodes above,
and where they exist they are what the model predicts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gaintree.kernels.impurity import list_costs
from gaintree.kernels.records import Criterion
from gaintree.model.ragged import owners, spans, starts_of

CLASS_TIE = 1e-6
"""Classes whose merits differ by less are tied. The favoured one wins, or else the earlier."""
_CELLS_TO_SOLVE, _CELLS_AT_ONCE = 1 << 22, 1 << 20


class Rates(NamedTuple):
    """Per node or rule, a class's share of the rows, or the target's mean."""

    seen: np.ndarray
    """Among its training rows."""
    expected: np.ndarray
    """On new rows. The same as `seen` if the model has no estimates."""


def choose_classes(
    probabilities: np.ndarray, merits: np.ndarray | None = None, favoured: int | None = None
) -> np.ndarray:
    """The class to predict for each row of probabilities.

    It is the likeliest or, given a matrix of `merits`, the best of `probabilities @ merits`.
    The `favoured` class wins ties.
    """
    merit = probabilities if merits is None else probabilities @ merits
    is_best = merit >= merit.max(axis=-1, keepdims=True) - CLASS_TIE
    first = is_best.argmax(axis=-1)
    return first if favoured is None else np.where(is_best[..., favoured], favoured, first)


def above_zero(probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
    """The row, the class and the value of each probability that is not zero."""
    places, classes = probabilities.nonzero()
    return places, classes, probabilities[places, classes]


@dataclass(frozen=True, eq=False)
class ClassOutcomes:
    """Class weights per node. Only the classes present are stored, since most nodes have few."""

    details: ClassVar[None] = None
    n_classes: int
    rows: np.ndarray
    """Training rows, whatever their weight. Fractional where C4.5 spread rows over branches."""
    start: np.ndarray
    """Node i's classes, rising, and their weights are at start[i]:start[i + 1]. Never empty."""
    classes: np.ndarray
    amounts: np.ndarray
    estimates: np.ndarray | None = None
    """Nodes by classes."""

    @classmethod
    def of_counts(
        cls, counts: np.ndarray, rows: np.ndarray, estimates: np.ndarray | None = None
    ) -> "ClassOutcomes":
        """`counts` is nodes by classes."""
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
        """Weight times impurity."""
        return list_costs(criterion, self.start, self.amounts)

    def counts(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """The class weights of the given nodes, or of all: nodes by classes."""
        picked = self if nodes is None else self.take(nodes)
        counts = np.zeros((len(picked.rows), self.n_classes))
        counts[owners(picked.start), picked.classes] = picked.amounts
        return counts

    def class_totals(self) -> np.ndarray:
        """The weight of each class, summed over the nodes."""
        return np.bincount(self.classes, self.amounts, self.n_classes)

    def weight_where(self, is_counted: np.ndarray) -> np.ndarray:
        """Per node, the sum of the `amounts` that are marked."""
        return np.add.reduceat(self.amounts * is_counted, self.start[:-1])

    def probabilities(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """What the given nodes, or all, predict: nodes by classes."""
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

    def seen(self) -> np.ndarray:
        """The rates among the training rows: nodes by classes, or nodes by 1 for a mean."""
        return self.counts() / self.weight[:, None]

    def expected(self) -> np.ndarray:
        """The rates that are predicted, in the shape of `seen`."""
        return self.probabilities()

    def with_estimates(self, estimates: np.ndarray) -> "ClassOutcomes":
        """`estimates` has the shape of `seen`."""
        return replace(self, estimates=estimates)

    def rates(self, code: int | np.ndarray | None) -> Rates:
        """The rates of one class, or of one class per node. None is a class that no node has."""
        if code is None:
            return Rates(*np.zeros((2, len(self.rows))))
        codes = np.broadcast_to(code, self.rows.shape)
        seen = self.weight_where(self.classes == codes.repeat(np.diff(self.start))) / self.weight
        if self.estimates is None:
            return Rates(seen, seen)
        return Rates(seen, self.estimates[np.arange(len(codes)), codes])

    def predictions(self, merits: np.ndarray | None, favoured: int | None) -> np.ndarray:
        """The code of the class that each node predicts: see `choose_classes`."""
        nodes = np.arange(len(self.rows))
        if self.estimates is None and merits is None:  # only a class that is present can win
            places, classes, rates = self.sparse_probabilities(nodes)
            starts = self.start[:-1]
            is_best = rates >= np.maximum.reduceat(rates, starts)[places] - CLASS_TIE
            best = np.where(is_best, classes, self.n_classes)
            best[is_best & (classes == favoured)] = -1
            first = np.minimum.reduceat(best, starts, dtype=np.int64)
            return np.where(first < 0, favoured or 0, first)
        batches = np.array_split(nodes, 1 + len(nodes) * self.n_classes // _CELLS_AT_ONCE)
        chosen = [choose_classes(self.probabilities(each), merits, favoured) for each in batches]
        return np.concatenate(chosen)

    def means(self) -> list[Any]:
        """As plain values. Classes have no mean."""
        return [None] * len(self.rows)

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
        """The class weights under which `rows` would weigh `amounts`; None unless just one fits."""
        counts = self.counts(np.arange(min(len(self.rows), _CELLS_TO_SOLVE // self.n_classes)))
        rows, is_present = self.rows[: len(counts)], counts.any(axis=0)
        inverse, _, rank, _ = np.linalg.lstsq(counts, rows, rcond=None)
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

    @classmethod
    def end_to_end(cls, parts: Sequence[Any]) -> "ClassOutcomes":
        """The nodes of several outcomes in one, without estimates."""
        start = starts_of(np.concatenate([np.diff(part.start) for part in parts]))
        rows, classes, amounts = _concatenated(parts, "rows", "classes", "amounts")
        return cls(parts[0].n_classes, rows, start, classes, amounts)

    def saved(self) -> dict[str, list[Any]]:
        """What a saved model keeps of each node, besides its rows and estimates."""
        ends = list(pairwise(self.start.tolist()))
        lists = {"classes": self.classes.tolist(), "weights": self.amounts.tolist()}
        return {name: [items[a:b] for a, b in ends] for name, items in lists.items()}


@dataclass(frozen=True, eq=False)
class MeanOutcomes:
    """Weighted means per node. `ClassOutcomes` documents the methods."""

    n_classes: ClassVar[int] = 0
    rows: np.ndarray
    weight: np.ndarray
    mean: np.ndarray
    errors: np.ndarray
    """The weighted sum of the loss of predicting `mean`, such as the squared error."""
    estimates: np.ndarray | None = None
    details: np.ndarray | None = None
    """Nodes by further figures, which the kind of target defines, such as a survival curve."""

    def costs(self, criterion: Criterion) -> np.ndarray:
        """Each kind of numeric target has just one criterion, by which `errors` was summed."""
        return self.errors

    def counts(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return np.empty((len(self.rows if nodes is None else nodes), 0))

    probabilities = counts

    def class_totals(self) -> np.ndarray:
        return np.empty(0)

    def seen(self) -> np.ndarray:
        return self.mean[:, None]

    def expected(self) -> np.ndarray:
        return self.predictions()[:, None]

    def with_estimates(self, estimates: np.ndarray) -> "MeanOutcomes":
        return replace(self, estimates=estimates[:, 0])

    def rates(self, code: object) -> Rates:
        return Rates(self.mean, self.predictions())

    def predictions(self, merits: object = None, favoured: object = None) -> np.ndarray:
        return self.mean if self.estimates is None else self.estimates

    def means(self) -> list[Any]:
        return list(self.mean.tolist())

    def take(self, nodes: np.ndarray) -> "MeanOutcomes":
        arrays = self.rows, self.weight, self.mean, self.errors, self.estimates, self.details
        return MeanOutcomes(*(each if each is None else each[nodes] for each in arrays))  # type: ignore[arg-type]

    @classmethod
    def end_to_end(cls, parts: Sequence[Any]) -> "MeanOutcomes":
        return cls(*_concatenated(parts, "rows", "weight", "mean", "errors"))

    def saved(self) -> dict[str, list[Any]]:
        names = "weight", "mean", "errors", *(() if self.details is None else ("details",))
        return {name: getattr(self, name).tolist() for name in names}


Outcomes = ClassOutcomes | MeanOutcomes


def of_classes(outcomes: Outcomes) -> ClassOutcomes:
    """For code that only classification reaches, such as that for class weights or blending."""
    assert isinstance(outcomes, ClassOutcomes)
    return outcomes


def of_means(outcomes: Outcomes) -> MeanOutcomes:
    """For code that only a numeric target reaches."""
    assert isinstance(outcomes, MeanOutcomes)
    return outcomes


def joined(parts: Sequence[Outcomes]) -> Outcomes:
    """The nodes of several outcomes, end to end. If any has estimates, so has the result."""
    whole = parts[0].end_to_end(parts)
    if all(part.estimates is None for part in parts):
        return whole
    return whole.with_estimates(np.concatenate([part.expected() for part in parts]))


def _concatenated(parts: Sequence[Any], *names: str) -> list[np.ndarray]:
    return [np.concatenate([getattr(part, name) for part in parts]) for name in names]
