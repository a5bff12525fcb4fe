"""The two small charts: the importance of each column, and score against tree size."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from gaintree.evaluation.size_chart import (
    HELD_OUT_COLOUR,
    OWN_COLOUR,
    TRAINING_COLOUR,
    own_point,
    size_legend,
    size_measure,
)
from gaintree.exports.pictures.palette import CLASS_COLOURS, GREYS
from gaintree.language import _, pgettext
from gaintree.model.formatting import printable, show_share
from gaintree.model.targets.records import Results
from gaintree.plots.canvas import add_legend, axes_for, make_legible, shortened

_MAX_BARS = 25


def draw_importances(importances: dict[str, float], target: str, ax: Any) -> Axes:
    ranked = sorted(importances.items(), key=lambda item: -item[1])
    bars = [(shortened(printable(name)), share) for name, share in ranked if share > 0]
    colours = [CLASS_COLOURS[0]] * len(bars)
    if len(bars) > _MAX_BARS:
        rest = [share for _name, share in bars[_MAX_BARS - 1 :]]
        bars[_MAX_BARS - 1 :] = [(_("{count:,} other columns").format(count=len(rest)), sum(rest))]
        colours[_MAX_BARS - 1 :] = [GREYS[0]]
    axes = axes_for(ax, 6.4, 1.5 + 0.28 * len(bars))
    shares = [share for _name, share in bars]
    drawn = axes.barh(range(len(bars)), shares, color=colours)
    axes.bar_label(drawn, [show_share(share) for share in shares], padding=3)
    axes.set_yticks(range(len(bars)), [name for name, _share in bars])
    axes.set_ylim(max(len(bars), 1) - 0.4, -0.6)
    axes.set_xlim(0, 1.15 * max(shares, default=1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    texts = [axes.set_title(printable(target)), axes.set_xlabel(_("Importance"))]
    if not bars:
        remark = _("No column improves this model's predictions.")
        texts.append(axes.text(0.5, 0.5, remark, ha="center", transform=axes.transAxes))
    make_legible([*texts, *axes.get_yticklabels()])
    return axes


def draw_sizes(results: Results, ax: Any) -> Axes:
    axes, measure = axes_for(ax, 6.4, 4), size_measure(results)
    leaves, held_out, training = (
        [point[key] for point in results["sizes"]]
        for key in ("leaves", measure.key, f"training_{measure.key}")
    )
    lines = [
        *axes.plot(leaves, held_out, ".-", color=HELD_OUT_COLOUR),
        *axes.plot(leaves, training, "--", color=TRAINING_COLOUR),
        *axes.plot(*own_point(results), "o", color=OWN_COLOUR, markersize=9),
    ]
    axes.set_xscale("log")
    axes.set_xlim(0.9, 1.1 * max(*leaves, results["leaves"], 2))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(leaves) <= 300 else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:,g}")
    if measure.is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    make_legible(
        [
            axes.set_title(measure.title),
            axes.set_xlabel(pgettext("axis", "leaves")),
            axes.set_ylabel(measure.name),
            *add_legend(axes, lines, size_legend()),
        ]
    )
    return axes
