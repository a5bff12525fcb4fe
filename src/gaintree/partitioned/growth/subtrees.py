"""Growing small nodes in memory, on their exact values, and joining them to the tree's top."""

from collections.abc import Mapping, Sequence

import numpy as np

from gaintree.language import _
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.grafting import grafted
from gaintree.learn.growth.params import Overrides, growth_params
from gaintree.learn.settings import Settings
from gaintree.learn.training import MIN_CELLS_FOR_POOL, MemoryTraining
from gaintree.model.column import MISSING
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Schema
from gaintree.partitioned.growth.passes import Descent
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.limits import working_memory
from gaintree.partitioned.prepare.shards import Coding, Encoded
from gaintree.threads import Threads, count_threads

_ROWS_SHARE = 0.6
_BYTES_PER_VALUE, _BYTES_PER_ROW = 22, 120
_CHEAP_CELLS = 20_000_000
_FEW_ROWS = 1024


def rows_that_fit(encoded: Encoded) -> int:
    """It depends on the limit and the columns alone, and so does the tree."""
    per_row = _BYTES_PER_VALUE * len(encoded.coding.schema.columns) + _BYTES_PER_ROW
    return max(int(working_memory(encoded.limit) * _ROWS_SHARE) // per_row, 2)


def is_small(encoded: Encoded, n_rows: int, depth_left: int) -> bool:
    """Whether to finish a node in memory.

    In a large table, one that fits is still counted if `max_depth` will leave its nodes large:
    sorting their rows would take most of the time, and move the cuts by less than a bin.
    """
    if n_rows > rows_that_fit(encoded):
        return False
    return encoded.coding.steps <= _CHEAP_CELLS or n_rows >> min(depth_left - 1, 62) < _FEW_ROWS


def _dataset_of(shard: Kept, coding: Coding) -> Kept:
    return _piece(shard, coding, np.arange(len(shard["target"])), shard["weights"])


def gathered(encoded: Encoded) -> Dataset:
    """The whole table, as the usual reader gives it."""
    pieces = encoded.runner.map(_("Gathering"), _dataset_of, encoded.shards, encoded.coding)
    return _joined_pieces(list(pieces), slice(None), encoded.coding.schema)


def _piece(shard: Kept, coding: Coding, rows: np.ndarray, weights: np.ndarray | None) -> Kept:
    piece: Kept = {f"column {at}": own for at, own in enumerate(coding.cells(shard, rows).columns)}
    piece["target"] = shard["target"][rows]
    return piece if weights is None else piece | {"weights": weights[rows]}


def _joined_pieces(pieces: list[Kept], order: np.ndarray | slice, schema: Schema) -> Dataset:
    """The pieces are emptied on the way, so that the rows are held only once."""
    joined = {n: np.concatenate([piece.pop(n) for piece in pieces])[order] for n in [*pieces[0]]}
    columns = [joined[f"column {at}"] for at in range(len(schema.columns))]
    target = joined["target"]
    return Dataset(schema, Cells(len(target), columns), target, joined.get("weights"))


def _set_aside(
    shard: Kept, coding: Coding, descent: Descent, nodes: np.ndarray, n_nodes: int
) -> tuple[Kept, None]:
    """The rows of these nodes, node by node."""
    place_of = np.full(n_nodes + 1, -1, np.int32)
    place_of[nodes] = np.arange(len(nodes))
    places = place_of[descent.nodes(shard)]
    rows = np.flatnonzero(places >= 0)
    rows = rows[places[rows].argsort(kind="stable")]
    piece = _piece(shard, coding, rows, descent.selection.weights(shard))
    piece["target"] = descent.selection.target(shard)[rows]
    piece |= {
        f"column {at}": np.full(len(rows), MISSING, np.int32) for at in descent.selection.ignored
    }
    return piece | {"places": places[rows]}, None


def _cut(piece: Kept, batch: range) -> Kept:
    start, stop = piece["places"].searchsorted([batch.start, batch.stop])
    return {name: array[start:stop].copy() for name, array in piece.items()}


def _datasets(cuts: list[Kept], batch: range, schema: Schema) -> list[Dataset]:
    """One per node."""
    places = np.concatenate([cut.pop("places") for cut in cuts])
    order = places.argsort(kind="stable")
    whole = _joined_pieces(cuts, order, schema)
    starts = places[order].searchsorted(range(batch.start, batch.stop + 1)).tolist()
    return [whole.take(slice(*starts[at : at + 2])) for at in range(len(batch))]


def _grow_batch(
    cuts: list[Kept],
    batch: range,
    schema: Schema,
    settings: Settings,
    per_node: Sequence[Overrides],
) -> list[Grown]:
    datasets = _datasets(cuts, batch, schema)
    with Threads(count_threads(settings.options["n_jobs"])) as threads:
        grown = []
        for dataset, overrides in zip(datasets, per_node[batch.start : batch.stop], strict=True):
            is_tiny = dataset.n_rows * len(schema.columns) < MIN_CELLS_FOR_POOL
            depth = overrides.max_depth or 0
            own = settings.changed(max_depth=depth if depth < 64 else None)
            training = MemoryTraining(dataset, own, Threads(1) if is_tiny else threads)
            grown.append(training.grow(overrides))
    return grown


def with_subtrees(
    encoded: Encoded,
    settings: Settings,
    descent: Descent,
    top: Grown,
    depths: Mapping[int, int],
    overrides: Overrides,
) -> Grown:
    """The tree with a subtree at each leaf in `depths`. Rows meet in batches within the limit."""
    if not depths:
        return top
    runner, schema, nodes = encoded.runner, encoded.coding.schema, np.array(list(depths))
    params = growth_params(schema, settings, overrides)[0]
    per_node = [
        overrides._replace(
            max_depth=int(params["max_depth"]) - depth,
            first_column=-1 if depth else int(params["first_column"]),
        )
        for depth in depths.values()
    ]
    batches, room = [range(0)], rows_that_fit(encoded)
    for place, n_rows in enumerate(top.tree.outcomes.rows[nodes].tolist()):
        if n_rows > room:
            batches.append(range(place, place))
            room = rows_that_fit(encoded)
        batches[-1], room = range(batches[-1].start, place + 1), room - n_rows
    asked = encoded.coding, descent, nodes, top.tree.n_nodes
    pieces = [
        piece for piece, __ in runner.keep(_("Gathering"), _set_aside, encoded.shards, *asked)
    ]
    results = runner.regroup(_cut, pieces, batches, _grow_batch, schema, settings, per_node)
    subtrees = [grown for batch in results for grown in batch]
    runner.release(pieces)
    return grafted(top, nodes, subtrees)
