"""The picture of a tree on matplotlib Axes.

Nothing is laid out here. Graphviz lists the curves, polygons and words of the same picture that
`export` writes, and each of them becomes a matplotlib artist. The data coordinates are points.
"""

import json
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from gaintree.exports.pictures.diagram import sketch
from gaintree.exports.pictures.dot import FONT, literal
from gaintree.exports.pictures.graphviz import draw
from gaintree.exports.pictures.tree_layout import placed_source
from gaintree.model.fitted import Fitted
from gaintree.plots.canvas import axes_for, make_legible

_MARGIN = 8  # points
_LONGEST_SIDE = 40  # inches
_BACKSLASH = "\u29f5"
"""A look-alike that stands in for a backslash, which Graphviz's list of operations garbles."""


def _scale_of(ax: Any) -> float:
    """How many points on the page one point of the picture now takes."""
    return float(abs(ax.bbox.width / ax.viewLim.width) * 72 / ax.figure.dpi)


class _Words(Text):
    """Text that grows and shrinks with the picture, so that it fits its box in any Axes."""

    full_size: float
    room: float
    """The width that the layout left for it."""

    def shrink_to_fit(self) -> None:
        """Allow for a font that is wider than the one which Graphviz measured."""
        font = self.get_fontproperties()
        width = text_to_path.get_text_width_height_descent(self.get_text(), font, False)[0]
        if width > self.room:
            self.full_size *= self.room / width

    def draw(self, renderer: RendererBase) -> None:
        # `set_fontsize` would ask for the figure to be drawn yet again.
        self.get_fontproperties().set_size(self.full_size * _scale_of(self.axes))
        super().draw(renderer)


class _Shape(PathPatch):
    """A box, a bar or a branch, whose line grows and shrinks with the picture."""

    full_width: float

    def draw(self, renderer: RendererBase) -> None:
        if (width := self.full_width * _scale_of(self.axes)) != self.get_linewidth():
            self.set_linewidth(width)
        super().draw(renderer)


def draw_tree(fitted: Fitted, ax: Any, options: dict[str, Any]) -> Axes:
    source = placed_source(sketch(fitted, options)).replace(literal("\\"), _BACKSLASH)
    drawing = json.loads(draw(source, "json"))
    left, bottom, right, top = map(float, drawing["bb"].split(","))
    width, height = right - left + 2 * _MARGIN, top - bottom + 2 * _MARGIN
    inches_per_point = min(1 / 72, _LONGEST_SIDE / max(width, height))
    axes = axes_for(ax, width * inches_per_point, height * inches_per_point)
    words = []
    # The graph's own operations are a white ground, which is not wanted, and then any curves.
    curves = {"_draw_": drawing["_draw_"][3:]}
    for part in [curves, *drawing.get("edges", []), *drawing["objects"]]:
        for artist in _artists([*part.get("_draw_", []), *part.get("_ldraw_", [])]):
            artist.set_in_layout(False)
            axes.add_artist(artist)
            if isinstance(artist, _Words):
                words.append(artist)
    make_legible(words, FONT.split(","))
    for each in words:
        each.shrink_to_fit()
    axes.set_xlim(left - _MARGIN, right + _MARGIN)
    axes.set_ylim(bottom - _MARGIN, top + _MARGIN)
    axes.set_aspect("equal")
    axes.set_axis_off()
    return axes


def _artists(operations: list[dict[str, Any]]) -> Iterator[_Words | _Shape]:
    """Follow the drawing operations of one node or edge, which are in Graphviz's xdot format.

    Some operations set the pen, the fill or the font, and the others draw with what was set.
    """
    pen, fill, size, is_bold, line_width, line_style = "black", "none", 12.0, False, 1.0, "solid"
    for operation in operations:
        match operation:
            case {"op": "c", "color": colour}:
                pen = colour
            case {"op": "C", "color": colour}:
                fill = colour
            case {"op": "F"}:
                size = operation["size"]
            case {"op": "t", "fontchar": flags}:
                is_bold = bool(flags & 1)
            case {"op": "S", "style": "solid" | "dashed" as style}:
                line_style = style
            case {"op": "S", "style": style} if style.startswith("setlinewidth("):
                line_width = float(style.removeprefix("setlinewidth(").removesuffix(")"))
            case {"op": "T", "pt": [x, y], "width": room, "text": text, "align": align}:
                text = text.replace(_BACKSLASH, "\\")
                middle = x + room * {"l": 0.5, "c": 0, "r": -0.5}[align]
                words = _Words(middle, y, text, color=pen, size=size, ha="center", va="baseline")
                words.set_fontweight("bold" if is_bold else "normal")
                words.full_size, words.room = size, room
                yield words
            case {"op": "b" | "B" | "p" | "P" | "L" as kind, "points": points}:
                # A "b" is a Bézier curve and a "p" a polygon, filled if in capitals. "L" is a line.
                step = Path.CURVE4 if kind in "bB" else Path.LINETO
                path = Path(points, [Path.MOVETO] + [step] * (len(points) - 1))
                face = fill if kind in "BP" else "none"
                shape = _Shape(path, edgecolor=pen, facecolor=face, linestyle=line_style)
                shape.full_width = line_width
                yield shape
