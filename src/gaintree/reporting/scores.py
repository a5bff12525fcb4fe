"""Cross-validated scores, made ready for the page."""

from typing import Any

import numpy as np

from gaintree.evaluation.display import folds_remark, kind_of
from gaintree.evaluation.gains_chart import qini_chart
from gaintree.evaluation.size_chart import size_curve
from gaintree.language import _
from gaintree.model.formatting import (
    show,
    show_amount,
    show_share,
)
from gaintree.model.targets.records import Results

_MAX_CLASSES = 30


def show_score(results: Results, score: float) -> str:
    return kind_of(results).show_score(score, results)


def score_view(results: Results) -> dict[str, Any]:
    return {
        "score": show_score(results, results["score"]),
        "interval": [show_score(results, end) for end in results["interval"] or ()],
        "qini": "qini_curve" in results and qini_chart(results["qini_curve"], _("held-out rows")),
        "folds": len(results["folds"]),
        "folds_remark": folds_remark(results),
        "curve": size_curve(results) if len(results["sizes"]) > 1 else None,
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
