"""C4.5 as Weka's J48 computes it: grow, collapse, then prune with subtree raising."""

import itertools
from dataclasses import replace

import numpy as np

from gaintree.kernels import raising
from gaintree.kernels.impurity import normal_deviate
from gaintree.kernels.raising import NO_TEST, Pruning
from gaintree.kernels.routing import routes_of
from gaintree.learn.assembly import with_fallbacks
from gaintree.learn.grower import measure_for
from gaintree.learn.layout import own
from gaintree.learn.pruning import best_first, cut, sum_over_leaves
from gaintree.learn.thresholds import at_training_values
from gaintree.learn.training import Training
from gaintree.learn.workshop import check_spread, enlarged
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.ragged import spans
from gaintree.model.tree import LEAF, Tree
from gaintree.predict import places_of, stacked_block
from gaintree.progress import progress

COLLAPSE_SLACK = 1e-3
_ROWS_PER_CALL = 2_000_000


def learn(training: Training) -> Tree:
    settings = training.settings
    tree = grown_tree(training)
    tree, _ = cut(tree, survives_collapse(tree, training.keeps_root))
    if settings.prune and tree.n_nodes > 1:
        tree = Pruner(training, tree).pruned_tree()
    if settings.max_leaves is not None and tree.n_leaves > settings.max_leaves:
        tree, _ = cut(tree, best_first(tree, measure_for(settings), settings.max_leaves))
    return with_fallbacks(tree, settings)


def grown_tree(training: Training) -> Tree:
    """Before any pruning. It blends, whatever the finished tree will do with gaps."""
    blending = replace(training, settings=replace(training.settings, missing="blend"))
    return at_training_values(blending.grow(), training.dataset)


def survives_collapse(tree: Tree, keeps_root: bool) -> np.ndarray:
    """Mark the splits whose leaves make fewer training errors than the node alone."""
    errors = tree.outcomes.errors
    is_split = sum_over_leaves(tree, errors) < errors - COLLAPSE_SLACK
    is_split[0] |= keeps_root
    return is_split


class Pruner:
    """Holds the pruning kernel's arrays, and reads the pruned tree out of them."""

    def __init__(self, training: Training, tree: Tree) -> None:
        dataset, n_rows = training.dataset, training.dataset.n_rows
        used = np.unique(tree.column[tree.n_children > 0]).tolist()
        n_keys = max(2, *(len(dataset.schema.columns[column].levels) for column in used))
        n_classes = len(dataset.schema.classes)
        confidence = float(np.float32(training.settings.confidence))  # as J48 holds it
        weights = np.ones(n_rows) if dataset.weights is None else own(dataset.weights, np.float64)
        self._tree, self._n_rows = tree, n_rows
        self._routes = routes_of(tree, places_of(used))
        self._block = stacked_block(dataset.cells, used, slice(None))
        self._kernel = raising.prune.for_work(n_rows * tree.depth * (tree.depth + 4))
        self.arrays = Pruning(
            confidence=confidence,
            z=normal_deviate(confidence),
            protects_root=training.keeps_root,
            labels=own(dataset.target, np.int32),
            row_weights=weights,
            stand_in=np.where(tree.n_children > 0, np.arange(tree.n_nodes), NO_TEST),
            compared=np.full((tree.n_nodes, 3), np.nan),
            state=np.zeros(1, raising.STATE),
            frames=np.zeros(n_keys + 256, raising.FRAME),
            rows=enlarged(np.arange(n_rows, dtype=np.uint32), 8 * n_rows),
            weights=enlarged(weights, 8 * n_rows),
            keys=np.empty(n_rows, np.int32),
            present=np.empty(n_keys, np.int64),
            sizes=np.zeros(n_keys, np.int64),
            shares=np.empty(n_keys),
            counts=np.empty(n_classes),
            kept=np.zeros(tree.n_nodes + 1, raising.KEPT),
            kept_counts=np.zeros((tree.n_nodes + 1, n_classes)),
        )

    def pruned_tree(self) -> Tree:
        with progress("Pruning") as line:
            for purpose in (raising.PRUNE, raising.RECORD):
                self._start(purpose)
                while self.arrays.state["frames"][0]:
                    if not self._kernel(self._routes, self._block, self.arrays, _ROWS_PER_CALL):
                        self._make_room()
                    line.show(np.mean(~np.isnan(self.arrays.compared[self._tree.column >= 0, 0])))
        return self._read_tree()

    def _start(self, purpose: int) -> None:
        self.arrays.frames[0] = 0
        root = self.arrays.frames[0]
        root.purpose, root.stop, root.free = purpose, self._n_rows, self._n_rows
        self.arrays.state["frames"] = 1

    def _make_room(self) -> None:
        arrays = self.arrays
        n_frames, n_kept, room = arrays.state[0].item()
        check_spread(room, 3, 8 * self._n_rows)
        kept = enlarged(arrays.kept, n_kept + 1)
        more_counts = (0, len(kept) - len(arrays.kept)), (0, 0)
        self.arrays = arrays._replace(
            frames=enlarged(arrays.frames, n_frames + len(arrays.present) + 1),
            rows=enlarged(arrays.rows, room),
            weights=enlarged(arrays.weights, room),
            kept=kept,
            kept_counts=np.pad(arrays.kept_counts, more_counts),
        )

    def _read_tree(self) -> Tree:
        kept = self.arrays.kept[: self.arrays.state["kept"][0]]
        order = _breadth_first_order(kept["depth"], kept["key"])
        kept, grown = kept[order], self._tree
        is_split, n_children = kept["test"] != NO_TEST, kept["n_children"].astype(np.int32)
        threshold = np.where(is_split, grown.threshold[kept["test"]], np.nan)
        n_listed = np.where(np.isnan(threshold), n_children, 0)
        first_child = np.cumsum(n_children) - n_children + 1
        level_start, children = spans(first_child, n_listed)
        undecided = np.zeros(len(kept), np.int32)
        return Tree(
            column=np.where(is_split, grown.column[kept["test"]], LEAF),
            n_children=n_children,
            threshold=threshold,
            level_start=level_start,
            levels=kept["key"][children].astype(np.int32),
            level_branch=(children - first_child.repeat(n_listed)).astype(np.int32),
            missing_to=undecided,
            absent_to=undecided,
            unseen_to=undecided,
            saw_missing=np.zeros(len(kept), bool),
            outcomes=ClassOutcomes.of_counts(self.arrays.kept_counts[order], kept["rows"].copy()),
        )


def _breadth_first_order(depths: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For nodes listed each before its children: by generation, then by parent, then by key."""
    by_depth = depths.argsort(kind="stable")
    generations = np.split(by_depth, np.bincount(depths).cumsum()[:-1])
    rank, ordered = np.zeros(len(depths), np.int64), [generations[0]]
    for parents, children in itertools.pairwise(generations):
        parent = parents[parents.searchsorted(children) - 1]
        ordered.append(children[np.lexsort((keys[children], rank[parent]))])
        rank[ordered[-1]] = np.arange(len(children))
    return np.concatenate(ordered)
