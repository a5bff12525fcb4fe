"""C4.5's pessimistic pruning: running its kernel, and building the pruned tree from the result.

The method itself is in `kernels/c45_pruning.py`, which also describes the arrays. A kernel cannot
allocate memory or start threads, so this module does both for it. The kernel makes up to three
passes from the root:

1. `SEEK`: on a large table, each thread prunes the subtrees that were assigned to it.
2. `PRUNE`: one thread prunes the rest, which is the top of the tree or else all of it.
3. `RECORD`: the rows go down the pruned tree, and its nodes and class weights are written out.
"""

from itertools import pairwise

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.kernels import c45_pruning
from gaintree.kernels.c45_pruning import NO_OWNER, NO_TEST, Pruning, PruningBuffers
from gaintree.kernels.impurity import normal_deviate
from gaintree.language import _, pgettext
from gaintree.learn.growth.presort import Presorted, own
from gaintree.learn.growth.worker import check_spread, enlarged
from gaintree.learn.pruning.cutting import cut
from gaintree.learn.training import MemoryTraining
from gaintree.learn.validation.held_out import MAX_CLASSES_WITH_ESTIMATES
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.ragged import spans
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.tree import LEAF, Tree
from gaintree.predict import routes_of
from gaintree.progress import Progress, progress

MIN_ROWS_FOR_THREADS = 5000
_ROWS_PER_CALL = 2_000_000
MAX_COUNTS = 1 << 26
"""The limit on nodes × classes for a target with very many classes.

Pruning holds the class weights of all nodes in one dense table.
"""


class Pruner:
    """Prunes one collapsed tree, which must have at least one split, on its training rows."""

    def __init__(
        self, training: MemoryTraining, presorted: Presorted, tree: Tree, is_shown: bool = False
    ) -> None:
        """`presorted` holds the encoded columns that the tree was grown from.

        `is_shown` is for a worked solution. The kernel then finishes its trial of raising a subtree
        even when that has already lost, so that the estimates in `arrays.compared` are exact.
        """
        dataset, n_rows = training.dataset, training.dataset.n_rows
        used = tree.used_columns
        # The kernel numbers the columns that have one-byte codes first, and then the others.
        places = presorted.predictors.columns["coded"].copy()
        lowest, others = presorted.lowest[places >= 0], [c for c in used if places[c] < 0]
        places[others] = len(lowest) + np.arange(len(others))
        confidence = float(np.float32(training.settings.options["confidence"]))  # as J48 holds it
        self._tree, self._threads, self._routes = tree, training.threads, routes_of(tree, places)
        self._n_keys = 2 + max(2, *(len(dataset.schema.columns[c].categories) for c in used))
        self._n_classes, self._is_stopped = len(dataset.schema.classes), False
        n_counts = self._n_classes * max(tree.n_nodes, self._n_keys)
        if self._n_classes > MAX_CLASSES_WITH_ESTIMATES and n_counts > MAX_COUNTS:
            raise GaintreeError(
                _(
                    "C4.5 would need too much memory to prune a tree of {nodes:,} nodes with "
                    "{classes:,} classes. Use compact or cart, or pass prune=False."
                ).format(nodes=tree.n_nodes, classes=self._n_classes)
            )
        self._kernel = c45_pruning.prune.for_work(n_rows * tree.depth * (tree.depth + 4))
        self.arrays = Pruning(
            confidence=confidence,
            z=normal_deviate(confidence),
            protects_root=training.settings.keeps_root,
            finishes_trials=is_shown,
            labels=own(dataset.target, np.int32),
            row_weights=own(dataset.row_weights, float),
            codes=presorted.predictors.codes,
            lowest=lowest,
            values=dataset.cells.stack(others),
            stand_in=np.where(tree.n_children > 0, np.arange(tree.n_nodes), NO_TEST),
            owner=np.full(tree.n_nodes, NO_OWNER),
            settled=np.full(tree.n_nodes, np.nan),
            compared=np.full((tree.n_nodes, 3), np.nan),
        )

    def pruned_tree(self) -> Tree:
        """Run the passes, and return the pruned tree."""
        n_threads = self._threads.count if len(self.arrays.labels) >= MIN_ROWS_FOR_THREADS else 1
        every = [self._new_buffers(thread) for thread in range(n_threads)]
        with progress(pgettext("progress", "Pruning")) as line:
            try:
                if n_threads > 1:
                    self._assign_subtrees(n_threads)
                    every = self._threads.map(lambda d: self._run(d, c45_pruning.SEEK, line), every)
                buffers = self._run(every[0], c45_pruning.PRUNE, line)
                if self.arrays.stand_in[0] == NO_TEST:
                    return cut(self._tree, np.zeros(self._tree.n_nodes, bool))[0]
                return self._read_tree(self._run(buffers, c45_pruning.RECORD, line))
            finally:
                # After an error or Ctrl-C, this stops the threads that are still running.
                self._is_stopped = True

    def _assign_subtrees(self, n_threads: int) -> None:
        """Assign separate subtrees to the threads, so that each has about the same work.

        A subtree is assigned whole if it has at most 1 / (1.5 × n_threads) of the rows. They are
        taken by decreasing work, and each goes to the thread that has least so far.
        """
        tree, rows = self._tree, self._tree.outcomes.rows
        is_top = rows > rows[0] / (1.5 * n_threads)
        is_top[0] = True
        subtrees = (~is_top & is_top[tree.parent] & (tree.n_children > 0)).nonzero()[0]
        depths = np.arange(len(tree.generations)).repeat(
            [g.stop - g.start for g in tree.generations]
        )
        work, loads = sum_over_leaves(tree, rows * depths**2), np.zeros(n_threads)
        for node in subtrees[(-work[subtrees]).argsort()].tolist():
            self.arrays.owner[node] = thread = loads.argmin()
            loads[thread] += work[node]

    def _new_buffers(self, thread: int) -> PruningBuffers:
        """One thread's working arrays, at a first size that `_with_room` can enlarge."""
        n_rows, n_keys, n_kept = len(self.arrays.labels), self._n_keys, self._tree.n_nodes + 2
        return PruningBuffers(
            state=c45_pruning.PruningState.of(frames=0, kept=0, room=0, thread=thread),
            frames=c45_pruning.Frame.zeros(n_keys + 256),
            rows=enlarged(np.arange(n_rows, dtype=np.uint32), 8 * n_rows),
            weights=enlarged(self.arrays.row_weights, 8 * n_rows),
            keys=np.empty(n_rows, np.uint32),
            present=np.empty(n_keys, np.int64),
            sizes=np.zeros(n_keys, np.int64),
            steps=np.zeros(n_keys, np.int64),
            group_weights=np.empty(n_keys),
            shares=np.empty(n_keys),
            next_free=np.empty(n_keys, np.int64),
            leaf_of=np.empty(n_keys, np.int64),
            counts=np.zeros((n_keys, self._n_classes)),
            kept=c45_pruning.KeptNode.empty(n_kept),
            kept_counts=np.empty((n_kept, self._n_classes)),
        )

    def _run(self, buffers: PruningBuffers, purpose: int, line: Progress) -> PruningBuffers:
        """Run one pass from the root, and return the buffers, which may have been enlarged.

        `purpose` is `SEEK`, `PRUNE` or `RECORD`. The kernel returns after about `_ROWS_PER_CALL`
        rows, so that progress is shown on `line` and Ctrl-C is noticed.
        """
        buffers.frames[0], buffers.state["frames"] = 0, 1
        root, n_rows = buffers.frames[0], len(self.arrays.labels)
        root.purpose, root.stop, root.free = purpose, n_rows, n_rows
        n_splits = self._tree.n_nodes - self._tree.n_leaves
        while buffers.state["frames"][0] and not self._is_stopped:
            if not self._kernel(self._routes, self.arrays, buffers, _ROWS_PER_CALL):
                buffers = self._with_room(buffers)
            line.show(np.count_nonzero(self.arrays.compared[:, 0] >= 0) / n_splits)
        return buffers

    def _with_room(self, buffers: PruningBuffers) -> PruningBuffers:
        """The buffers with the same contents, large enough for the step that ran out of room."""
        n_frames, n_kept, room, __ = buffers.state[0].item()
        check_spread(room, 3, 8 * len(self.arrays.labels))
        kept = enlarged(buffers.kept, n_kept + self._n_keys)
        return buffers._replace(
            frames=enlarged(buffers.frames, n_frames + self._n_keys),
            rows=enlarged(buffers.rows, room),
            weights=enlarged(buffers.weights, room),
            kept=kept,
            kept_counts=np.pad(buffers.kept_counts, ((0, len(kept) - len(buffers.kept)), (0, 0))),
        )

    def _read_tree(self, buffers: PruningBuffers) -> Tree:
        """Build a `Tree` from the nodes that the `RECORD` pass wrote.

        Where missing, absent and unseen values go is left unset, for `with_fallbacks` to fill in.
        """
        kept = buffers.kept[: buffers.state["kept"][0]]
        order = _breadth_first_order(kept["depth"], kept["key"])
        kept, grown = kept[order], self._tree
        is_split, n_children = kept["test"] != NO_TEST, kept["n_children"].astype(np.int32)
        threshold = np.where(is_split, grown.threshold[kept["test"]], np.nan)
        n_listed = np.where(np.isnan(threshold), n_children, 0)
        first_child = np.cumsum(n_children) - n_children + 1
        category_start, children = spans(first_child, n_listed)
        unset = np.zeros(len(kept), np.int32)
        return Tree(
            column=np.where(is_split, grown.column[kept["test"]], LEAF),
            n_children=n_children,
            threshold=threshold,
            category_start=category_start,
            categories=kept["key"][children].astype(np.int32),
            category_branch=(children - first_child.repeat(n_listed)).astype(np.int32),
            missing_to=unset,
            absent_to=unset,
            unseen_to=unset,
            saw_missing=np.zeros(len(kept), bool),
            outcomes=ClassOutcomes.of_counts(buffers.kept_counts[order], kept["rows"].copy()),
        )


def _breadth_first_order(depths: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The indices that put recorded nodes in order of depth, then of parent, then of key.

    A node's key is the category or side that leads to it. Its parent must be the last node before
    it that is one level higher.
    """
    by_depth = depths.argsort(kind="stable")
    generations = np.split(by_depth, np.bincount(depths).cumsum()[:-1])
    rank, ordered = np.zeros(len(depths), np.int64), [generations[0]]
    for parents, children in pairwise(generations):
        parent = parents[parents.searchsorted(children) - 1]
        ordered.append(children[np.lexsort((keys[children], rank[parent]))])
        rank[ordered[-1]] = np.arange(len(children))
    return np.concatenate(ordered)
