"""The merged conditions under which a row ends at each node."""

from collections.abc import Iterator
from math import inf, isnan

from gaintree.model.condition import CategorySet, Condition, Interval, branch_conditions, merge
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.schema import Schema
from gaintree.model.tree import BLEND, STOP, Tree

Path = tuple[Condition, ...]


def paths(fitted: Fitted) -> Iterator[tuple[int, Path]]:
    """Each node in reading order, with one condition per column tested above it; or each rule."""
    shape = fitted.shape
    if isinstance(shape, RuleList):
        yield from enumerate(map(merge, shape.rules))
        return
    waiting: dict[int, Path] = {0: ()}
    for node, _ in shape.walk():
        path = waiting.pop(node)
        yield node, path
        if children := shape.children(node):
            for child, condition in zip(children, branch_conditions(shape, node), strict=True):
                waiting[child] = merge((*path, condition))


def stopping_path(tree: Tree, schema: Schema, node: int, path: Path) -> Path | None:
    """What a row must meet to find no branch at an inner node; None if no row can."""
    stop = _no_branch(tree, schema, node)
    merged = merge((*path, stop))
    own = next(condition for condition in merged if condition.column == stop.column)
    return merged if own.missing or own.admits_known else None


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
