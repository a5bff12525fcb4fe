"""Candidate rules: the paths of some trees, and what is left as their conditions are dropped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gaintree.kernels.impurity import pessimistic_costs
from gaintree.learn.learners.rules.bitsets import Scale, SparseSets, pack
from gaintree.model.condition import CategorySet, Condition, Interval, entry_conditions
from gaintree.model.dataset import Dataset
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree
from gaintree.predict import Router
from gaintree.threads import Threads

CONFIDENCE = 0.25
MAX_TESTS = 24
"""Of a longer path only the last tests are taken."""
_MAX_CATEGORIES_NAMED = 64
_WORDS_AT_ONCE = 1 << 18

Draft = tuple[int, tuple[int, ...]]
"""A class, and the numbers of the tests that lead to it."""


@dataclass(frozen=True)
class Pool:
    """Rules from the most trustworthy down, which is the order that they take in any list."""

    tests: list[Condition]
    drafts: list[Draft]
    labels: np.ndarray
    covers: SparseSets
    """Per rule, the rows that meet its tests."""
    passing: np.ndarray
    """Per test, the rows that pass."""
    of_class: np.ndarray
    scale: Scale


def strict(condition: Condition, schema: Schema) -> Condition | None:
    """The condition as missing and unseen values fail it; None if nothing else would pass."""
    if isinstance(condition, Interval):
        return condition._replace(missing=False) if condition.admits_known else None
    n_categories, categories = (
        len(schema.columns[condition.column].categories),
        condition.categories,
    )
    if n_categories <= _MAX_CATEGORIES_NAMED:
        categories = frozenset(filter(condition.admits, range(n_categories)))
    return CategorySet(condition.column, categories) if categories else None


def _paths(tree: Tree, schema: Schema, numbers: dict[Condition, int]) -> Iterator[Draft]:
    labels, parents = tree.outcomes.largest.tolist(), tree.parent.tolist()  # type: ignore[union-attr]
    paths: dict[int, tuple[int, ...]] = {0: ()}
    for node, condition in entry_conditions(tree).items():
        test = strict(condition, schema)
        own = (numbers.setdefault(test, len(numbers)),) if test else ()
        paths[node] = (paths[parents[node]] + own)[-MAX_TESTS:]
        if paths[node] and (not tree.n_children[node] or labels[node] != labels[parents[node]]):
            yield labels[node], tuple(sorted(set(paths[node])))


def passing_rows(tests: list[Condition], dataset: Dataset) -> np.ndarray:
    passing = np.empty((len(tests), -(-dataset.n_rows // 64)), np.uint64)
    used = sorted({test.column for test in tests})
    columns = dict(zip(used, dataset.cells.block(used, slice(None)), strict=True))
    for number, test in enumerate(tests):
        passing[number] = pack(test.holds(columns[test.column]))
    return passing


def class_rows(dataset: Dataset) -> np.ndarray:
    return np.array([pack(dataset.target == label) for label in range(len(dataset.schema.classes))])


def _risks(scale: Scale, covers: np.ndarray, own_class: np.ndarray) -> np.ndarray:
    """The pessimistic error rate of answering a class for these rows."""
    weights = scale.weigh(covers)
    errors = np.maximum(weights - scale.weigh(covers & own_class), 0)
    costs = pessimistic_costs(weights.ravel(), errors.ravel(), CONFIDENCE).reshape(weights.shape)
    return np.where(weights > 0, costs / np.maximum(weights, 1e-300), 1.0)


def without_each(passing: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """Given sets along the first axis: for each, the intersection of all the others."""
    others, running = np.empty_like(passing), everyone
    for place in range(len(passing)):
        others[place], running = running, running & passing[place]
    running = everyone
    for place in reversed(range(len(passing))):
        others[place] &= running
        running = running & passing[place]
    return others


def _in_leaf_order(dataset: Dataset, tree: Tree) -> Dataset:
    """Rows that share a leaf then share words, so a rule's rows fill few."""
    rank = np.argsort([node for node, _ in tree.walk()])
    return dataset.take(rank[Router(tree).route(dataset.cells, 1).nodes].argsort(kind="stable"))


def build_pool(trees: Sequence[Tree], dataset: Dataset, threads: Threads) -> Pool:
    dataset = _in_leaf_order(dataset, trees[0])
    numbers: dict[Condition, int] = {}
    by_length: list[dict[Draft, None]] = [{} for _ in range(MAX_TESTS + 1)]
    for tree in trees:
        for draft in _paths(tree, dataset.schema, numbers):
            by_length[len(draft[1])][draft] = None
    passing, of_class = passing_rows(list(numbers), dataset), class_rows(dataset)
    scale, everyone = Scale(dataset.weights), np.bitwise_or.reduce(of_class)
    drafts: list[Draft] = []
    covers, risks = [SparseSets.of(passing[:0])], [np.empty(0)]

    def judged(batch: list[Draft]) -> tuple[np.ndarray, SparseSets, np.ndarray, np.ndarray]:
        """Which to keep, with their rows; each one's risk; and its risks without each test."""
        sets = passing[np.array([tests for _, tests in batch]).T]
        own_class, wider = of_class[[label for label, _ in batch]], without_each(sets, everyone)
        cover = wider[0] & sets[0]
        risk, wider_risks = _risks(scale, cover, own_class), _risks(scale, wider, own_class)
        is_kept = ((wider_risks.min(axis=0) > risk) | (len(sets) == 1)) & cover.any(axis=1)
        return is_kept, SparseSets.of(cover[is_kept]), risk, wider_risks

    for length in range(MAX_TESTS, 0, -1):
        waiting, step = list(by_length[length]), max(1, _WORDS_AT_ONCE // length // len(everyone))
        batches = [waiting[start : start + step] for start in range(0, len(waiting), step)]
        for batch, (is_kept, kept_covers, risk, wider_risks) in zip(
            batches, threads.map(judged, batches), strict=True
        ):
            drafts += [draft for draft, kept in zip(batch, is_kept, strict=True) if kept]
            covers.append(kept_covers)
            risks.append(risk[is_kept])
            for (label, tests), dropped, is_fair in zip(
                batch,
                wider_risks.argmin(axis=0).tolist(),
                wider_risks.min(axis=0) <= risk,
                strict=True,
            ):
                if is_fair and length > 1:
                    by_length[length - 1][label, tests[:dropped] + tests[dropped + 1 :]] = None
    order = np.concatenate(risks)[::-1].argsort(kind="stable")  # of equals, the shorter first
    order = len(drafts) - 1 - order
    drafts = [drafts[place] for place in order]
    labels = np.array([label for label, _ in drafts], np.int64)
    all_covers = SparseSets.joined(covers).take(order)
    return Pool(list(numbers), drafts, labels, all_covers, passing, of_class, scale)
