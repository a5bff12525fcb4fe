"""A `Training` whose rows are in shards, so that the learners run on it as they are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gaintree.learn.context import Training
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.settings import Settings
from gaintree.learn.validation import arrivals
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.tree import Tree
from gaintree.partitioned.growth.levelwise import Grower
from gaintree.partitioned.growth.passes import Selection
from gaintree.partitioned.growth.weights import weigh
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.prepare.column_summaries import MAX_BINS
from gaintree.partitioned.prepare.shards import Coding, Encoded
from gaintree.table.messages import listed
from gaintree.threads import Threads


@dataclass(frozen=True)
class _Rows:
    """In place of a layout. Growing does not use it up."""

    selection: Selection

    def copy(self) -> Self:
        return self


def _arrivals_in(shard: Kept, coding: Coding, selection: Selection, tree: Tree) -> np.ndarray:
    rows, weights = np.flatnonzero(selection.rows(shard, is_held=True)), selection.weights(shard)
    weights = None if weights is None else weights[rows]
    held_out = Dataset(coding.schema, coding.cells(shard, rows), shard["target"][rows], weights)
    return arrivals(tree, held_out)


@dataclass(frozen=True, kw_only=True)
class PartitionedTraining(Training):
    """Its `dataset` has the table's types, its number of rows and its target's spread; no cells."""

    encoded: Encoded
    selection: Selection

    def presort(self) -> Any:
        return _Rows(self.selection)

    def grow(self, presorted: Any = None, **own_rule: float) -> Grown:
        selection = (presorted or self.presort()).selection
        grower = Grower(self.encoded, self.settings, selection, **own_rule)
        grown = grower.grow()
        note = f"Large nodes were split on {bins_phrase(self.encoded.coding)}."
        if grower.used_bins and note not in self.notes:
            self.notes.append(note)
        return grown

    def validate(self, presorted: Any, trial: Callable[..., Any]) -> list[Any]:
        """One trial, with a fifth of the rows held out. Their arrivals are summed over shards."""
        selection, encoded = replace(self.selection, held_fold=0), self.encoded
        none = replace(self.dataset.take(slice(0)), cells=Cells(0, self.dataset.cells.columns))
        tree, _ = trial(self, _Rows(selection), none)
        asked = encoded.coding, selection, tree
        return [(tree, sum(encoded.runner.map("Validating", _arrivals_in, encoded.shards, *asked)))]


def bins_phrase(coding: Coding) -> str:
    pairs = zip(coding.schema.columns, coding.typing.is_binned, strict=True)
    names = [column.name for column, is_binned in pairs if is_binned]
    return f"up to {MAX_BINS:,} quantile bins of {listed(names)}"


def training_on_shards(encoded: Encoded, settings: Settings) -> PartitionedTraining:
    selection, cost_factors = weigh(encoded, settings)
    root = Grower(encoded, settings, selection, max_depth=0).grow().tree.outcomes
    if isinstance(root, ClassOutcomes):
        target, weights = root.classes, root.amounts
    else:
        target = root.mean + np.sqrt(root.errors / root.weight) * [-1, 1]
        weights = root.weight.repeat(2) / 2
    types = (np.float32 if narrow else np.float64 for narrow in encoded.coding.typing.is_narrow)
    cells = Cells(int(root.rows[0]), [np.empty(0, dtype) for dtype in types])
    return PartitionedTraining(
        Dataset(encoded.coding.schema, cells, target, weights),
        settings,
        Threads(1),
        cost_factors,
        encoded=encoded,
        selection=replace(selection, seed=settings.options["random_state"]),
    )
