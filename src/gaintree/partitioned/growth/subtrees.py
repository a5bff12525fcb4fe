"""Growing small nodes in memory, on their exact values, and joining them to the top of the tree.

One pass copies the rows of the small nodes out of each shard into a *piece*: a dict of arrays, with
one per column, the target and any weights. The nodes are then grouped into batches whose rows fit
in memory together. For each batch, its rows are collected from all the pieces, and the ordinary
grower grows a subtree for each node. Last, the subtrees are grafted onto the top.
"""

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
from gaintree.partitioned.growth.passes import TreeSoFar
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.limits import working_memory
from gaintree.partitioned.prepare.shards import Coding, Encoded, extras_of
from gaintree.threads import Threads, count_threads

_ROWS_SHARE = 0.6
"""The share of working memory that one batch of rows may take."""
_BYTES_PER_VALUE, _BYTES_PER_ROW = 22, 120
_CHEAP_CELLS = 20_000_000
"""Up to this many cells in the table, every node that fits in memory is finished there."""
_SMALL_NODE_ROWS = 1024


def rows_that_fit(encoded: Encoded) -> int:
    """How many rows can be grown on in memory at once.

    This shapes the tree, so it depends only on the memory limit and the number of columns.
    """
    per_row = _BYTES_PER_VALUE * len(encoded.coding.schema.columns) + _BYTES_PER_ROW
    return max(int(working_memory(encoded.limit) * _ROWS_SHARE) // per_row, 2)


def is_small(encoded: Encoded, n_rows: int, depth_left: int) -> bool:
    """Whether to finish a node in memory. `depth_left` is how many levels may grow below it.

    It must fit. In a large table, a node that fits still uses histograms if `max_depth` will stop
    growth while its nodes are large: sorting their rows would take most of the time, and would move
    the thresholds by less than a bin.
    """
    if n_rows > rows_that_fit(encoded):
        return False
    return (
        encoded.coding.steps <= _CHEAP_CELLS or n_rows >> min(depth_left - 1, 62) < _SMALL_NODE_ROWS
    )


def _whole_piece(shard: Kept, coding: Coding) -> Kept:
    return _piece(shard, coding, np.arange(len(shard["target"])), shard["weights"]) | extras_of(
        shard
    )


def gathered(encoded: Encoded) -> Dataset:
    """The whole table in memory, as the usual reader gives it."""
    pieces = encoded.runner.map(_("Collecting rows"), _whole_piece, encoded.shards, encoded.coding)
    return _joined_pieces(list(pieces), slice(None), encoded.coding.schema)


def _piece(shard: Kept, coding: Coding, rows: np.ndarray, weights: np.ndarray | None) -> Kept:
    """Copy some rows of a shard, with their exact values. `weights` covers the whole shard."""
    piece: Kept = {f"column {at}": own for at, own in enumerate(coding.cells(shard, rows).columns)}
    piece["target"] = shard["target"][rows]
    return piece if weights is None else piece | {"weights": weights[rows]}


def _joined_pieces(pieces: list[Kept], order: np.ndarray | slice, schema: Schema) -> Dataset:
    """Join pieces into a dataset, with its rows in the given `order`.

    The pieces are emptied on the way, so that the rows are held only once.
    """
    joined = {n: np.concatenate([piece.pop(n) for piece in pieces])[order] for n in [*pieces[0]]}
    columns = [joined[f"column {at}"] for at in range(len(schema.columns))]
    target = joined["target"]
    return Dataset(
        schema, Cells(len(target), columns), target, joined.get("weights"), extras_of(joined)
    )


def _set_aside(
    shard: Kept, coding: Coding, so_far: TreeSoFar, nodes: np.ndarray, n_nodes: int
) -> tuple[Kept, None]:
    """A piece with the shard's rows that are in `nodes`, sorted by node.

    Its array "places" gives each row's node as an index into `nodes`. `n_nodes` is the size of the
    whole tree. The None is the small result that `Runner.keep` expects.
    """
    place_of = np.full(n_nodes + 1, -1, np.int32)
    place_of[nodes] = np.arange(len(nodes))
    places = place_of[so_far.nodes(shard)]
    rows = np.flatnonzero(places >= 0)
    rows = rows[places[rows].argsort(kind="stable")]
    piece = _piece(shard, coding, rows, so_far.selection.weights(shard))
    piece["target"] = so_far.selection.target(shard)[rows]
    piece |= {
        f"column {at}": np.full(len(rows), MISSING, np.int32) for at in so_far.selection.ignored
    }
    return piece | {"places": places[rows]}, None


def _rows_of_batch(piece: Kept, batch: range) -> Kept:
    """The rows of a piece whose "places" are in `batch`."""
    start, stop = piece["places"].searchsorted([batch.start, batch.stop])
    return {name: array[start:stop].copy() for name, array in piece.items()}


def _datasets(pieces: list[Kept], batch: range, schema: Schema) -> list[Dataset]:
    """One dataset for each node of the batch, from the batch's rows in every piece."""
    places = np.concatenate([piece.pop("places") for piece in pieces])
    order = places.argsort(kind="stable")
    whole = _joined_pieces(pieces, order, schema)
    starts = places[order].searchsorted(range(batch.start, batch.stop + 1)).tolist()
    return [whole.take(slice(*starts[at : at + 2])) for at in range(len(batch))]


def _grow_batch(
    pieces: list[Kept],
    batch: range,
    schema: Schema,
    settings: Settings,
    per_node: Sequence[Overrides],
) -> list[Grown]:
    """Grow a subtree for each node of the batch. `per_node` covers the nodes of all batches."""
    datasets = _datasets(pieces, batch, schema)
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
    so_far: TreeSoFar,
    top: Grown,
    depths: Mapping[int, int],
    overrides: Overrides,
) -> Grown:
    """Finish the tree `top` by growing a subtree at each small leaf.

    `depths` maps those leaves to their depths, which count against `max_depth`.
    """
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
    arguments = encoded.coding, so_far, nodes, top.tree.n_nodes
    stored = runner.keep(_("Collecting rows"), _set_aside, encoded.shards, *arguments)
    pieces = [piece for piece, __ in stored]
    results = runner.regroup(
        _rows_of_batch, pieces, batches, _grow_batch, schema, settings, per_node
    )
    subtrees = [grown for batch in results for grown in batch]
    runner.release(pieces)
    return grafted(top, nodes, subtrees)
