"""A `Training` whose rows are in shards, so that the learners run on it as they are."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gaintree.learn.context import Training, check_target_size
from gaintree.learn.growth import thresholds
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.settings import Settings
from gaintree.learn.validation import Trial, arrivals
from gaintree.learn.weights import Totals, Weighing, is_unweighted, weighing_for
from gaintree.model.dataset import Dataset
from gaintree.model.outcomes import Outcomes
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree
from gaintree.partitioned.growth.levelwise import Grower
from gaintree.partitioned.growth.passes import Selection
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.prepare.column_summaries import MAX_BINS
from gaintree.partitioned.prepare.shards import Coding, Encoded
from gaintree.table.messages import listed


def _arrivals_in(shard: Kept, coding: Coding, selection: Selection, tree: Tree) -> np.ndarray:
    rows, weights = np.flatnonzero(selection.rows(shard, is_held=True)), selection.weights(shard)
    weights = None if weights is None else weights[rows]
    held_out = Dataset(coding.schema, coding.cells(shard, rows), shard["target"][rows], weights)
    return arrivals(tree, held_out)


@dataclass
class PartitionedTraining:
    encoded: Encoded
    settings: Settings
    selection: Selection
    cost_factors: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def schema(self) -> Schema:
        return self.encoded.coding.schema

    @cached_property
    def root(self) -> Outcomes:
        return self.grow(max_depth=0).tree.outcomes

    def grow(self, *, again: bool = False, **changes: float) -> Grown:
        grower = Grower(self.encoded, self.settings, self.selection, **changes)
        grown = grower.grow()
        note = f"Large nodes were split on {bins_phrase(self.encoded.coding)}."
        if grower.used_bins and note not in self.notes:
            self.notes.append(note)
        return grown

    def placed(self, grown: Grown) -> Tree:
        is_narrow = self.encoded.coding.typing.is_narrow
        return thresholds.placed(grown, self.settings.learner, self.schema, is_narrow)

    def validate(self, grow: Callable[[Training], Tree]) -> list[Trial]:
        """One trial, with a fifth of the rows held out. Their arrivals are summed over shards."""
        selection, encoded = replace(self.selection, held_fold=0), self.encoded
        tree = grow(replace(self, selection=selection))
        asked = encoded.coding, selection, tree
        per_shard = encoded.runner.map("Validating", _arrivals_in, encoded.shards, *asked)
        return [(tree, np.asarray(sum(per_shard)))]


def bins_phrase(coding: Coding) -> str:
    pairs = zip(coding.schema.columns, coding.typing.is_binned, strict=True)
    names = [column.name for column, is_binned in pairs if is_binned]
    return f"up to {MAX_BINS:,} quantile bins of {listed(names)}"


def _totals_in(shard: Kept, weighing: Weighing, n_classes: int) -> Totals:
    return Totals.of(shard["target"], Selection(weighing).weights(shard), n_classes)


def _largest_target_in(shard: Kept, selection: Selection) -> float:
    return float(np.abs(shard["target"][selection.rows(shard)]).max(initial=0))


def training_on_shards(encoded: Encoded, settings: Settings) -> PartitionedTraining:
    schema, run, shards = encoded.coding.schema, encoded.runner.map, encoded.shards
    selection = Selection(seed=settings.options["random_state"])

    def totals_under(weighing: Weighing) -> Totals:
        return Totals.sum_of(run("Weighing", _totals_in, shards, weighing, len(schema.classes)))

    if encoded.coding.typing.weights_at is not None or not is_unweighted(settings):
        weighing = weighing_for(schema, settings, encoded.n_rows, totals_under)
        selection = replace(selection, weighing=weighing, has_weights=True)
    if schema.is_regression:
        check_target_size(max(run("Weighing", _largest_target_in, shards, selection)))
    return PartitionedTraining(encoded, settings, selection, selection.weighing.cost_factors)
