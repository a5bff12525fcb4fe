"""The cumulative gains chart and the Qini curve, as small SVGs for a notebook or the report.

Groups of rows, such as leaves, are ranked from best to worst. A point (x, y) says that the best
groups which hold a share x of the rows hold a share y of what is sought: the rows of the positive
class, or the total of a numeric target. Rows taken at random would follow the diagonal.
"""

from collections.abc import Mapping, Sequence
from html import escape
from math import ceil, floor, log10

import numpy as np

from gaintree.exports.pictures.palette import CLASS_COLOURS, INK, MUTED, TRACK, WHITE
from gaintree.language import _
from gaintree.model.formatting import show_estimate

Curve = tuple[Sequence[float] | np.ndarray, Sequence[float | None] | np.ndarray]
"""The points of a curve: cumulative shares of the rows, and of what is sought, from 0 to 1."""

_WIDTH, _HEIGHT = 440, 320
# The edges of the plot area, in pixels from the top left corner.
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 420, 36, 272
_MAX_DOTS, _MAX_TITLE_CELLS = 30, 60
_SHARES = (0, 0.2, 0.4, 0.6, 0.8, 1)


def gains_chart(curves: Mapping[str, Curve], sought: str) -> str:
    """The SVG text of a chart with a line for each named curve, and the diagonal.

    `sought` names what the y axis counts, for the title. A curve that falls anywhere, as with
    negative amounts, or that has undefined shares, is left out. If all are, the result is empty.
    """
    # Start each curve at (0, 0). None becomes NaN, which fails the test on the next line.
    points = {name: np.pad(np.array(c, float), ((0, 0), (1, 0))) for name, c in curves.items()}
    points = {name: xy for name, xy in points.items() if (np.diff(xy[1]) >= -1e-9).all()}
    if not points:
        return ""
    levels = {share: f"{share:.0%}" for share in _SHARES}
    return _chart(_("Cumulative gain for {sought}").format(sought=sought), points, levels)


def qini_chart(curve: list[dict[str, float]], name: str) -> str:
    """The SVG text of an evaluation's `qini_curve`, beside the straight line of a random order."""
    points = np.array([[point[key] for point in curve] for key in ("share", "gain")])
    levels = round_levels(points[1].min(), points[1].max(), np.ptp(points[1]) or 1)
    title = _("Qini curve: outcome added among the treated rows")
    return _chart(title, {name: points}, {level: show_estimate(level) for level in levels})


def round_levels(low: float, high: float, span: float) -> list[float]:
    """Round numbers for an axis from `low` to `high`, with about five steps to the `span`."""
    power = 10.0 ** floor(log10(span / 5))
    step = next(m * power for m in (1, 2, 5, 10) if m * power >= span / 5)
    last = ceil(high / step - 1e-9)
    return [tick * step for tick in range(min(floor(low / step + 1e-9), last - 1), last + 1)]


def _chart(heading: str, points: dict[str, np.ndarray], levels: dict[float, str]) -> str:
    """It has no style sheet, script or id, so any page can hold several.

    `points` holds each curve's x and y as two rows, and `levels` the labels of the y axis.
    """
    from rich.text import Text

    low, high = min(levels), max(levels)

    def pixel(share: float, gain: float) -> tuple[int, int]:
        height = (_BOTTOM - _TOP) * (gain - low) / (high - low)
        return round(_LEFT + (_RIGHT - _LEFT) * share), round(_BOTTOM - height)

    title = Text(heading)
    label = escape(title.plain)
    title.truncate(_MAX_TITLE_CELLS, overflow="ellipsis")
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="gains tex2jax_ignore mathjax_ignore" '
        f'role="img" aria-label="{label}" width="{_WIDTH}" height="{_HEIGHT}" '
        f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="12">',
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="4" fill="{WHITE}"/>',
        _text(12, 20, title.plain, "start", INK),
        _text(
            (_LEFT + _RIGHT) / 2,
            _HEIGHT - 10,
            _("Share of rows, highest predictions first"),
            "middle",
        ),
    ]
    for level, text in levels.items():
        y = pixel(0, level)[1]
        parts.append(f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="{TRACK}"/>')
        parts.append(_text(_LEFT - 6, y + 4, text, "end"))
    for share in _SHARES:
        x = pixel(share, low)[0]
        parts.append(f'<path d="M{x} {_TOP}V{_BOTTOM}" stroke="{TRACK}"/>')
        parts.append(_text(x, _BOTTOM + 16, f"{share:.0%}", "middle"))
    lines = [
        (name, xy, colour, "7 3" if number else "none")
        for number, ((name, xy), colour) in enumerate(
            zip(points.items(), CLASS_COLOURS, strict=False)
        )
    ]
    total = lines[0][1][1, -1]
    lines.append((_("at random"), np.array([[0, 1], [0, total]]), MUTED, "1 4"))
    # The legend goes below the curves' common end or, if that is low, above it.
    has_room = pixel(1, total)[1] < (_TOP + _BOTTOM) / 2
    legend_end = _BOTTOM if has_room else _TOP + 18 * len(lines) + 6
    for number, (name, xy, colour, dashes) in enumerate(lines):
        stroke = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        # Whole pixels, so that a tree of any size gives a few hundred points at most.
        corners = list(dict.fromkeys(map(pixel, *xy.tolist())))
        path = " ".join(f"{x},{y}" for x, y in corners)
        parts.append(f'<polyline points="{path}" {stroke}/>')
        if len(corners) <= _MAX_DOTS:
            parts += [
                f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>' for x, y in corners[1:-1]
            ]
        y = legend_end - 18 * (len(lines) - number) + 4
        parts.append(f'<path d="M{_RIGHT - 32} {y}h24" {stroke}/>')
        parts.append(_text(_RIGHT - 38, y + 4, name, "end", INK))
    return "\n".join([*parts, "</svg>"])


def _text(x: float, y: float, text: str, anchor: str, colour: str = MUTED) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'
