"""Growing the top of a tree level by level, from histograms that are summed over all shards.

For each level, `Grower`:

1. makes a pass over the shards that moves each row to its new node and sums the targets there;
2. sets aside the nodes that are small enough to finish in memory (see `subtrees.py`);
3. makes one or more passes to fill the other nodes' histograms, as many at once as memory allows;
4. finds each node's best split from its histogram, with the same search as in memory.

Histograms hold 64-bit integers, which count multiples of a small unit. Their sums are therefore
exact, and do not depend on the order of the shards. While the tree grows, its thresholds are bin
numbers ("codes"). They become values of the columns at the end.
"""

import math
import secrets
from collections.abc import Iterator

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.kernels import records
from gaintree.kernels.criteria import centre_for
from gaintree.kernels.nodes import may_split
from gaintree.kernels.shard_histograms import (
    ERRORS,
    MEAN,
    ROWS,
    WEIGHT,
    NodeSearch,
    split_from_counts,
)
from gaintree.language import _
from gaintree.learn.growth.assembly import Grown, groups_of, midpoints, tree_of
from gaintree.learn.growth.params import Overrides, criterion_for, directions_of, growth_params
from gaintree.learn.growth.presort import column_kinds
from gaintree.learn.growth.worker import new_scratch
from gaintree.learn.settings import Settings
from gaintree.model.ragged import starts_of
from gaintree.partitioned.growth import passes
from gaintree.partitioned.growth.subtrees import is_small, rows_that_fit, with_subtrees
from gaintree.partitioned.limits import working_memory
from gaintree.partitioned.prepare.shards import Encoded
from gaintree.predict import routes_of
from gaintree.threads import Threads, count_threads

_HISTOGRAMS_SHARE = 0.2
"""The share of working memory for each of three sets of histograms.

The sets are those of the current pass, those of the level above, and those kept for the next level.
"""
_LEAST_FOR_HISTOGRAMS = 1 << 24
_ALWAYS_ALLOWED_BYTES = 1 << 28  # for one node's histogram, however low the memory limit is
_COUNT_BITS = 61
"""How many bits of a 64-bit integer a histogram's sum may fill."""


def _unit_for(bound: float) -> float:
    """The smallest power of two, u, for which `bound` / u fits in `_COUNT_BITS` bits."""
    return math.ldexp(1.0, max(math.frexp(bound)[1] - _COUNT_BITS, -1000))


class Grower:
    """Grows one tree.

    `nodes` holds the `records.Node`s so far, breadth first, and they index into `class_weights` and
    `categories`. `level` is the range of the nodes at the current `depth`. One node's histogram has
    the shape (n_bins, width): the bins of all the columns end to end, by the statistics of a bin,
    which are each class's weight, or a weight and a weighted sum of the target.
    """

    def __init__(
        self,
        encoded: Encoded,
        settings: Settings,
        selection: passes.Selection,
        overrides: Overrides,
    ) -> None:
        self.encoded, self.settings, self.overrides = encoded, settings, overrides
        self.schema = schema = encoded.coding.schema
        self.is_number = not schema.target_kind.has_classes
        self.criterion = criterion_for(settings)
        self.params = growth_params(schema, settings, overrides)
        self.directions = directions_of(schema, settings.options)
        self.width = max(len(schema.classes), 2)
        self.columns = records.ColumnInfo.zeros(len(schema.columns))
        self.columns["is_categorical"] = [k for k, __ in column_kinds(schema.columns, settings, 1)]
        self.columns["n_bins"] = encoded.coding.typing.n_categories
        *starts, self.n_bins = starts_of(self.columns["n_bins"] + 1).tolist()
        self.columns["histogram_start"] = starts
        self.node_bytes = max(self.n_bins, 1) * self.width * 8
        budget = max(int(working_memory(encoded.limit) * _HISTOGRAMS_SHARE), _LEAST_FOR_HISTOGRAMS)
        self.nodes_per_pass = max(budget // self.node_bytes, 1)

        self.nodes = self._leaves(1)
        self.class_weights = np.empty(0, records.ClassWeight.dtype)
        self.categories = np.empty(0, records.CategoryBranch.dtype)
        self.level, self.depth = range(1), 0
        self.parent_histograms: dict[int, np.ndarray] = {}
        """By node, histograms of the level above: parent - one child = the other child."""
        self.so_far = passes.TreeSoFar(
            secrets.randbits(62) + 1,  # only tells the shards that this is a new tree
            routes_of(self._tree_on_codes().tree),
            selection,
            encoded.coding.steps,
            schema.target_kind,
        )
        self.used_bins = False

    def grow(self) -> Grown:
        small: dict[int, int] = {}
        with Threads(count_threads(self.settings.options["n_jobs"])) as threads:
            while self.level:
                self._sum_level()
                wanted, depth_left = [], int(self.params["max_depth"][0]) - self.depth
                for node in self.level if len(self.columns) else ():
                    if not may_split(self.params[0], self.nodes[node], self.depth):
                        continue
                    if self._is_small(int(self.nodes["rows"][node]), depth_left):
                        small[node] = self.depth
                    else:
                        wanted.append(node)
                self._split(wanted, threads)
        top = self._tree_on_values()
        return with_subtrees(self.encoded, self.settings, self.so_far, top, small, self.overrides)

    def _is_small(self, n_rows: int, depth_left: int) -> bool:
        """Whether to finish a node in memory, given how many levels may still grow below it.

        With many classes, a node's rows can take less memory than its histogram. If it must have a
        histogram and that is too large, this raises an error.
        """
        encoded = self.encoded
        allowed = max(encoded.limit // 8, _ALWAYS_ALLOWED_BYTES)
        if is_small(encoded, n_rows, depth_left):
            return True
        row_bytes = n_rows * working_memory(encoded.limit) / rows_that_fit(encoded)
        if self.width > records.MANY_CLASSES and row_bytes <= min(self.node_bytes, allowed):
            return True
        if self.node_bytes > allowed:
            raise GaintreeError(
                _(
                    "With {n_bins:,} bins and categories and {n_classes:,} classes, the counts "
                    "for one node need a memory_limit of {size:.1f}GB. Raise memory_limit, or "
                    "ignore some columns."
                ).format(
                    n_bins=self.n_bins,
                    n_classes=self.width,
                    size=8 * self.node_bytes / 1e9 + 0.1,
                )
            )
        return False

    @staticmethod
    def _leaves(count: int) -> np.ndarray:
        nodes = records.Node.zeros(count)
        nodes["column"], nodes["missing_to"] = -1, records.NO_BRANCH
        nodes["class_stop"] = 1  # a placeholder until its rows are summed
        return nodes

    def _tree_on_codes(self) -> Grown:
        """The tree so far, with thresholds that compare bin numbers."""
        class_weights = self.class_weights
        if not len(class_weights):
            class_weights = np.zeros(1, records.ClassWeight.dtype)
        records_so_far = self.nodes, class_weights, self.categories
        return tree_of(self.schema, self.settings, *records_so_far, lambda _, codes: codes)

    def _tree_on_values(self) -> Grown:
        """The tree with thresholds that compare the columns' values.

        Each lies midway between the greatest value of the last bin on the left and the least value
        of the first bin on the right.
        """
        grown = self._tree_on_codes()
        tree, low, high = grown.tree, grown.low, grown.high
        cuts = np.flatnonzero(~np.isnan(low))
        for column, members in groups_of(tree.column[cuts]):
            spans, nodes = self.encoded.coding.spans[column], cuts[members]
            assert spans is not None
            low[nodes] = spans[low[nodes].astype(int) + 1, 1]
            high[nodes] = spans[high[nodes].astype(int) + 1, 0]
        tree.threshold[cuts] = midpoints(low[cuts], high[cuts])
        return grown

    def _sum_level(self) -> None:
        """Move the rows down to the new level, and record the statistics of each new node."""
        nodes = self.nodes[self.level.start :]
        sums = np.zeros((len(nodes), 4 if self.is_number else len(self.schema.classes) + 1))
        arguments = self.criterion, self.so_far, self.level.start, sums.shape[1]
        label = _("Depth {depth}").format(depth=self.depth)
        for more in self.encoded.runner.map(
            label, passes.sum_nodes, self.encoded.shards, *arguments
        ):
            if self.is_number:
                passes.add_means(self.criterion, sums, more)
            else:
                sums += more
        nodes["rows"] = sums[:, ROWS]
        if self.is_number:
            nodes["weight"], nodes["target_mean"], nodes["errors"] = sums.T[[WEIGHT, MEAN, ERRORS]]
            return
        amounts = sums[:, 1:]
        nodes["weight"] = amounts.sum(axis=1)
        nodes["errors"] = np.sort(amounts, axis=1)[:, :-1].sum(axis=1)
        starts = starts_of(np.count_nonzero(amounts, axis=1)) + len(self.class_weights)
        nodes["class_start"], nodes["class_stop"] = starts[:-1], starts[1:]
        class_weights = np.empty(np.count_nonzero(amounts), records.ClassWeight.dtype)
        class_weights["label"], class_weights["amount"] = amounts.nonzero()[1], amounts[amounts > 0]
        self.class_weights = np.concatenate(
            [self.class_weights, class_weights], dtype=records.ClassWeight.dtype
        )

    def _units(self, node: int) -> tuple[float, float]:
        """What a count of 1 stands for in a node's histogram: a weight, and a weighted target.

        With classes, every node uses the root's unit, so that histograms can be subtracted.
        """
        record = self.nodes[node]
        if self.is_number:
            # A bound on the sum of |weight * (target - centre)| over any of the node's rows.
            weight, mean = record["weight"], record["target_mean"]
            offset = abs(mean - centre_for(self.criterion, mean)) + np.spacing(abs(mean))
            bound = math.sqrt(weight) * math.sqrt(record["errors"]) + weight * offset
            return _unit_for(weight), _unit_for(bound)
        unit = _unit_for(self.nodes[0]["weight"]) if self.so_far.selection.has_weights else 1.0
        return unit, unit

    def _histograms(self, wanted: list[int]) -> Iterator[dict[int, np.ndarray]]:
        """Yield the histograms of the `wanted` nodes, as one dict by node for each pass.

        Where the parent's histogram was kept, only the smaller of two siblings is counted, and the
        larger is found by subtraction.
        """
        rows, to_count, parents = self.nodes["rows"], set(wanted), {}
        for parent in list(self.parent_histograms):
            first = int(self.nodes["first_child"][parent])
            smaller, larger = sorted((first, first + 1), key=rows.__getitem__)
            if larger in to_count:
                to_count = to_count - {larger} | {smaller}
                parents[smaller] = parent, larger
            else:
                del self.parent_histograms[parent]
        above, self.parent_histograms = self.parent_histograms, {}
        counted, runner = sorted(to_count), self.encoded.runner
        for start in range(0, len(counted), self.nodes_per_pass):
            batch = np.array(counted[start : start + self.nodes_per_pass])
            units = np.array([self._units(node) for node in batch])
            starts = self.columns["histogram_start"].copy()
            centres = centre_for(self.criterion, self.nodes["target_mean"][batch])
            shape = len(batch), self.n_bins, self.width
            arguments = (
                shape,
                len(self.columns),
                self.so_far,
                passes.Batch(batch, centres, units, starts),
            )
            sums = runner.add_up(passes.count, self.encoded.shards, *arguments)
            histograms = dict(zip(batch.tolist(), sums, strict=True))
            for node in parents.keys() & histograms.keys():
                parent, sibling = parents[node]
                histograms[sibling] = above.pop(parent)
                histograms[sibling] -= histograms[node]
            yield {node: histograms[node] for node in sorted(histograms.keys() & set(wanted))}
            del sums, histograms

    def _search(self, node: int, counts: np.ndarray) -> np.ndarray:
        """Find a node's best split from its histogram `counts`, and record it in `nodes`.

        Returns the `records.CategoryBranch`es of the split, which has none if it tests a number.
        """
        record, slots, units = self.nodes[node], np.arange(2), np.array(self._units(node))
        if not self.is_number:
            present = self.class_weights[record["class_start"] : record["class_stop"]]
            slots = present["label"].astype(int)
            units = np.full(len(slots), units[0])
        most_bins = int(self.columns["n_bins"].max()) + 3  # room for missing values and branches
        for index in self.so_far.selection.ignored:  # as if its values were all missing
            start, n_bins = self.columns[["histogram_start", "n_bins"]][index].item()
            counts[start] = counts[start : start + n_bins + 1].sum(axis=0)
            counts[start + 1 : start + n_bins + 1] = 0
        current = records.CurrentNode.zeros()
        is_monotone = slots == (1 if self.is_number else self.settings.monotone_class)
        current["depth"] = self.depth
        current["monotone_slot"] = is_monotone.argmax() if is_monotone.any() else -1
        search = NodeSearch(
            self.columns,
            counts,
            slots,
            units,
            current,
            np.empty(len(slots)),
            np.empty((self.n_bins, len(slots))),
            records.SplitInfo.zeros(len(self.columns)),
            np.empty(most_bins, records.CategoryBranch.dtype),
        )
        search.splits["direction"], prior_bits = self.directions, self.overrides.prior_bits
        search.splits["prior_bits"] = 0 if prior_bits is None else prior_bits
        scratch, own = new_scratch(0, len(slots), most_bins), self.nodes[node : node + 1]
        kernel = split_from_counts.for_work(8 * counts.size * len(self.level))
        kernel(self.criterion, self.params, own, search, scratch)
        return search.categories[: record["category_stop"]].copy()

    def _split(self, wanted: list[int], threads: Threads) -> None:
        """Split the `wanted` nodes where possible, and make their children the next level."""
        listed: dict[int, np.ndarray] = {}
        may_subtract = not self.is_number and self.depth + 1 < self.params["max_depth"][0]
        for histograms in self._histograms(wanted):
            found = threads.map(lambda pair: self._search(*pair), histograms.items())
            listed |= zip(histograms, found, strict=True)
            for node in histograms if may_subtract else ():
                if (
                    self.nodes["n_children"][node] == 2
                    and len(self.parent_histograms) < self.nodes_per_pass
                ):
                    self.parent_histograms[node] = histograms[node].copy()
            histograms.clear()
        self.used_bins |= bool(wanted) and any(self.encoded.coding.typing.is_binned)
        n_listed = len(self.categories)
        for node, categories in listed.items():
            self.nodes["category_start"][node] = n_listed
            self.nodes["category_stop"][node] = n_listed = n_listed + len(categories)
        self.categories = np.concatenate(
            [self.categories, *listed.values()], dtype=records.CategoryBranch.dtype
        )
        nodes = self.nodes[self.level.start :]
        starts = starts_of(nodes["n_children"]) + len(self.nodes)
        nodes["first_child"] = starts[:-1]
        self.level, self.depth = range(len(self.nodes), int(starts[-1])), self.depth + 1
        self.nodes = np.concatenate(
            [self.nodes, self._leaves(len(self.level))], dtype=records.Node.dtype
        )
        self.so_far = self.so_far._replace(routes=routes_of(self._tree_on_codes().tree))
