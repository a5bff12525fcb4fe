"""The pool of candidate rules: the paths of some trees, shortened by dropping tests.

A path from the root gives a candidate: the tests along it, and the majority class at its end. Its
risk is C4.5's pessimistic error rate, an upper confidence bound on the error rate among the rows
that it covers. Tests are dropped one at a time, each time the one whose removal gives the lowest
risk, until any further removal would raise the risk.

Every set of rows here is a set of bits, as in `bitsets.py`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from gaintree.kernels.impurity import pessimistic_costs
from gaintree.learn.learners.rules.bitsets import RowWeights, SparseSets, pack
from gaintree.model.condition import CategorySet, Condition, Interval, entry_conditions
from gaintree.model.dataset import Dataset
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree
from gaintree.predict import Router
from gaintree.threads import Threads

CONFIDENCE = 0.25
"""The confidence level of the pessimistic error rate, which is C4.5's default."""
MAX_TESTS = 24
"""Of a longer path only the last tests are taken."""
_MAX_CATEGORIES_NAMED = 64
"""In a column with more categories, a test names only those that its branch's training rows had."""
_WORDS_AT_ONCE = 1 << 18

Candidate = tuple[int, tuple[int, ...]]
"""A rule: its class code, and the indices of its tests in `Pool.tests`, in increasing order."""


@dataclass(frozen=True)
class Pool:
    """The candidate rules, by increasing risk. Any list made from them keeps that order.

    The sets of rows share one numbering of the rows, which is not that of the dataset.
    """

    tests: list[Condition]
    """The distinct conditions that the candidates are made of."""
    candidates: list[Candidate]
    labels: np.ndarray
    """Each candidate's class code, of shape (n_candidates,)."""
    covers: SparseSets
    """For each candidate, the rows that pass all its tests."""
    passing: np.ndarray
    """For each test, the rows that pass it. The shape is (n_tests, n_words)."""
    of_class: np.ndarray
    """For each class, its rows. The shape is (n_classes, n_words)."""
    scale: RowWeights


def strict(condition: Condition, schema: Schema) -> Condition | None:
    """A branch's condition as a rule's test, which missing values and unseen categories fail.

    Returns None if no other value would pass.
    """
    if isinstance(condition, Interval):
        return condition._replace(missing=False) if condition.admits_known else None
    n_categories = len(schema.columns[condition.column].categories)
    categories = condition.categories
    if n_categories <= _MAX_CATEGORIES_NAMED:
        categories = frozenset(filter(condition.admits, range(n_categories)))
    return CategorySet(condition.column, categories) if categories else None


def _paths(tree: Tree, schema: Schema, test_index: dict[Condition, int]) -> Iterator[Candidate]:
    """The candidates of a tree: its paths to leaves, and to nodes where the majority class changes.

    `test_index` gives each distinct test its index, and new tests are added to it.
    """
    labels, parents = tree.outcomes.largest.tolist(), tree.parent.tolist()  # type: ignore[union-attr]
    paths: dict[int, tuple[int, ...]] = {0: ()}
    for node, condition in entry_conditions(tree).items():
        test = strict(condition, schema)
        own = (test_index.setdefault(test, len(test_index)),) if test else ()
        paths[node] = (paths[parents[node]] + own)[-MAX_TESTS:]
        if paths[node] and (not tree.n_children[node] or labels[node] != labels[parents[node]]):
            yield labels[node], tuple(sorted(set(paths[node])))


def passing_rows(tests: list[Condition], dataset: Dataset) -> np.ndarray:
    """For each test, the set of rows that pass it. The shape is (n_tests, n_words)."""
    passing = np.empty((len(tests), -(-dataset.n_rows // 64)), np.uint64)
    used = sorted({test.column for test in tests})
    columns = dict(zip(used, dataset.cells.block(used, slice(None)), strict=True))
    for number, test in enumerate(tests):
        passing[number] = pack(test.holds(columns[test.column]))
    return passing


def class_rows(dataset: Dataset) -> np.ndarray:
    """For each class, the set of its rows. The shape is (n_classes, n_words)."""
    return np.array([pack(dataset.target == label) for label in range(len(dataset.schema.classes))])


def _pessimistic_rates(scale: RowWeights, covers: np.ndarray, own_class: np.ndarray) -> np.ndarray:
    """The risk of predicting a class for each set of rows in `covers`; 1 for an empty set.

    `own_class` holds the rows of each predicted class, and broadcasts against `covers`.
    """
    weights = scale.weigh(covers)
    errors = np.maximum(weights - scale.weigh(covers & own_class), 0)
    costs = pessimistic_costs(weights.ravel(), errors.ravel(), CONFIDENCE).reshape(weights.shape)
    return np.where(weights > 0, costs / np.maximum(weights, 1e-300), 1.0)


def without_each(passing: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """For each test of a rule, the rows among `everyone` that pass all its other tests.

    `passing` holds each test's rows, and like the result has shape (n_tests, ..., n_words). One
    pass forward and one backward give all these intersections in linear time.
    """
    others, running = np.empty_like(passing), everyone
    for place in range(len(passing)):
        others[place], running = running, running & passing[place]
    running = everyone
    for place in reversed(range(len(passing))):
        others[place] &= running
        running = running & passing[place]
    return others


def _in_leaf_order(dataset: Dataset, tree: Tree) -> Dataset:
    """The rows sorted by their leaf, so that a rule's rows lie together in few words."""
    rank = np.argsort([node for node, _ in tree.walk()])
    return dataset.take(rank[Router(tree).route(dataset.cells, 1).nodes].argsort(kind="stable"))


def build_pool(trees: Sequence[Tree], dataset: Dataset, threads: Threads) -> Pool:
    """The pool of candidates from these trees, shortened and sorted by their risk on `dataset`."""
    dataset = _in_leaf_order(dataset, trees[0])
    test_index: dict[Condition, int] = {}
    # The dicts serve as sets that keep their order.
    by_length: list[dict[Candidate, None]] = [{} for _ in range(MAX_TESTS + 1)]
    for tree in trees:
        for candidate in _paths(tree, dataset.schema, test_index):
            by_length[len(candidate[1])][candidate] = None
    passing, of_class = passing_rows(list(test_index), dataset), class_rows(dataset)
    scale, everyone = RowWeights(dataset.weights), np.bitwise_or.reduce(of_class)
    candidates: list[Candidate] = []
    covers, risks = [SparseSets.of(passing[:0])], [np.empty(0)]

    def evaluate(batch: list[Candidate]) -> tuple[np.ndarray, SparseSets, np.ndarray, np.ndarray]:
        """Find the risks of some candidates that all have the same number of tests.

        Returns a mask of those to keep as they are; the rows that those cover; every candidate's
        risk; and its risk without each of its tests, of shape (n_tests, len(batch)).
        """
        sets = passing[np.array([tests for _, tests in batch]).T]
        own_class, wider = of_class[[label for label, _ in batch]], without_each(sets, everyone)
        cover = wider[0] & sets[0]
        risk = _pessimistic_rates(scale, cover, own_class)
        wider_risks = _pessimistic_rates(scale, wider, own_class)
        is_kept = ((wider_risks.min(axis=0) > risk) | (len(sets) == 1)) & cover.any(axis=1)
        return is_kept, SparseSets.of(cover[is_kept]), risk, wider_risks

    # Longest first, so that a candidate that loses a test is evaluated again in the next round.
    for length in range(MAX_TESTS, 0, -1):
        waiting, step = list(by_length[length]), max(1, _WORDS_AT_ONCE // length // len(everyone))
        batches = [waiting[start : start + step] for start in range(0, len(waiting), step)]
        for batch, (is_kept, kept_covers, risk, wider_risks) in zip(
            batches, threads.map(evaluate, batches), strict=True
        ):
            candidates += compress(batch, is_kept)
            covers.append(kept_covers)
            risks.append(risk[is_kept])
            best_drops = wider_risks.argmin(axis=0).tolist()
            is_no_worse = wider_risks.min(axis=0) <= risk
            for (label, tests), dropped, can_drop in zip(
                batch, best_drops, is_no_worse, strict=True
            ):
                if can_drop and length > 1:
                    by_length[length - 1][label, tests[:dropped] + tests[dropped + 1 :]] = None
    # Longer candidates were found first, so sort in reverse to put the shorter of equals first.
    order = np.concatenate(risks)[::-1].argsort(kind="stable")
    order = len(candidates) - 1 - order
    candidates = [candidates[place] for place in order]
    labels = np.array([label for label, _ in candidates], np.int64)
    all_covers = SparseSets.joined(covers).take(order)
    return Pool(list(test_index), candidates, labels, all_covers, passing, of_class, scale)
