"""A tree's scores on its training rows and on held-out rows, side by side."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gaintree.document import Block, Document, Grid
from gaintree.evaluation.display import show_decimals
from gaintree.evaluation.scores import has_constant_target, pairs, scores_for
from gaintree.language import N_, _
from gaintree.model.dataset import Dataset
from gaintree.model.formatting import show_amount, show_estimate, show_share
from gaintree.predict import Predictor, Routed

_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "rows": (N_("Rows"), show_amount),
    "accuracy": (N_("Accuracy"), show_share),
    "auc": (N_("AUC"), show_decimals),
    "log_loss": (N_("Log loss"), show_decimals),
    "cost": (N_("Cost per row"), show_decimals),
    "r2": (N_("R²"), show_decimals),
    "rmse": (N_("RMSE"), show_estimate),
}


class Scores(Document):
    """`training` and `held_out` are dicts of `rows`, `score` and the measures in the table.

    `score` is the accuracy, or R². `held_out` is None if no rows are held out.
    """

    def __init__(self, predictor: Predictor, training: Dataset, held_out: Dataset | None) -> None:
        self.training = _measured(predictor, training)
        self.held_out = held_out and _measured(predictor, held_out)

    def to_dict(self) -> dict[str, Any]:
        return {"training": dict(self.training), "held_out": self.held_out and dict(self.held_out)}

    def grid(self) -> Grid:
        names = [name for name in _MEASURES if name in self.training]
        sides = {_("Training"): self.training, _("Held out"): self.held_out}
        lines = [
            [side, *("–" if own[name] is None else _MEASURES[name][1](own[name]) for name in names)]
            for side, own in sides.items()
            if own
        ]
        return Grid(["", *(_(_MEASURES[name][0]) for name in names)], lines)

    def blocks(self) -> Iterator[Block]:
        yield self.grid()


def _measured(predictor: Predictor, rows: Dataset) -> dict[str, Any]:
    routed, target, schema = predictor.route(rows.cells), rows.target, rows.schema
    weights = rows.row_weights
    if not schema.is_regression and not len(routed.blended):  # a leaf's rows of one class are alike
        nodes, target, weights = pairs(routed.nodes, target, weights)
        routed = Routed(nodes)
    scores = scores_for(schema)
    scores.add(predictor, target, weights, routed, np.arange(len(predictor.fitted.schema.classes)))
    results = scores.results(schema, predictor.fitted.costs) | {"rows": rows.n_rows}
    if schema.is_regression and has_constant_target(results):
        results["r2"] = None
    return {name: results[name] for name in ("score", *_MEASURES) if name in results}
