"""Running a learner on a table that is read in parts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn.assembly import Grown
from gaintree.learn.fitting import finish, fit_dataset
from gaintree.learn.layout import Layout
from gaintree.learn.settings import Settings, settings_for
from gaintree.learn.training import Training
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.fitted import Fitted
from gaintree.partitioned.finishing import gathered, is_small
from gaintree.partitioned.growing import Grower
from gaintree.partitioned.passes import Selection
from gaintree.partitioned.shards import Encoded, encode
from gaintree.partitioned.source import Source
from gaintree.partitioned.stand_in import type_source
from gaintree.partitioned.survey import MAX_BINS
from gaintree.partitioned.weighing import weigh
from gaintree.table import Reading
from gaintree.table.messages import listed
from gaintree.threads import Threads

_REFUSALS = {
    "c45": "it spreads rows with gaps over all branches, and moves rows between subtrees to prune",
    "rules": "it tries every rule against all the rows many times over",
}


def check_learner(algorithm: str) -> None:
    if algorithm in _REFUSALS:
        raise GaintreeError(
            f"{algorithm} cannot learn from a table that is read in parts (a folder, a Dask "
            f"DataFrame, or a file too large for memory_limit): {_REFUSALS[algorithm]}, so it "
            "needs them in memory together. Use compact, cart or id3, or give it one smaller table."
        )


@dataclass(frozen=True, kw_only=True)
class PartitionedTraining(Training):
    """Its `dataset` has the columns' types, but no rows."""

    encoded: Encoded
    selection: Selection

    def grow(self, layout: Layout | None = None, **own_rule: float) -> Grown:
        return self._grow(self.selection, own_rule)

    def _grow(self, selection: Selection, own_rule: Mapping[str, float]) -> Grown:
        grower = Grower(self.encoded, self.settings, selection, **own_rule)
        grown, coding = grower.grow(), self.encoded.coding
        pairs = zip(coding.schema.columns, coding.typing.is_binned, strict=True)
        note = (
            f"Large nodes were split on up to {MAX_BINS:,} quantile bins of "
            f"{listed([column.name for column, is_binned in pairs if is_binned])}."
        )
        if grower.used_bins and note not in self.notes:
            self.notes.append(note)
        return grown


def fit_source(
    source: Source,
    target: Any,
    algorithm: str,
    column_options: Mapping[str, Any],
    learner_options: Mapping[str, Any],
) -> tuple[Fitted, Reading]:
    typing, notices = type_source(source, target, column_options)
    schema = typing.reading.schema
    settings = settings_for(algorithm, schema.is_regression, learner_options)
    encoded = encode(source, typing, notices)
    if is_small(encoded, encoded.n_rows, settings.max_depth or 1 << 62):
        return fit_dataset(gathered(encoded), settings), encoded.reading
    training = _training_on(encoded, settings)
    tree = import_module(f"gaintree.learn.{algorithm}").learn(training)
    return finish(schema, settings, tree, training.cost_factors, training.notes), encoded.reading


def _training_on(encoded: Encoded, settings: Settings) -> PartitionedTraining:
    selection, factors = weigh(encoded, settings)
    types = (np.float32 if narrow else np.float64 for narrow in encoded.coding.typing.is_narrow)
    cells = Cells(encoded.n_rows, [np.empty(0, dtype) for dtype in types])
    dataset = Dataset(encoded.coding.schema, cells, np.empty(0))
    selection = replace(selection, seed=settings.random_state)
    return PartitionedTraining(
        dataset, settings, Threads(1), factors, encoded=encoded, selection=selection
    )
