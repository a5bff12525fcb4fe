"""Growing the top of a tree level by level, from counts that are merged over all shards."""

import math
import secrets
from collections.abc import Iterator

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.kernels import records
from gaintree.kernels.nodes import may_split
from gaintree.kernels.routing import routes_of
from gaintree.kernels.shard_histograms import ERRORS, MEAN, ROWS, WEIGHT, Search, split_node
from gaintree.learn.growth.assembly import Grown, groups_of, midpoints, tree_of
from gaintree.learn.growth.grower import criterion_for, growth_params
from gaintree.learn.growth.presort import column_kinds
from gaintree.learn.growth.worker import new_scratch
from gaintree.learn.settings import Settings
from gaintree.model.ragged import starts_of
from gaintree.partitioned.growth import passes
from gaintree.partitioned.growth.subtrees import finished, is_small
from gaintree.partitioned.limits import working_memory
from gaintree.partitioned.prepare.shards import Encoded
from gaintree.threads import Threads, count_threads

_TABLES_SHARE = 0.2
"""For each of: a pass's tables, those of the level above, and those kept for the next."""
_LEAST_FOR_TABLES = 1 << 24
_LARGEST_TABLE = 1 << 28  # bytes that one node may have, however low the limit
_COUNT_BITS = 61


def _unit_for(bound: float) -> float:
    """The least power of two in which sums up to `bound` can be counted."""
    return math.ldexp(1.0, max(math.frexp(bound)[1] - _COUNT_BITS, -1000))


class Grower:
    """One tree. Nodes are numbered breadth first, and `level` holds those of the deepest."""

    def __init__(
        self, encoded: Encoded, settings: Settings, selection: passes.Selection, **own_rule: float
    ) -> None:
        self.encoded, self.settings, self.own_rule = encoded, settings, own_rule
        self.schema = schema = encoded.coding.schema
        self.criterion, self.rule = (
            criterion_for(settings),
            growth_params(schema, settings, **own_rule),
        )
        self.width = max(len(schema.classes), 2)
        self.columns = np.zeros(len(schema.columns), records.COLUMN)
        self.columns["is_categorical"] = [k for k, _ in column_kinds(schema.columns, settings, 1)]
        self.columns["n_categories"] = encoded.coding.typing.n_categories
        *starts, self.table_rows = starts_of(self.columns["n_categories"] + 1).tolist()
        self.columns["table_start"] = starts
        table_bytes = max(self.table_rows, 1) * self.width * 8
        if table_bytes > max(encoded.limit // 8, _LARGEST_TABLE):
            raise GaintreeError(
                f"With {self.table_rows:,} bins and levels and {self.width:,} classes, one node's "
                f"counts need a memory_limit of {8 * table_bytes / 1e9 + 0.1:.1f}GB. Raise it, or "
                "ignore some columns."
            )
        budget = max(int(working_memory(encoded.limit) * _TABLES_SHARE), _LEAST_FOR_TABLES)
        self.most_tables = max(budget // table_bytes, 1)

        self.nodes = self._leaves(1)
        self.tallies, self.levels = np.empty(0, records.TALLY), np.empty(0, records.CATEGORY)
        self.level, self.depth = range(1), 0
        self.kept: dict[int, np.ndarray] = {}
        """Tables of the level above, from which one child's table gives its sibling's."""
        self.descent = passes.Descent(
            secrets.randbits(62) + 1,
            routes_of(self._over_codes().tree),
            selection,
            encoded.coding.steps,
        )
        self.used_bins = False

    def grow(self) -> Grown:
        small: dict[int, int] = {}
        with Threads(count_threads(self.settings.options["n_jobs"])) as threads:
            while self.level:
                self._tally()
                wanted, levels_left = [], int(self.rule["max_depth"][0]) - self.depth
                for node in self.level if len(self.columns) else ():
                    if not may_split(self.rule[0], self.nodes[node], self.depth):
                        continue
                    if is_small(self.encoded, int(self.nodes["rows"][node]), levels_left):
                        small[node] = self.depth
                    else:
                        wanted.append(node)
                self._split(wanted, threads)
        top = self._over_values()
        return finished(self.encoded, self.settings, self.descent, top, small, self.own_rule)

    @staticmethod
    def _leaves(count: int) -> np.ndarray:
        nodes = np.zeros(count, records.NODE)
        nodes["column"], nodes["missing_to"] = -1, records.NO_BRANCH
        nodes["tally_stop"] = 1  # a stand-in until it is tallied
        return nodes

    def _over_codes(self) -> Grown:
        tallies = self.tallies if len(self.tallies) else np.zeros(1, records.TALLY)
        records_so_far = self.nodes, tallies, self.levels
        return tree_of(self.schema, self.settings, *records_so_far, lambda _, codes: codes)

    def _over_values(self) -> Grown:
        """Each cut lies between the greatest value of one bin and the least of a later one."""
        grown = self._over_codes()
        tree, low, high = grown.tree, grown.low, grown.high
        cuts = np.flatnonzero(low == low)
        for column, members in groups_of(tree.column[cuts]):
            spans, nodes = self.encoded.coding.spans[column], cuts[members]
            assert spans is not None
            low[nodes] = spans[low[nodes].astype(int) + 1, 1]
            high[nodes] = spans[high[nodes].astype(int) + 1, 0]
        tree.threshold[cuts] = midpoints(low[cuts], high[cuts])
        return grown

    def _tally(self) -> None:
        """One light pass: move the rows down to the new level, and sum their targets there."""
        is_regression, nodes = self.schema.is_regression, self.nodes[self.level.start :]
        sums = np.zeros((len(nodes), 4 if is_regression else len(self.schema.classes) + 1))
        asked = self.descent, self.level.start, sums.shape[1]
        label = f"Level {self.depth}"
        for more in self.encoded.runner.map(label, passes.tally, self.encoded.shards, *asked):
            if is_regression:
                passes.add_means(sums, more)
            else:
                sums += more
        nodes["rows"] = sums[:, ROWS]
        if is_regression:
            nodes["weight"], nodes["centre"], nodes["errors"] = sums.T[[WEIGHT, MEAN, ERRORS]]
            return
        amounts = sums[:, 1:]
        nodes["weight"] = amounts.sum(axis=1)
        nodes["errors"] = np.sort(amounts, axis=1)[:, :-1].sum(axis=1)
        starts = starts_of(np.count_nonzero(amounts, axis=1)) + len(self.tallies)
        nodes["tally_start"], nodes["tally_stop"] = starts[:-1], starts[1:]
        tallies = np.empty(np.count_nonzero(amounts), records.TALLY)
        tallies["label"], tallies["amount"] = amounts.nonzero()[1], amounts[amounts > 0]
        self.tallies = np.concatenate([self.tallies, tallies], dtype=records.TALLY)

    def _units(self, node: int) -> tuple[float, float]:
        """What a count of 1 is worth. Classes share the root's, so that their tables subtract."""
        record = self.nodes[node]
        if self.schema.is_regression:
            spread = math.sqrt(record["weight"]) * math.sqrt(record["errors"])
            spread += record["weight"] * np.spacing(abs(record["centre"]))
            return _unit_for(record["weight"]), _unit_for(spread)
        unit = _unit_for(self.nodes[0]["weight"]) if self.descent.selection.has_weights else 1.0
        return unit, unit

    def _tables(self, wanted: list[int]) -> Iterator[dict[int, np.ndarray]]:
        """The nodes' tables, a pass at a time. Of two siblings, only the smaller is counted."""
        rows, to_count, parents = self.nodes["rows"], set(wanted), {}
        for parent in list(self.kept):
            first = int(self.nodes["first_child"][parent])
            smaller, larger = sorted((first, first + 1), key=rows.__getitem__)
            if larger in to_count:
                to_count = to_count - {larger} | {smaller}
                parents[smaller] = parent, larger
            else:
                del self.kept[parent]
        above, self.kept = self.kept, {}
        counted, runner = sorted(to_count), self.encoded.runner
        for start in range(0, len(counted), self.most_tables):
            batch = np.array(counted[start : start + self.most_tables])
            units = np.array([self._units(node) for node in batch])
            starts = self.columns["table_start"].copy()
            order = passes.Order(batch, self.nodes["centre"][batch], units, starts)
            shape = len(batch), self.table_rows, self.width
            asked = shape, len(self.columns), self.descent, order
            sums = runner.add_up(passes.count, self.encoded.shards, *asked)
            tables = dict(zip(batch.tolist(), sums, strict=True))
            for node in parents.keys() & tables.keys():
                parent, sibling = parents[node]
                tables[sibling] = above.pop(parent)
                tables[sibling] -= tables[node]
            yield {node: tables[node] for node in sorted(tables.keys() & set(wanted))}
            del sums, tables

    def _search(self, node: int, counts: np.ndarray) -> np.ndarray:
        """Record the node's split, and return the levels that it lists."""
        record, slots, units = self.nodes[node], np.arange(2), np.array(self._units(node))
        if not self.schema.is_regression:
            slots = self.tallies["label"][record["tally_start"] : record["tally_stop"]].astype(int)
            units = np.full(len(slots), units[0])
        most_categories = int(self.columns["n_categories"].max()) + 3
        search = Search(
            self.columns,
            slots,
            units,
            np.zeros(1, records.FOCUS),
            np.empty(len(slots)),
            np.empty((self.table_rows, len(slots))),
            np.zeros(len(self.columns), records.CANDIDATE),
            np.empty(most_categories, records.CATEGORY),
        )
        scratch, own = new_scratch(0, len(slots), most_categories), self.nodes[node : node + 1]
        kernel = split_node.for_work(8 * counts.size * len(self.level))
        kernel(self.criterion, self.rule, counts, own, node == 0, search, scratch)
        is_listed = record["column"] >= 0 and self.columns["is_categorical"][record["column"]]
        return search.categories[: record["last"] if is_listed else 0].copy()

    def _split(self, wanted: list[int], threads: Threads) -> None:
        listed: dict[int, np.ndarray] = {}
        may_subtract = not self.schema.is_regression and self.depth + 1 < self.rule["max_depth"][0]
        for tables in self._tables(wanted):
            found = threads.map(lambda pair: self._search(*pair), tables.items())
            listed |= zip(tables, found, strict=True)
            for node in tables if may_subtract else ():
                if self.nodes["n_children"][node] == 2 and len(self.kept) < self.most_tables:
                    self.kept[node] = tables[node].copy()
            tables.clear()
        self.used_bins |= bool(wanted) and any(self.encoded.coding.typing.is_binned)
        n_categories = len(self.levels)
        for node, levels in listed.items():
            if len(levels):
                self.nodes["first"][node], self.nodes["last"][node] = (
                    n_categories,
                    n_categories + len(levels),
                )
                n_categories += len(levels)
        self.levels = np.concatenate([self.levels, *listed.values()], dtype=records.CATEGORY)
        nodes = self.nodes[self.level.start :]
        starts = starts_of(nodes["n_children"]) + len(self.nodes)
        nodes["first_child"] = starts[:-1]
        self.level, self.depth = range(len(self.nodes), int(starts[-1])), self.depth + 1
        self.nodes = np.concatenate([self.nodes, self._leaves(len(self.level))], dtype=records.NODE)
        self.descent = self.descent._replace(routes=routes_of(self._over_codes().tree))
