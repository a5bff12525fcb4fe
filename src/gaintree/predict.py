"""Answering encoded rows with a fitted tree or rule list."""

from collections.abc import Sequence
from functools import cached_property
from math import isnan
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from gaintree.kernels import routing
from gaintree.kernels.routing import Blender, Link, Routes, RowBlock, branch_for
from gaintree.model.column import MISSING, Category
from gaintree.model.condition import Condition
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.outcomes import of_classes
from gaintree.model.tree import BLEND, Tree
from gaintree.threads import Threads, count_threads

_CELLS_PER_BLOCK = 1 << 19
_MIN_ROWS_FOR_THREADS = 50_000
_ROWS_PER_MATCH, _FEW_ROWS = 1 << 17, 4000
_BYTES_IN_CACHE = 1 << 23
_NO_ROWS = np.empty(0, np.int64)


class Routed(NamedTuple):
    nodes: np.ndarray
    """Per row, the node or rule that answers; for a blended row, the heaviest."""
    blended: np.ndarray = _NO_ROWS
    blends: np.ndarray = _NO_ROWS
    """The class probabilities of the `blended` rows."""


def _places_of(used: Sequence[int]) -> np.ndarray:
    """For each schema column up to the last used, its place in a block of the used ones."""
    places = np.zeros(max(used, default=-1) + 1, np.int32)
    places[list(used)] = np.arange(len(used))
    return places


def _block(values: np.ndarray, n_rows: int, row_step: int, column_step: int) -> RowBlock:
    values.flags.writeable = False  # on a view, so that one compiled form serves all arrays
    return RowBlock(values, n_rows, row_step, column_step)


def _stacked_block(cells: Cells, used: Sequence[int], rows: slice) -> RowBlock:
    stacked = cells.stack(used, rows)
    return _block(stacked.reshape(-1), stacked.shape[1], 1, stacked.shape[1])


class Router:
    """Sends rows down a tree. It keeps no state between calls, so threads may share it."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self._used = tree, tree.used_columns

    @cached_property
    def _in_place(self) -> Routes:
        return routes_of(self.tree)

    @cached_property
    def _stacked(self) -> Routes:
        return routes_of(self.tree, _places_of(self._used))

    @cached_property
    def _as_objects(self) -> Routes:
        """For single rows, where Python objects are much quicker to read than arrays."""
        links, categories, branches = self._in_place
        names = links.dtype.names
        objects = [
            SimpleNamespace(**dict(zip(names, link, strict=True))) for link in links.tolist()
        ]
        return Routes(objects, categories.tolist(), branches.tolist())

    def node_of(self, values: Sequence[float]) -> int | None:
        """Where one encoded row ends, or None if it is blended."""
        routes, node = self._as_objects, 0
        links = routes.links
        while (link := links[node]).n_children:
            branch = branch_for(routes, link, values[link.column])
            if branch < 0:
                return None if branch == BLEND else node
            node = link.first_child + branch
        return node

    def branch_at(self, node: int, value: float) -> int:
        """The branch that an encoded value takes, or STOP or BLEND."""
        return int(branch_for(self._in_place, self._in_place.links[node], value))

    def branches_at(self, node: int, values: np.ndarray) -> np.ndarray:
        """The same for many values."""
        branches, take = np.empty(len(values), np.int64), routing.take_branches
        take.for_work(len(values))(self._in_place, node, values.astype(np.float64), branches)
        return branches

    def route(self, cells: Cells, n_jobs: int | None = None, root: int | np.ndarray = 0) -> Routed:
        """`root` is where the rows start: one node, or a split for each row."""
        n_rows, matrix = cells.n_rows, cells.matrix
        nodes = np.full(n_rows, root, np.int32)
        if not self.tree.n_children[root].any():
            return Routed(nodes)
        is_in_place = matrix is not None and matrix.flags.forc and matrix.flags.aligned
        routes = self._in_place if is_in_place else self._stacked
        steps = 4 * n_rows * min(self.tree.depth, 12)  # a step through records is slow uncompiled
        descend, step = (
            routing.descend.for_work(steps),
            max(
                256,
                _CELLS_PER_BLOCK // (min(len(self._used), 16) if is_in_place else len(self._used)),
            ),
        )

        ahead = self._to_read_ahead(matrix) if matrix is not None and is_in_place else _NO_ROWS

        def block_at(start: int) -> RowBlock:
            if matrix is None or not is_in_place:
                return _stacked_block(cells, self._used, slice(start, start + step))
            steps = (matrix.shape[1], 1) if matrix.flags.c_contiguous else (1, n_rows)
            return _block(matrix.ravel("K")[start * steps[0] :], min(step, n_rows - start), *steps)

        def route_block(start: int) -> tuple[np.ndarray, np.ndarray] | None:
            block, ends = block_at(start), nodes[start : start + step]
            lanes = np.empty(routing.LANES, np.uint32), np.empty(routing.LANES, np.int32)
            if not descend(routes, block, ahead, ends, *lanes):
                return None
            rows = (ends < 0).nonzero()[0]
            return rows + start, self._blend(routes, block, rows, ends)

        with Threads(count_threads(n_jobs) if n_rows >= _MIN_ROWS_FOR_THREADS else 1) as threads:
            blended = [part for part in threads.map(route_block, range(0, n_rows, step)) if part]
        return Routed(nodes, *(np.concatenate(parts) for parts in zip(*blended, strict=True)))

    def _to_read_ahead(self, matrix: np.ndarray) -> np.ndarray:
        """A used column in each cache line; none if a row's path reads few of those lines."""
        if matrix.nbytes < _BYTES_IN_CACHE:
            return _NO_ROWS
        columns, per_line = np.array(self._used), routing.CACHE_LINE // matrix.itemsize
        n_lines = len(columns) / per_line
        if matrix.flags.c_contiguous:
            columns = columns[np.unique(columns // per_line, return_index=True)[1]]
            n_lines = len(columns)
        return columns if 2 < n_lines <= min(self.tree.depth, 12) else _NO_ROWS

    def _blend(
        self, routes: Routes, block: RowBlock, rows: np.ndarray, ends: np.ndarray
    ) -> np.ndarray:
        outcomes, n_nodes = of_classes(self.tree.outcomes), self.tree.n_nodes
        stack = np.empty(n_nodes, np.int64), np.empty(n_nodes)
        blender = Blender(
            outcomes.weight, outcomes.start, outcomes.classes, outcomes.amounts, *stack
        )
        probabilities = np.zeros((len(rows), outcomes.n_classes))
        blend = routing.blend.for_work(len(rows) * min(n_nodes, 200))
        blend(routes, blender, block, rows, ends, probabilities)
        return probabilities


def first_matches(
    rules: Sequence[Sequence[Condition]], cells: Cells, n_jobs: int | None = 1
) -> np.ndarray:
    """Per row, the first rule whose conditions all hold."""
    matches = np.full(cells.n_rows, len(rules) - 1, np.int32)
    used = sorted({condition.column for rule in rules for condition in rule})

    def match_block(start: int) -> None:
        rows = slice(start, start + _ROWS_PER_MATCH)
        columns, ends = dict(zip(used, cells.block(used, rows), strict=True)), matches[rows]
        places, is_open = np.arange(len(ends)), np.ones(len(ends), bool)
        for number, rule in enumerate(rules[:-1]):
            holds = is_open.copy()
            for condition in rule:
                holds &= condition.holds(columns[condition.column])
            ends[places[holds]] = number
            is_open ^= holds
            n_left = len(rules) - number
            if n_left > len(used) and _FEW_ROWS < 2 * np.count_nonzero(is_open) < len(places):
                kept = is_open.nonzero()[0]  # the rules that are left need read only these
                columns = {index: values.take(kept) for index, values in columns.items()}
                places, is_open = places[kept], is_open[kept]

    with Threads(count_threads(n_jobs) if cells.n_rows > _ROWS_PER_MATCH else 1) as threads:
        threads.map(match_block, range(0, cells.n_rows, _ROWS_PER_MATCH))
    return matches


class Predictor:
    """The one source of a fitted model's answers."""

    def __init__(self, fitted: Fitted, n_jobs: int | None = None) -> None:
        self.fitted, self.n_jobs = fitted, n_jobs

    @cached_property
    def router(self) -> Router:
        return Router(self.fitted.tree)

    def route(self, cells: Cells) -> Routed:
        if isinstance(self.fitted.shape, RuleList):
            return Routed(first_matches(self.fitted.shape.rules, cells, self.n_jobs))
        return self.router.route(cells, self.n_jobs)

    def answers(self, routed: Routed) -> np.ndarray:
        """Class codes, or numbers."""
        answers = self.fitted.answers.take(routed.nodes)
        if len(routed.blended):
            answers[routed.blended] = self.fitted.choose(routed.blends)
        return answers

    def labels(self, routed: Routed) -> np.ndarray:
        labels = self._node_labels.take(routed.nodes, mode="wrap")  # the mode that checks least
        if len(routed.blended):
            chosen = self.fitted.choose(routed.blends)
            labels[routed.blended] = self.fitted.schema.class_array[chosen]
        return labels

    @cached_property
    def _node_labels(self) -> np.ndarray:
        return self.fitted.target_kind.decode(self.fitted.answers, self.fitted.schema.class_array)

    def probabilities(self, routed: Routed) -> np.ndarray:
        outcomes = self.fitted.outcomes
        if len(outcomes.rows) < len(routed.nodes):
            probabilities = outcomes.probabilities().take(routed.nodes, axis=0)
        else:
            probabilities = outcomes.probabilities(routed.nodes)
        if len(routed.blended):
            probabilities[routed.blended] = routed.blends
        return probabilities

    def cells_of(self, values: Sequence[float]) -> Cells:
        """One encoded row as a table."""
        numbers, columns = np.array(values, np.float64), self.fitted.schema.columns
        cells: list[np.ndarray] = [_NO_ROWS] * len(columns)
        for index in self.fitted.used_columns:
            cell = numbers[index : index + 1]
            cells[index] = cell.astype(np.int32) if columns[index].has_categories else cell
        return Cells(1, cells)

    def columns_asked(self, values: Sequence[float]) -> set[int]:
        """The columns that could change one encoded row's answer if they were not missing."""
        shape, columns = self.fitted.shape, self.fitted.schema.columns
        if isinstance(shape, RuleList):
            asked = set()
            for rule in shape.rules[: shape.first_match(values)]:
                failed = {c.column for c in rule if not c.accepts(values[c.column])}
                if all(
                    values[i] == MISSING if columns[i].has_categories else isnan(values[i])
                    for i in failed
                ):
                    asked |= failed
            return asked
        reached = [0] if shape.n_nodes > 1 else []
        for node in reached:
            branch, children = (
                self.router.branch_at(node, values[shape.column[node]]),
                shape.children(node),
            )
            taken = children if branch == BLEND else children[branch:][:1] if branch >= 0 else ()
            reached += [child for child in taken if shape.n_children[child]]
        return set(shape.column[reached].tolist())

    def label_of(self, values: Sequence[float]) -> Category:
        """The answer for one encoded row, as a plain Python value."""
        shape = self.fitted.shape
        node = (
            shape.first_match(values)
            if isinstance(shape, RuleList)
            else self.router.node_of(values)
        )
        if node is None:
            return self.labels(self.route(self.cells_of(values))).tolist()[0]
        return self.fitted.labels[node]


def routes_of(tree: Tree, places: np.ndarray | None = None) -> Routes:
    """`places` gives each schema column's place in the blocks, if that is not its own number."""
    links = Link.empty(tree.n_nodes)
    for name in ("threshold", "first_child", "n_children", "missing_to", "absent_to", "unseen_to"):
        links[name] = getattr(tree, name)
    links["column"] = tree.column if places is None else np.append(places, -1)[tree.column]
    leaves = (tree.n_children == 0).nonzero()[0]  # each leads back to itself
    for name, value in (("threshold", np.inf), ("column", 0), ("missing_to", 0)):
        links[name][leaves] = value
    links["first_child"][leaves] = leaves
    links["category_start"], links["category_stop"] = (
        tree.category_start[:-1],
        tree.category_start[1:],
    )
    return Routes(links, tree.categories.astype(np.int32), tree.category_branch.astype(np.int32))
