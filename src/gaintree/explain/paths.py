"""The merged conditions under which a row ends at each node."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import inf, isnan

from gaintree.model.condition import CategorySet, Condition, Interval, branch_conditions, merge
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.schema import Schema
from gaintree.model.text.labels import training_conditions
from gaintree.model.tree import BLEND, STOP, Tree

Path = tuple[Condition, ...]


def paths(fitted: Fitted) -> Iterator[tuple[int, Path]]:
    """Each node in reading order, with one condition per column tested above it; or each rule."""
    return _paths(fitted, partial(branch_conditions, fitted.shape))  # type: ignore[arg-type]


def met_paths(fitted: Fitted) -> Iterator[tuple[int, Path]]:
    """As `paths`, in the tree's own words. These are for reading; those are exact."""
    return _paths(fitted, partial(training_conditions, fitted))


def _paths(
    fitted: Fitted, conditions_at: Callable[[int], Sequence[Condition]]
) -> Iterator[tuple[int, Path]]:
    shape = fitted.shape
    if isinstance(shape, RuleList):
        yield from enumerate(map(merge, shape.rules))
        return
    waiting: dict[int, Path] = {0: ()}
    for node, _ in shape.walk():
        path = waiting.pop(node)
        yield node, path
        if children := shape.children(node):
            for child, condition in zip(children, conditions_at(node), strict=True):
                waiting[child] = merge((*path, condition))


def stopping_path(tree: Tree, schema: Schema, node: int, path: Path) -> Path | None:
    """What a row must meet to find no branch at an inner node; None if no row can."""
    stop = _no_branch(tree, schema, node)
    merged = merge((*path, stop))
    own = next(condition for condition in merged if condition.column == stop.column)
    return merged if own.missing or own.admits_known else None


def met_stopping_path(tree: Tree, schema: Schema, node: int, path: Path) -> Path | None:
    """As `stopping_path` after a met path, for the categories that training had elsewhere."""
    stop = _no_branch(tree, schema, node)
    if isinstance(stop, Interval):
        return None
    above = next((c for c in path if c.column == stop.column), None)
    if stop.barred is not None:
        n_categories = len(schema.columns[stop.column].categories)
        if not above and n_categories > 2 * len(stop.barred):  # "not in" is the shorter
            return (*path, CategorySet(stop.column, frozenset(), stop.barred))
        stop = CategorySet(stop.column, frozenset(range(n_categories)) - stop.barred)
    merged = merge((*path, CategorySet(stop.column, stop.categories)))
    return merged if next(c for c in merged if c.column == stop.column).admits_known else None


def _no_branch(tree: Tree, schema: Schema, node: int) -> Condition:
    index, missing = int(tree.column[node]), bool(tree.missing_to[node] == STOP)
    if not isnan(tree.threshold[node]):
        return Interval(index, inf, inf, missing)
    if tree.absent_to[node] != STOP:
        return CategorySet(index, frozenset(), None, missing)
    column = schema.columns[index]
    listed = frozenset(
        tree.categories[tree.category_start[node] : tree.category_start[node + 1]].tolist()
    )
    if column.kind == "category":
        if tree.unseen_to[node] == STOP:
            return CategorySet(index, frozenset(), listed, missing, unseen=True)
        # "Not in" would admit unseen categories too, which is harmless where those are blended.
        if tree.unseen_to[node] == BLEND and len(column.categories) > 2 * len(listed):
            return CategorySet(index, frozenset(), listed, missing)
    return CategorySet(index, frozenset(range(len(column.categories))) - listed, None, missing)
