"""The chart of score against tree size, with the number of leaves on a logarithmic axis.

It draws the points that `sizes.py` computes, and marks the mean size and the score of the trees
that the learner itself chose in the folds.
"""

from html import escape
from math import floor, log, log10
from typing import Any, NamedTuple

import numpy as np

from gaintree.evaluation.display import kind_of
from gaintree.evaluation.gains_chart import round_levels
from gaintree.exports.pictures.palette import CLASS_COLOURS, INK, MUTED, POSITIVE, TRACK, WHITE
from gaintree.language import _, pgettext
from gaintree.model.formatting import leaves_text, show_decimals
from gaintree.model.targets.records import Results

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 544, 16, 236
"""The edges of the plot area, in pixels, within a chart of 560 by 280."""
HELD_OUT_COLOUR, TRAINING_COLOUR, OWN_COLOUR = CLASS_COLOURS[0], MUTED, POSITIVE


class SizeMeasure(NamedTuple):
    """What the vertical axis shows."""

    key: str
    """Its key in the results, and in each of their `sizes`."""
    name: str
    title: str
    is_share: bool
    """Whether it is shown as a percentage."""


def size_measure(results: Results) -> SizeMeasure:
    """The score or, for a tree that minimises costs, the cost per row."""
    if "cost" in results:
        title = _("Cost by tree size (lower is better)")
        return SizeMeasure("cost", _("cost per row"), title, False)
    words = kind_of(results).words()
    return SizeMeasure(
        "score", words.size_metric, words.report_against_size, words.is_score_a_share
    )


def own_point(results: Results) -> tuple[float, float]:
    """The mean size of the trees that the learner chose in the folds, and their height.

    A score such as concordance is not what the axis shows, so that point is put on the curve.
    """
    key, words = size_measure(results).key, kind_of(results).words()
    if words.size_metric == words.metric:
        return results["leaves"], results[key]
    sizes, heights = ([point[name] for point in results["sizes"]] for name in ("leaves", key))
    return results["leaves"], float(np.interp(log(results["leaves"]), np.log(sizes), heights))


def size_legend() -> tuple[str, str, str]:
    """The names of the held-out curve, the training curve and the learner's own point."""
    return _("held-out rows"), _("training rows"), _("current settings")


def size_curve(results: Results) -> dict[str, Any]:
    """Where the chart's ticks and points go, in pixels. `own` is the learner's own point."""
    key, _name, title, is_share = size_measure(results)
    sizes, is_cost, training_key = results["sizes"], key == "cost", f"training_{key}"
    own_leaves, own_score = own_point(results)
    scores = [own_score, *(point[each] for point in sizes for each in (key, training_key))]
    low, high = max(min(scores), -1.0), max(scores)
    low = 0.0 if -0.05 < low < 0 else low  # a lone leaf's held-out R² is always just under 0
    scale = (high or 1.0) if is_cost else 1.0  # costs are in the user's own unit
    levels = round_levels(low, high, max(high - low, 0.04 * scale))
    first, last = levels[0], levels[-1]
    most = max(sizes[-1]["leaves"], own_leaves, 2)

    def x(leaves: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * log(leaves) / log(most), 1)

    def y(score: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * max(score - first, 0) / (last - first), 1)

    multiples = (1, 2, 5) if most <= 300 else (1,)
    counts = [m * 10**power for power in range(floor(log10(most)) + 1) for m in multiples]
    show_score = kind_of(results).show_score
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
                "score": show_decimals(point[key]) if is_cost else show_score(point[key], results),
            }
            for point in sizes
        ],
        "own": (x(own_leaves), y(own_score)),
    }


def size_chart(results: Results) -> str:
    """The chart as SVG text with no style sheet, script or id. Empty if there is no curve."""
    if len(results["sizes"]) < 2:
        return ""
    curve = size_curve(results)
    title, points = escape(curve["title"]), curve["points"]
    # The title lies above the chart's own area, and the legend below it.
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{title}" width="560" '
        'height="330" viewBox="0 -26 560 330" style="max-width:100%;height:auto" '
        f'font-family="sans-serif" font-size="12" fill="{MUTED}">',
        f'<rect y="-26" width="560" height="330" rx="4" fill="{WHITE}"/>',
        f'<text x="12" y="-6" fill="{INK}">{title}</text>',
    ]
    for y, label in curve["y_ticks"]:
        parts.append(f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="{TRACK}"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{label}</text>')
    below = [(x, _BOTTOM + 20, label) for x, label in curve["x_ticks"]]
    below.append(((_LEFT + _RIGHT) / 2, _BOTTOM + 38, escape(pgettext("axis", "leaves"))))
    parts += [f'<text x="{x}" y="{y}" text-anchor="middle">{text}</text>' for x, y, text in below]
    lines = [("y", HELD_OUT_COLOUR, "none"), ("training_y", TRAINING_COLOUR, "6 4")]
    legend_xs, legend_y = (_LEFT, _LEFT + 170, _LEFT + 340), _BOTTOM + 56
    for (key, colour, dashes), legend_x in zip(lines, legend_xs, strict=False):
        path = " ".join(f"{point['x']},{point[key]}" for point in points)
        stroke = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        parts.append(f'<path d="M{path} M{legend_x},{legend_y}h24" {stroke}/>')
    for point in points:
        hint = escape(f"{point['leaves']}: {point['score']}")
        place = f'cx="{point["x"]}" cy="{point["y"]}"'
        parts.append(
            f'<circle {place} r="3" fill="{HELD_OUT_COLOUR}"><title>{hint}</title></circle>'
        )
    for x, y in (curve["own"], (legend_xs[2] + 16, legend_y)):
        parts.append(f'<circle cx="{x}" cy="{y}" r="6" fill="{OWN_COLOUR}"/>')
    for x, name in zip(legend_xs, size_legend(), strict=True):
        parts.append(f'<text x="{x + 30}" y="{legend_y + 4}" fill="{INK}">{escape(name)}</text>')
    return "\n".join([*parts, "</svg>"])
