"""Growing small nodes in memory, on their exact values, and joining them to the tree's top."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from gaintree.learn.context import MIN_CELLS_FOR_POOL, Training
from gaintree.learn.growth.assembly import Grown, breadth_first
from gaintree.learn.growth.grower import growth_params
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.outcomes import ClassOutcomes, MeanOutcomes, Outcomes
from gaintree.model.ragged import spans, starts_of
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree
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


def is_small(encoded: Encoded, n_rows: int, levels_left: int) -> bool:
    """Whether to finish a node in memory.

    In a large table, one that fits is still counted if `max_depth` will leave its nodes large:
    sorting their rows would take most of the time, and move the cuts by less than a bin.
    """
    if n_rows > rows_that_fit(encoded):
        return False
    return encoded.coding.steps <= _CHEAP_CELLS or n_rows >> min(levels_left - 1, 62) < _FEW_ROWS


def _dataset_of(shard: Kept, coding: Coding) -> Kept:
    return _piece(shard, coding, np.arange(len(shard["target"])), shard["weights"])


def gathered(encoded: Encoded) -> Dataset:
    """The whole table, as the usual reader gives it."""
    pieces = encoded.runner.map("Gathering", _dataset_of, encoded.shards, encoded.coding)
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
    shard: Kept, coding: Coding, descent: Descent, nodes: np.ndarray
) -> tuple[Kept, None]:
    """The rows of these nodes, node by node."""
    place_of = np.full(len(descent.routes.links) + 1, -1, np.int32)
    place_of[nodes] = np.arange(len(nodes))
    places = place_of[descent.nodes(shard)]
    rows = np.flatnonzero(places >= 0)
    rows = rows[places[rows].argsort(kind="stable")]
    piece = _piece(shard, coding, rows, descent.selection.weights(shard))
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
    cuts: list[Kept], batch: range, schema: Schema, settings: Settings, rules: Sequence[Any]
) -> list[Grown]:
    datasets = _datasets(cuts, batch, schema)
    with Threads(count_threads(settings.options["n_jobs"])) as threads:
        grown = []
        for dataset, rule in zip(datasets, rules[batch.start : batch.stop], strict=True):
            is_tiny = dataset.n_rows * len(schema.columns) < MIN_CELLS_FOR_POOL
            own = settings.changed(max_depth=rule["max_depth"] if rule["max_depth"] < 64 else None)
            grown.append(Training(dataset, own, Threads(1) if is_tiny else threads).grow(**rule))
    return grown


def finished(
    encoded: Encoded,
    settings: Settings,
    descent: Descent,
    top: Grown,
    depths: Mapping[int, int],
    own_rule: Mapping[str, float],
) -> Grown:
    """The tree with a subtree at each leaf in `depths`. Rows meet in batches within the limit."""
    if not depths:
        return top
    runner, schema, nodes = encoded.runner, encoded.coding.schema, np.array(list(depths))
    rule = growth_params(schema, settings, **own_rule)[0]
    rules = [
        {
            **own_rule,
            "max_depth": int(rule["max_depth"]) - depth,
            "first_column": -1 if depth else int(rule["first_column"]),
        }
        for depth in depths.values()
    ]
    batches, room = [range(0)], rows_that_fit(encoded)
    for place, n_rows in enumerate(top.tree.outcomes.rows[nodes].tolist()):
        if n_rows > room:
            batches.append(range(place, place))
            room = rows_that_fit(encoded)
        batches[-1], room = range(batches[-1].start, place + 1), room - n_rows
    asked = encoded.coding, descent, nodes
    pieces = [piece for piece, _ in runner.keep("Gathering", _set_aside, encoded.shards, *asked)]
    results = runner.regroup(_cut, pieces, batches, _grow_batch, schema, settings, rules)
    subtrees = [grown for batch in results for grown in batch]
    runner.release(pieces)
    return _grafted(top, nodes, subtrees)


def _grafted(top: Grown, leaves: np.ndarray, subtrees: list[Grown]) -> Grown:
    grown = [top, *subtrees]
    trees = [each.tree for each in grown]
    offsets = starts_of(np.array([tree.n_nodes for tree in trees]))[:-1]
    stands_for = np.arange(offsets[-1] + trees[-1].n_nodes)
    stands_for[leaves] = offsets[1:]
    firsts = np.concatenate([t.first_child + at for t, at in zip(trees, offsets, strict=True)])
    n_children = _joined(trees, "n_children")
    order = stands_for[breadth_first(firsts[stands_for], n_children[stands_for])]
    n_listed = np.concatenate([np.diff(tree.category_start) for tree in trees])
    category_start, places = spans(starts_of(n_listed)[order], n_listed[order])
    parts = {"category_start": category_start, "outcomes": _outcomes(trees).take(order)}
    parts |= {name: _joined(trees, name)[places] for name in ("categories", "category_branch")}
    others = [field.name for field in fields(Tree) if field.name not in parts]
    tree = replace(top.tree, **parts, **{name: _joined(trees, name)[order] for name in others})  # type: ignore[arg-type]
    return Grown(tree, _joined(grown, "low")[order], _joined(grown, "high")[order])


def _joined(holders: Sequence[Any], name: str) -> np.ndarray:
    return np.concatenate([getattr(holder, name) for holder in holders])


def _outcomes(trees: list[Tree]) -> Outcomes:
    every: list[Any] = [tree.outcomes for tree in trees]
    if isinstance(every[0], MeanOutcomes):
        return MeanOutcomes(*(_joined(every, n) for n in ("rows", "weight", "mean", "errors")))
    start = starts_of(np.concatenate([np.diff(outcomes.start) for outcomes in every]))
    rows, classes, amounts = (_joined(every, name) for name in ("rows", "classes", "amounts"))
    return ClassOutcomes(every[0].n_classes, rows, start, classes, amounts)
