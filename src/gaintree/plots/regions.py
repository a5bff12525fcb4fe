"""Rows and a model's predictions: as regions over two columns, or as steps over one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgb
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

from gaintree.exports.pictures.diagram import wrap
from gaintree.exports.pictures.palette import (
    CLASS_COLOURS,
    GREYS,
    INK,
    MUTED,
    POSITIVE,
    WHITE,
    class_colours,
)
from gaintree.language import _
from gaintree.model.dataset import is_missing
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import category_text, printable
from gaintree.plots.canvas import add_legend, axes_for, make_legible
from gaintree.plots.slices import Slice
from gaintree.predict import Predictor

_MARKERS = "o^sDvP<>"  # so that classes differ in print too
_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "alignment": "left"}
_STRIP = 0.06
"""In a step plot of probabilities, the height of the strip that holds one class's rows."""


def draw_regions(predictor: Predictor, view: Slice, ax: Any) -> Axes:
    x, *others = view.scales
    # In inches. Many labels need room along their axis, and long ones need room across it.
    n_y_ticks, y_label_width = (len(others[0].ticks), others[0].label_width) if others else (0, 0)
    width = max(7, 3 + 0.25 * len(x.ticks)) + 0.08 * y_label_width
    axes = axes_for(ax, width, max(5, 2 + 0.2 * n_y_ticks) + 0.05 * x.label_width)
    if predictor.fitted.target_kind.has_classes:
        draw = _class_regions if others else _class_steps
    else:
        draw = _number_regions if others else _number_steps
    texts = [*draw(axes, predictor, view), *x.label(axes.xaxis)]
    axes.set_xlim(x.edges[0], x.edges[-1])
    if x.has_missing:
        axes.axvline(x.edges[-2], color=WHITE if others else GREYS[1], linewidth=3, zorder=3)
    for y in others:
        texts += y.label(axes.yaxis)
        axes.set_ylim(y.edges[0], y.edges[-1])
        if y.has_missing:
            axes.axhline(y.edges[-2], color=WHITE, linewidth=3, zorder=3)
    if view.remarks:
        caption = "\n".join(wrap("\n".join(view.remarks), 84))
        below: Any = {
            "xycoords": ("axes fraction", axes.xaxis.label),
            "textcoords": "offset points",
        }
        texts.append(axes.annotate(caption, (0, 0), (0, -6), va="top", size=8, c=MUTED, **below))
    make_legible(texts)
    return axes


def _class_regions(axes: Axes, predictor: Predictor, view: Slice) -> list[Text]:
    """Each region has the colour of its predicted class, and is paler where that is less likely."""
    fitted, (x, y) = predictor.fitted, view.scales
    colours, answers = _colours(fitted), predictor.answers(view.routed)
    palette = np.array([to_rgb(colours.get(c, GREYS[0])) for c in range(len(fitted.class_totals))])
    probabilities = predictor.probabilities(view.routed)[np.arange(len(answers)), answers]
    strength = 0.1 + 0.25 * probabilities[:, None] ** 2
    _fill(axes, view, 1 - strength * (1 - palette[answers]))
    _outline(axes, view, view.routed.nodes, color=MUTED, linewidth=0.4)
    _outline(axes, view, answers, color=INK, linewidth=1.2)
    handles, labels, dots = [], [], _dots(view)
    for label, rows, colour, marker in _groups(fitted, view.target):
        axes.scatter(x.positions[rows], y.positions[rows], color=colour, marker=marker, **dots)
        handles.append(Line2D([], [], color=colour, marker=marker, linestyle=""))
        labels.append(label)
    return add_legend(axes, handles, labels, title=_target_name(fitted), **_BESIDE)


def _class_steps(axes: Axes, predictor: Predictor, view: Slice) -> list[Text]:
    """A line for the probability of each class, and below them a strip of each class's rows."""
    fitted, (x,) = predictor.fitted, view.scales
    probabilities = predictor.probabilities(view.routed)
    for code, colour in _colours(fitted).items():
        _step(axes, view, probabilities[:, code], colour)
    handles, labels, dots = [], [], _dots(view)
    spread = np.random.default_rng(1).uniform(-0.3, 0.3, len(view.target))
    for strip, (label, rows, colour, marker) in enumerate(_groups(fitted, view.target), 1):
        heights = _STRIP * (spread[rows] - strip)
        axes.scatter(x.positions[rows], heights, color=colour, marker=marker, **dots)
        handles.append(Line2D([], [], color=colour, marker=marker))
        labels.append(label)
    axes.set_yticks(np.linspace(0, 1, 6))
    axes.set_ylim(-_STRIP * (len(labels) + 0.7), 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend = add_legend(axes, handles, labels, title=_target_name(fitted), **_BESIDE)
    return [axes.set_ylabel(_("predicted probability")), *legend]


def _number_regions(axes: Axes, predictor: Predictor, view: Slice) -> list[Text]:
    """Regions and rows share one colour scale, so a row stands out where it is badly predicted."""
    (x, y), answers = view.scales, predictor.answers(view.routed)
    has_target = ~is_missing(view.target)
    # A few extreme rows must not squeeze all the others into one colour.
    usual: Any = np.quantile(view.target[has_target], [0.02, 0.98]) if has_target.any() else []
    ends = [answers.min(), answers.max(), *usual]
    scale: Any = {"cmap": "viridis", "norm": Normalize(min(ends), max(ends))}
    mesh = _fill(axes, view, answers, **scale)
    _outline(axes, view, view.routed.nodes, color=WHITE, linewidth=0.6)
    across, up, dots = x.positions, y.positions, _dots(view)
    axes.scatter(across[has_target], up[has_target], c=view.target[has_target], **scale, **dots)
    axes.scatter(across[~has_target], up[~has_target], color=GREYS[0], **dots)
    bar = axes.figure.colorbar(mesh, ax=axes, label=_number_name(predictor.fitted))
    return [bar.ax.yaxis.label]


def _number_steps(axes: Axes, predictor: Predictor, view: Slice) -> list[Text]:
    dots = _dots(view)
    axes.scatter(view.scales[0].positions, view.target, color=CLASS_COLOURS[0], **dots)
    line = _step(axes, view, predictor.answers(view.routed), POSITIVE)
    legend = add_legend(axes, [line], [_("prediction")], loc="lower right", bbox_to_anchor=(1, 1))
    return [axes.set_ylabel(_number_name(predictor.fitted)), *legend]


def _target_name(fitted: Fitted) -> str:
    return printable(fitted.schema.target.name)


def _number_name(fitted: Fitted) -> str:
    """What a numeric model predicts: the target itself, or a figure such as a rate."""
    return fitted.target_kind.words().rate if fitted.schema.target.task else _target_name(fitted)


def _colours(fitted: Fitted) -> dict[int, str]:
    """Colours by class code. As in the tree's picture, a class of interest has its own."""
    if fitted.positive is not None and len(fitted.class_totals) == 2:
        return {1 - fitted.positive: CLASS_COLOURS[0], fitted.positive: POSITIVE}
    return class_colours(fitted.class_totals, set(np.unique(fitted.answers).tolist()))


def _groups(fitted: Fitted, target: np.ndarray) -> Iterator[tuple[str, np.ndarray, str, str]]:
    """For each entry of the legend: its label, a mask of its rows, its colour and its marker."""
    colours, classes = _colours(fitted), fitted.schema.classes
    for (code, colour), marker in zip(colours.items(), _MARKERS, strict=False):
        yield printable(category_text(classes[code])), target == code, colour, marker
    is_unlabelled = is_missing(target)
    is_other = ~np.isin(target, list(colours)) & ~is_unlabelled
    if is_other.any() or len(colours) < len(classes):
        yield _("other classes"), is_other, GREYS[0], "o"
    if is_unlabelled.any():
        yield _("no label"), is_unlabelled, MUTED, "X"


def _dots(view: Slice) -> dict[str, Any]:
    """The look of the rows. The more there are, the smaller they are drawn."""
    area = min(8 + 8000 / len(view.target), 50)
    return {"s": area, "edgecolors": WHITE, "linewidths": area**0.5 / 10, "zorder": 2}


def _step(axes: Axes, view: Slice, heights: np.ndarray, colour: str) -> Line2D:
    ends = np.append(heights, heights[-1])
    return axes.step(view.scales[0].edges, ends, where="post", color=colour, linewidth=2)[0]


def _fill(axes: Axes, view: Slice, cells: np.ndarray, **look: Any) -> Any:
    """Paint each cell of the grid, given a number or an RGB colour for it."""
    x, y = view.scales
    grid = cells.reshape(len(y.values), len(x.values), *cells.shape[1:])
    # As shapes, a fine grid would make a PDF or an SVG huge.
    return axes.pcolormesh(x.edges, y.edges, grid, rasterized=len(cells) > 2500, **look)


def _outline(axes: Axes, view: Slice, cells: np.ndarray, **look: Any) -> None:
    """Draw a line between each two neighbouring cells of the grid whose values differ."""
    x, y = (scale.edges for scale in view.scales)
    grid = cells.reshape(len(y) - 1, len(x) - 1)
    row, column = np.nonzero(grid[:, 1:] != grid[:, :-1])
    axes.vlines(x[column + 1], y[row], y[row + 1], zorder=1.5, **look)
    row, column = np.nonzero(grid[1:] != grid[:-1])
    axes.hlines(y[row + 1], x[column], x[column + 1], zorder=1.5, **look)
