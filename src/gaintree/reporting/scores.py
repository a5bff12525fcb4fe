"""Cross-validated scores, made ready for the page."""

from math import ceil, floor, log, log10
from typing import Any

import numpy as np

from gaintree.evaluation.display import folds_remark, kind_of
from gaintree.language import _
from gaintree.model.formatting import (
    leaves_text,
    show,
    show_amount,
    show_decimals,
    show_share,
)
from gaintree.model.targets.records import Results

_MAX_CLASSES = 30
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 544, 16, 236
"""The plot's edges within the chart, whose size is in the template."""


def show_score(results: Results, score: float) -> str:
    return kind_of(results).show_score(score, results)


def score_view(results: Results) -> dict[str, Any]:
    return {
        "score": show_score(results, results["score"]),
        "interval": [show_score(results, end) for end in results["interval"] or ()],
        "is_weighted": results["weight"] != results["rows"],
        "folds": len(results["folds"]),
        "folds_remark": folds_remark(results),
        "curve": _curve(results) if len(results["sizes"]) > 1 else None,
        "measures": kind_of(results).report_lines(results),
        "confusion": _confusion(results),
    }


def _confusion(results: Results) -> dict[str, Any] | None:
    """Of many classes the commonest, with one more column for all the other answers."""
    if results.get("confusion") is None:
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
    sizes, is_cost, words = results["sizes"], "cost" in results, kind_of(results).words()
    key = "cost" if is_cost else "score"
    training_key, is_share = f"training_{key}", not is_cost and words.is_score_a_share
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
    return {
        "title": _("Cost against size (lower is better)") if is_cost else words.report_against_size,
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
