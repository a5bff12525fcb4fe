"""A model as a picture. No format needs Graphviz to be installed.

Each takes `max_depth`, `max_branches`, `max_levels`, `direction`, `lang` and `title`.
"""

import re
from base64 import b64encode
from bisect import bisect_left
from html import escape
from typing import Any

from gaintree.errors import GaintreeError, notify
from gaintree.exports.pictures.diagram import sketch
from gaintree.exports.pictures.dot import dot_source
from gaintree.exports.pictures.graphviz import draw, lacking_a_font
from gaintree.exports.pictures.mermaid import MAX_CHARACTERS, MAX_EDGES, mermaid_source
from gaintree.exports.pictures.tree_layout import placed_source
from gaintree.exports.text import heading
from gaintree.language import _
from gaintree.model.fitted import Fitted

_MAX_PIXELS, _MAX_SIDE, _LEAST_DPI = 50_000_000, 32_000, 60
_WIDEST_IN_A_CELL = 1400  # points
_SVG_SIZE = re.compile(r'<svg width="(\d+)pt" height="(\d+)pt"')
# Graphviz's ids would clash between two pictures on a page, and its titles are only node names.
_SVG_CLUTTER = re.compile(r'<!--.*?-->\n?|<title>.*?</title>\n?|(?<=<g) id="\w+"', re.DOTALL)


def as_dot(fitted: Fitted, **options: Any) -> str:
    """Source for Graphviz, to edit or to draw elsewhere."""
    return dot_source(sketch(fitted, options, with_curves=False))


def as_mermaid(fitted: Fitted, **options: Any) -> str:
    """A flowchart for Markdown viewers. Mermaid has no bars, so shares are in words alone."""
    if source := mermaid_source(sketch(fitted, options, with_curves=False)):
        return source

    def is_too_large(depth: int) -> bool:
        return not mermaid_source(sketch(fitted, options | {"max_depth": depth}, with_curves=False))

    depths = range(1, min(options.get("max_depth") or 1, MAX_EDGES + 1))
    deepest = bisect_left(depths, True, key=is_too_large)
    raise GaintreeError(
        _(
            "Mermaid viewers draw at most {edges:,} branches and {characters:,} characters. "
            "Give {limit}, or export SVG."
        ).format(
            edges=MAX_EDGES,
            characters=MAX_CHARACTERS,
            limit=f"max_depth={deepest}" if deepest else _("a lower max_branches or max_levels"),
        )
    )


def as_svg(fitted: Fitted, **options: Any) -> str:
    """Text stays text, so it is drawn in the viewer's fonts."""
    shown = sketch(fitted, options)
    svg = draw(placed_source(shown), "svg").decode()
    svg = _SVG_CLUTTER.sub("", svg[svg.index("<svg") :])
    start, rest = svg.split(">", 1)
    about = f'role="img" xml:lang="{shown.lang}" style="max-width:100%;height:auto"'
    return f"{start} {about}>\n<title>{escape(shown.title)}</title>{rest}"


def for_notebook(fitted: Fitted) -> str:
    """HTML that fits its cell, where JupyterLab would show a bare SVG at full size and cut it off.

    A tree that would have to shrink past reading grows to the right, if that makes it narrower.
    """
    svg = as_svg(fitted)
    if _width(svg) > _WIDEST_IN_A_CELL:
        svg = min(svg, as_svg(fitted, direction="right"), key=_width)
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    alt = escape(heading(fitted))
    return f'<img src="{source}" alt="{alt}" style="max-width:100%;height:auto">'


def _width(svg: str) -> int:
    size = _SVG_SIZE.search(svg)
    assert size
    return int(size[1])


def as_pdf(fitted: Fitted, **options: Any) -> bytes:
    """One page of the picture's own size, with its fonts embedded."""
    return draw(_with_fonts(fitted, options, "PDF"), "pdf")


def as_png(fitted: Fitted, dpi: float, **options: Any) -> bytes:
    source = _with_fonts(fitted, options, "PNG")
    size = _SVG_SIZE.search(draw(source, "svg").decode())
    assert size
    width, height = int(size[1]) / 72, int(size[2]) / 72
    most = min(_MAX_SIDE / max(width, height), (_MAX_PIXELS / (width * height)) ** 0.5)
    if most < min(dpi, _LEAST_DPI):
        raise GaintreeError(
            _("This picture is too large for a legible PNG. Lower max_depth, or export SVG or PDF.")
        )
    if most < dpi:
        notify(
            _("The PNG has {dpi} dpi, not {asked:g}, since the picture is so large.").format(
                dpi=int(most), asked=dpi
            )
        )
    return draw(source, "png", min(dpi, int(most)))


def _with_fonts(fitted: Fitted, options: dict[str, Any], format: str) -> str:
    """The picture's source, if this machine has fonts for all its text."""
    source = placed_source(sketch(fitted, options))
    if character := lacking_a_font(c for c in set(source) if not c.isspace()):
        raise GaintreeError(
            _(
                "No installed font has {character!r} (U+{code:04X}), so the {format} would "
                "show boxes. Install one that does, from https://fonts.google.com/noto or, "
                "on Debian and Ubuntu, with `apt install fonts-noto-core fonts-noto-cjk`. Or "
                "export SVG, which is drawn in the viewer's fonts."
            ).format(character=character, code=ord(character), format=format)
        )
    return source
