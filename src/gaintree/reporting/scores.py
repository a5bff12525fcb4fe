"""Cross-validated scores, made ready for the page."""

from math import ceil, floor, log, log10
from typing import Any

import numpy as np

from gaintree.evaluation.display import Results, show_decimals, show_r2
from gaintree.language import N_, _
from gaintree.model.formatting import leaves_text, show, show_amount, show_estimate, show_share

_MAX_CLASSES = 30
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 544, 16, 236
"""The plot's edges within the chart, whose size is in the template."""
_MEASURES = {
    "accuracy": N_("Accuracy"),
    "baseline": N_("Accuracy of always answering the commonest class"),
    "balanced_accuracy": N_("Balanced accuracy"),
    "auc": N_("AUC"),
    "log_loss": N_("Log loss"),
    "cost": N_("Cost per row"),
    "baseline_cost": N_("Cost of the cheapest fixed answer"),
    "r2": N_("R²"),
    "rmse": N_("Root mean squared error"),
    "baseline_rmse": N_("The same, for always answering the mean"),
    "mae": N_("Mean absolute error"),
}


def show_score(results: Results, score: float) -> str:
    return show_r2(results, score) if results["metric"] == "r2" else show_share(score)


def score_view(results: Results) -> dict[str, Any]:
    view: dict[str, Any] = {
        "score": show_score(results, results["score"]),
        "interval": [show_score(results, end) for end in results["interval"] or ()],
        "is_weighted": results["weight"] != results["rows"],
        "folds": len(results["folds"]),
        "curve": _curve(results) if len(results["sizes"]) > 1 else None,
    }
    if results["metric"] == "r2":
        measures = {name: show_estimate(results[name]) for name in ("rmse", "baseline_rmse", "mae")}
        return view | {"measures": _named({"r2": view["score"], **measures})}
    shares = ("accuracy", "baseline", "balanced_accuracy")
    numbers = ("auc", "log_loss", "cost", "baseline_cost")
    measures = {name: show_share(results[name]) for name in shares}
    measures |= {name: f"{results[name]:.3f}" for name in numbers if results.get(name) is not None}
    return view | {"measures": _named(measures), "confusion": _confusion(results)}


def _named(measures: dict[str, str]) -> list[tuple[str, str]]:
    return [(_(_MEASURES[key]), figure) for key, figure in measures.items()]


def _confusion(results: Results) -> dict[str, Any] | None:
    """Of many classes the commonest, with one more column for all the other answers."""
    if results["confusion"] is None:
        return None
    matrix, lines = np.array(results["confusion"]), results["per_class"]
    totals = matrix.sum(axis=1)
    codes = np.sort(np.argsort(-totals, kind="stable")[:_MAX_CLASSES])
    n_hidden = len(totals) - len(codes)
    rows = []
    for code in codes:
        amounts = matrix[code, codes].tolist()
        amounts += [np.delete(matrix[code], codes).sum()] if n_hidden else []
        rates = {
            name: "–" if lines[code][name] is None else show_share(lines[code][name])
            for name in ("recall", "precision")
        }
        cells = [(show_amount(amount), amount / (totals[code] or 1)) for amount in amounts]
        rows.append({"name": show(results["classes"][code]), "cells": cells, **rates})
    return {"rows": rows, "n_hidden": n_hidden}


def _curve(results: Results) -> dict[str, Any]:
    """Score or cost against leaves, on a logarithmic axis, with the fitted learner's own point."""
    sizes, is_cost = results["sizes"], "cost" in results
    key = "cost" if is_cost else "score"
    training_key, is_share = f"training_{key}", not is_cost and results["metric"] != "r2"
    scores = [results[key], *(point[each] for point in sizes for each in (key, training_key))]
    low, high = max(min(scores), -1.0), max(scores)
    low = 0.0 if -0.05 < low < 0 else low  # a lone leaf's held-out R² is always just under 0
    scale = (high or 1.0) if is_cost else 1.0  # costs are in the user's own unit
    rough = max(high - low, 0.04 * scale) / 5
    power = 10.0 ** floor(log10(rough))
    step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
    last = ceil(high / step - 1e-9)
    first = min(floor(low / step + 1e-9), last - 1)
    most = max(sizes[-1]["leaves"], results["leaves"], 2)

    def x(leaves: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * log(leaves) / log(most), 1)

    def y(score: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * max(score / step - first, 0) / (last - first), 1)

    multiples = (1, 2, 5) if most <= 300 else (1,)
    counts = [m * 10**power for power in range(floor(log10(most)) + 1) for m in multiples]
    levels = [tick * step for tick in range(first, last + 1)]
    if is_cost:
        title = _("Cost against size (lower is better)")
    else:
        title = _("Accuracy against size") if is_share else _("R² against size")
    return {
        "title": title,
        "left": _LEFT,
        "right": _RIGHT,
        "bottom": _BOTTOM,
        "x_ticks": [(x(count), f"{count:,}") for count in counts if count <= most],
        "y_ticks": [(y(level), f"{level:.0%}" if is_share else f"{level:,g}") for level in levels],
        "points": [
            {
                "x": x(point["leaves"]),
                "y": y(point[key]),
                "training_y": y(point[training_key]),
                "leaves": leaves_text(round(point["leaves"], 1)),
                "score": show_decimals(point[key]) if is_cost else show_score(results, point[key]),
            }
            for point in sizes
        ],
        "own": (x(results["leaves"]), y(results[key])),
    }
