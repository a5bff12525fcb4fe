"""A tree's scores on its training rows and on held-out rows, side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gaintree.document import Block, Document, Grid
from gaintree.evaluation.accumulator import predicted_by
from gaintree.language import _
from gaintree.model.dataset import Dataset
from gaintree.model.formatting import show_amount
from gaintree.model.targets.records import Measures, Results
from gaintree.predict import Predictor, Routed


class Scores(Document):
    """`training` and `held_out` are dicts of `rows`, `score` and the measures in the table.

    `score` is the accuracy, or R². `held_out` is None if no rows are held out.
    """

    def __init__(self, predictor: Predictor, training: Dataset, held_out: Dataset | None) -> None:
        self._kind = predictor.fitted.target_kind
        self.training = _measured(predictor, training)
        self.held_out = held_out and _measured(predictor, held_out)

    def to_dict(self) -> dict[str, Any]:
        return {"training": dict(self.training), "held_out": self.held_out and dict(self.held_out)}

    def grid(self) -> Grid:
        measures: Measures = {"rows": (_("Rows"), show_amount), **self._kind.editor_measures()}
        measures = {key: each for key, each in measures.items() if key in self.training}
        sides = {_("Training"): self.training, _("Held out"): self.held_out}
        lines = [
            [side, *("–" if own[k] is None else form(own[k]) for k, (__, form) in measures.items())]
            for side, own in sides.items()
            if own
        ]
        return Grid(["", *(name for name, _form in measures.values())], lines)

    def blocks(self) -> Iterator[Block]:
        yield self.grid()


def _measured(predictor: Predictor, rows: Dataset) -> dict[str, Any]:
    routed, target, weights = predictor.route(rows.cells), rows.target, rows.row_weights
    fitted, kind = predictor.fitted, rows.schema.target_kind
    if not len(routed.blended):
        nodes, target, weights = kind.condensed(routed.nodes, target, weights)
        routed = Routed(nodes)
    scores, codes = kind.new_scores(), np.arange(len(fitted.schema.classes))
    scores.add(predicted_by(predictor, routed, codes), target, weights, rows.extras)
    results: Results = scores.results(rows.schema.classes, fitted.costs) | {"rows": rows.n_rows}
    if kind.show_score(results["score"], results) == "-":  # it is undefined
        results[results["metric"]] = None
    shown = ("score", "rows", *kind.editor_measures())
    return {name: results[name] for name in shown if name in results}
